"""The lock file, and what scripts/make-env asks a package manager for."""

import os
import re
import shutil
import subprocess

import pytest
from locations import ROOT

LOCK = (ROOT / "environment/lock.txt").read_text()


@pytest.fixture
def make_env(tmp_path):
    """Runs a copy of the script, with a micromamba that only prints its arguments."""
    for folder in ("environment", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "micromamba").symlink_to(shutil.which("echo"))
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "STARLING_ENV": str(tmp_path / "env")}

    def run(part):
        command = [tmp_path / "scripts/make-env", part]
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    return run


def names_asked_for(done):
    assert done.returncode == 0, done.stderr
    return set(re.findall(r"([\w.-]+)=\S+=", done.stdout))


def pretend_installed(tmp_path, pin):
    records = tmp_path / "env/conda-meta"
    records.mkdir(parents=True, exist_ok=True)
    (records / f"{pin.replace('=', '-')}.json").write_text(f'{{"name": "{pin.split("=")[0]}"}}')


def test_each_part_of_a_current_lock_adds_its_own(make_env):
    build, test, lint = (names_asked_for(make_env(part)) for part in ("build", "test", "lint"))
    assert "gcc" in build
    assert {"mongodb", "pytest"} <= test - build
    assert {"clang-tools", "mypy"} <= lint - test


def test_a_stale_lock_is_refused(make_env, tmp_path):
    with open(tmp_path / "environment/test.yml", "a") as file:
        file.write("  - scipy=1.16\n")
    done = make_env("build")
    assert done.returncode == 1
    assert "make lock" in done.stderr


def test_only_a_missing_or_outdated_package_starts_the_package_manager(make_env, tmp_path):
    for pin in re.findall(r"\S+=\S+", make_env("build").stdout):
        pretend_installed(tmp_path, pin)
    assert names_asked_for(make_env("build")) == set()
    pretend_installed(tmp_path, "ruff=0.1=old")
    assert names_asked_for(make_env("build")) >= {"gcc", "ruff"}
    assert "mypy" not in names_asked_for(make_env("build"))


def test_the_lock_holds_only_names_versions_and_builds():
    for line in LOCK.splitlines():
        assert re.fullmatch(r"# [^/]*|[\w.-]+=[\w.!+]+=[\w.]+", line)
