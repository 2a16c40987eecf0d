"""The wheel's `starling` command. It stands outside the package so as not to wait for pandas."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "starling", "native", "bin", "starling")
    os.execv(program, ["starling", *sys.argv[1:]])
