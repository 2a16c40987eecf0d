"""Each fuzz target survives what once broke it, its seeds, and seeded damage to them."""

import random
import subprocess
from pathlib import Path

import pytest
from fuzz_seeds import SEEDS
from locations import BUILD

FINDINGS = Path(__file__).parent / "findings"


def replay(target, files):
    command = [BUILD / "tests/replay", target, *files]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stderr[-8000:]


@pytest.mark.parametrize("target", SEEDS)
def test_findings_and_damaged_seeds(target, tmp_path):
    rng, seeds = random.Random(target), list(SEEDS[target]())
    inputs = [b"", *seeds]
    for _ in range(20):
        seed = rng.choice(seeds)
        at = rng.randrange(len(seed))
        inputs += [seed[:at], seed[:at] + rng.randbytes(1) + seed[at + 1 :]]
    for number, data in enumerate(inputs):
        (tmp_path / str(number)).write_bytes(data)
    replay(target, [*FINDINGS.glob(f"{target}/*"), *tmp_path.iterdir()])
