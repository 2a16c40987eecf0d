"""Where the tests find the program and the real data."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("STARLING_BUILD", ROOT / "build"))
PROGRAM = BUILD / "starling"
SHARED = Path(os.environ.get("STARLING_SHARED", ROOT.parent / "shared"))
