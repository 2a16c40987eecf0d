import json
from types import SimpleNamespace

import pytest


@pytest.fixture
def read(starling):
    """Reads the inputs without scoring or fitting; gives the rows, their candids and stderr."""

    def run(*inputs, code=0, **options):
        quick = ["--no-classify", "--no-fit", "--device", "cpu", "-o", "-"]
        done = starling("enrich", *inputs, *quick, code=code, **options)
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        return SimpleNamespace(rows=rows, candids=[row["candid"] for row in rows], log=done.stderr)

    return run
