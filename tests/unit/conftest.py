"""Makes each cmocka case of the C tests a pytest item, so that one run counts them all."""

import os
import re
import subprocess

import pytest
from locations import BUILD, ROOT


def pytest_collect_file(parent, file_path):
    if file_path.name.startswith("test_") and file_path.suffix in (".c", ".cu"):
        return CmockaFile.from_parent(parent, path=file_path)


class CmockaFile(pytest.File):
    def collect(self):
        names = re.findall(r"cmocka_unit_test\w*\(\s*(\w+)", self.path.read_text())
        assert names, f"{self.path} lists no test"
        for name in dict.fromkeys(names):
            yield CmockaCase.from_parent(self, name=name)


class CmockaCase(pytest.Item):
    def runtest(self):
        program = BUILD / "tests" / self.path.stem
        if self.path.suffix == ".cu" and not program.exists():
            pytest.skip("needs a build with CUDA")
        environment = os.environ | {"CMOCKA_TEST_FILTER": self.name}
        done = subprocess.run(
            [program], cwd=ROOT, env=environment, capture_output=True, timeout=600
        )
        output = (done.stdout + done.stderr).decode(errors="replace")
        if done.returncode == 0 and "[  SKIPPED ]" in output:
            pytest.skip(", ".join(re.findall(r"^needs .*", output, re.MULTILINE)))
        if done.returncode != 0 or "[       OK ]" not in output:
            pytest.fail(output, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name
