"""Where the tests find the program and the real data."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("STARLING_BUILD", ROOT / "build"))
PROGRAM = BUILD / "starling"
SHARED = Path(os.environ.get("STARLING_SHARED", ROOT.parent / "shared"))


def is_sanitized() -> bool:
    cache = BUILD / "CMakeCache.txt"
    return cache.exists() and bool(re.search(r"^STARLING_SANITIZE:\w+=.", cache.read_text(), re.M))
