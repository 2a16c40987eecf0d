"""Fixtures that every area's tests share."""

import json
import os
import re
import subprocess

import pytest
from locations import PROGRAM, ROOT, SHARED

os.environ["LSAN_OPTIONS"] = f"suppressions={ROOT}/tests/support/leaks.supp:print_suppressions=0"
os.environ["TSAN_OPTIONS"] = f"suppressions={ROOT}/tests/support/races.supp"

# What STARLING_REQUIRE can list, and the reasons for a skip that each turns into a failure.
NEEDS = {"data": "real data", "gpu": "GPU|CUDA", "browser": "Chromium", "stilts": "STILTS"}
REQUIRED = os.environ.get("STARLING_REQUIRE", "").replace(",", " ").lower().split()


def pytest_configure():
    if unknown := sorted(set(REQUIRED) - set(NEEDS)):
        raise pytest.UsageError(f"STARLING_REQUIRE takes {', '.join(NEEDS)}, not {unknown[0]}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if any(re.search(NEEDS[need], reason) for need in REQUIRED):
            report.outcome, report.longrepr = "failed", f"{reason}, which STARLING_REQUIRE demands"
    return report


def pytest_xdist_auto_num_workers():
    """One at a time beside a GPU, since a test watches its free memory."""
    return 0 if os.path.exists("/dev/nvidiactl") else None


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test sees, or writes to, the user's own models, or asks Rubin's schema registry."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("STARLING_MODELS", None)
    os.environ["STARLING_SCHEMAS"] = str(tmp_path_factory.mktemp("no_schemas"))


@pytest.fixture(scope="session")
def starling():
    """Runs the program and checks its exit code; `code=None` accepts any."""

    def run(*arguments, code=0, timeout=300, **options):
        command = [PROGRAM, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=timeout, **options
        )
        assert code in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
        return done

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of real alerts, curves and weights."""
    if not SHARED.is_dir():
        pytest.skip("needs the real data")
    return SHARED


@pytest.fixture(scope="session")
def generated_models(starling, tmp_path_factory):
    """A folder of untrained networks: five ACAI and BTSbot v1."""
    folder = tmp_path_factory.mktemp("models")
    starling("models", "generate", folder)
    return folder


@pytest.fixture(scope="session")
def night(starling, tmp_path_factory):
    """An archive of 120 simulated alerts."""
    path = tmp_path_factory.mktemp("night") / "night.tar"
    starling("simulate", "--alerts", 120, "-o", path)
    return path


@pytest.fixture(scope="session")
def enrich(starling):
    """Runs `enrich`, on the CPU unless told otherwise, and gives its JSON rows."""

    def run(*arguments, device="cpu", **options):
        done = starling("enrich", *arguments, "--device", device, "-o", "-", **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


@pytest.fixture(scope="session")
def gpu(starling, night):
    """Skips the test where there is no usable GPU."""
    done = starling("enrich", night, "--no-classify", "--device", "auto", "-o", "-")
    if "device: cuda" not in done.stderr:
        pytest.skip("needs a GPU")
