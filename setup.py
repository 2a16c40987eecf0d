"""Puts the program and its libraries into the wheel. pyproject.toml has the rest."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent


def make_bundle(folder: Path) -> None:
    """The Makefile builds in its own environment, which must not see pip's."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
    subprocess.run(["make", "install", f"PREFIX={folder}"], cwd=ROOT, env=variables, check=True)


class BuildWithProgram(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:  # the package then uses the checkout's own build
            return
        native = Path(self.build_lib, "starling", "native").resolve()
        if bundle := os.environ.get("STARLING_BUNDLE"):
            shutil.copytree(bundle, native, symlinks=True)
        else:
            make_bundle(native)
        # A wheel holds no links.
        library = native / "lib" / "libstarling.so.0"
        (native / "lib" / "libstarling.so").unlink()
        library.resolve().replace(library)
        shutil.rmtree(native / "lib" / "pkgconfig")


class AnyPythonWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", "manylinux_2_28_x86_64"  # the sysroot of environment/build.yml


class WithBinaries(Distribution):
    def has_ext_modules(self) -> bool:
        return True


header = (ROOT / "include" / "starling.h").read_text()
with tempfile.TemporaryDirectory() as scratch:
    setup(
        version=re.findall(r'define STARLING_VERSION "(.+)"', header)[0],
        distclass=WithBinaries,
        cmdclass={"build_py": BuildWithProgram, "bdist_wheel": AnyPythonWheel},
        options={"build": {"build_base": scratch}},
    )
