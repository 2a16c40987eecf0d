import os

import pytest
from locations import BUILD, is_sanitized

os.environ["STARLING_LIBRARY"] = str(BUILD / "libstarling.so.0")

# A sanitizer's runtime cannot be loaded into a Python that was started without it.
if is_sanitized():
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="session")
def command(starling):
    """The program, under a name that leaves `starling` to the package."""
    return starling
