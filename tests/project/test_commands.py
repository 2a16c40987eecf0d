"""What every command has in common, and the tutorial as it is written."""

import json
import os
import re
import subprocess

import pytest
from locations import BUILD, ROOT

# Scripts depend on these. Add to the file; never remove or rename.
PROMISED_FLAGS = json.loads((ROOT / "tests/project/flags.json").read_text())


def test_the_overview_lists_the_promised_commands(starling):
    listed = re.findall(r"^  (\w+) ", starling("--help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(PROMISED_FLAGS)


@pytest.mark.parametrize("command", PROMISED_FLAGS)
def test_help_has_the_promised_flags_and_an_example(starling, command):
    text = starling(command, "--help").stdout
    options, example = text.split("\nOptions:\n")[1].split("\nExample:\n")
    flags = re.findall(r"^ {2,6}((?:-\w, )?--[\w-]+(?: \S+)?)", options, re.MULTILINE)
    assert flags == PROMISED_FLAGS[command]
    assert f"starling {command}" in example
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("command", PROMISED_FLAGS)
def test_an_unknown_flag_is_a_usage_error(starling, command):
    assert f"starling {command} --help" in starling(command, "--no-such-flag", code=2).stderr


def test_a_mistyped_command_gets_a_suggestion(starling):
    assert "did you mean 'enrich'?" in starling("enrcih", code=2).stderr


def test_the_tutorial_runs(generated_models, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    # Tests download nothing; the download has tests of its own, against a mirror.
    script = "".join(blocks).replace("starling models fetch\n", "")
    environment = os.environ | {
        "PATH": f"{BUILD}:{os.environ['PATH']}",
        "STARLING_MODELS": str(generated_models),
    }
    done = subprocess.run(
        ["bash", "-euc", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Villar fit" in done.stdout and "forecast_peak_mag_p50" in done.stdout
    assert (tmp_path / "night.html").exists() and (tmp_path / "fits.csv").exists()
    assert list((tmp_path / "plots").glob("*.svg"))
