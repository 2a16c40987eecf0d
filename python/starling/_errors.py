"""An exception for each status of the library, and the warnings."""

import sys
import warnings


class StarlingError(Exception):
    """Anything that the library refuses or fails at. The message names the cause."""


class ArgumentError(StarlingError, ValueError):
    """An option or argument is wrong."""


class InputError(StarlingError, ValueError):
    """A packet, table or model cannot be used."""


class FileError(StarlingError, OSError):
    """A file cannot be opened or read."""


class OutOfMemoryError(StarlingError, MemoryError):
    """The host or a device has too little memory."""


class UnavailableError(StarlingError, RuntimeError):
    """There is no such device, model or runtime."""


class DeviceError(StarlingError, RuntimeError):
    """CUDA failed. The engine can only be closed."""


class CancelledError(StarlingError):
    """Another thread called `Engine.cancel`."""


class InputWarning(UserWarning):
    """Some files, packets or rows were left out. `attrs["faults"]` of the result lists them."""


class UntrainedWarning(UserWarning):
    """The networks have random weights, so the scores mean nothing."""


BY_STATUS: dict[int, type[StarlingError]] = {
    1: ArgumentError,
    2: InputError,
    3: FileError,
    4: OutOfMemoryError,
    5: UnavailableError,
    6: DeviceError,
    7: CancelledError,
}


def warn_caller(message: str, category: type[Warning]) -> None:
    """Warns at the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
