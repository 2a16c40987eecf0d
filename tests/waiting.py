"""Waiting for another process."""

import time
from collections.abc import Callable


def wait_for(
    condition: Callable[[], object], what: str = "it", seconds: float = 90, pause: float = 0.02
) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"no sign of {what} in {seconds} s"
        time.sleep(pause)
