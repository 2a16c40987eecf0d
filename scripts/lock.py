"""Writes environment/lock.txt from the files beside it. `make lock` runs this.

It needs micromamba or mamba, and any Python from 3.9. All parts are solved together, so that
adding a later one never changes a package of an earlier one.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent.parent / "environment"
PARTS = ("build", "test", "lint")
# The oldest machine that starling supports, in place of this one.
MACHINE = {
    "CONDA_OVERRIDE_GLIBC": "2.28",
    "CONDA_OVERRIDE_ARCHSPEC": "x86_64",
    "CONDA_OVERRIDE_CUDA": "",
}


def name_of(spec: str) -> str:
    return re.split(r"[ =<>!~\[]", spec)[0]


def solve(specs: list[str]) -> dict[str, Any]:
    tool = shutil.which("micromamba") or shutil.which("mamba")
    if not tool:
        sys.exit("Writing the lock needs micromamba or mamba")
    with tempfile.TemporaryDirectory() as scratch:
        command = [tool, "create", "--dry-run", "--json", "--yes", "--prefix", f"{scratch}/new"]
        command += ["--override-channels", "--channel", "conda-forge", *specs]
        done = subprocess.run(command, env=os.environ | MACHINE, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"The environment has no solution:\n{done.stdout}{done.stderr}")
    return {package["name"]: package for package in json.loads(done.stdout)["actions"]["LINK"]}


def main() -> None:
    texts = {part: (FOLDER / f"{part}.yml").read_text() for part in PARTS}
    specs = {part: re.findall(r"^ +- ([^\s#]+)", texts[part], re.MULTILINE) for part in PARTS}
    left = solve([spec for part in PARTS for spec in specs[part]])
    digest = hashlib.sha256("".join(spec + "\n" for p in PARTS for spec in specs[p]).encode())
    lines = ["# Written by `make lock`: each package of conda-forge, for linux-64, by part."]
    lines.append(f"# Digest of what was asked for: {digest.hexdigest()}")
    for part in PARTS:
        wanted, pins = list(specs[part]), []
        while wanted:
            if package := left.pop(name_of(wanted.pop()), None):
                pins.append("{name}={version}={build}".format(**package))
                wanted += package["depends"]
        lines += [f"# {part}", *sorted(pins)]
    if left:
        sys.exit(f"No part asks for {', '.join(left)}")
    (FOLDER / "lock.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
