import gzip
from pathlib import Path

import pytest


@pytest.fixture
def first_release(tmp_path):
    """A folder with night.sqlite, .csv and .jsonl: 16 simulated alerts in format 1.

    They come from untrained networks and one `--model mine=...`. fits.* hold the fits of a
    simulated history's 16 objects, and fields.md is that release's reference page. Never write
    them anew.
    """
    folder = tmp_path / "first_release"
    folder.mkdir()
    for packed in (Path(__file__).parent / "format_1").glob("*.gz"):
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    return folder


@pytest.fixture
def write(starling, night):
    """Writes the night's properties, which is quick."""

    def run(path, *flags, source=night, **options):
        quick = ("--no-classify", "--no-fit", "--device", "cpu")
        return starling("enrich", source, *quick, "-o", path, *flags, **options)

    return run
