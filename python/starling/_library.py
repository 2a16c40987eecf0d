"""starling.h in ctypes, and calls that Ctrl-C can stop."""

import contextlib
import ctypes
import os
import threading
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint8, c_void_p
from pathlib import Path
from typing import Any

from starling._errors import BY_STATUS, ArgumentError, StarlingError

Notice = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
NO_GPU_MARGIN = -1
OBJECTIVES = ("likelihood", "boom")


class Error(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", ctypes.c_char * 1020))


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("device", c_char_p),
        ("models", c_char_p),
        ("extra_models", POINTER(c_char_p)),
        ("extra_model_count", c_int),
        ("btsbot", c_int),
        ("objective", c_int),
        ("edge_stamps", c_int),
        ("no_classify", c_int),
        ("no_fit", c_int),
        ("threads", c_int),
        ("batch_size", c_int),
        ("gpu_margin_mib", c_int),
        ("reserved", c_int),
        ("notice", Notice),
        ("notice_context", c_void_p),
        ("no_forecast", c_int),
        ("models_on_demand", c_int),
        ("boom", c_int),
        ("reserved_2", c_int),
    )


class Column(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("unit", c_char_p),
        ("description", c_char_p),
        ("type", c_int),
        ("nullable", c_int),
        ("nulls", POINTER(c_uint8)),
        ("integers", POINTER(c_int64)),
        ("numbers", POINTER(c_double)),
        ("texts", POINTER(c_char_p)),
    )


class Bytes(ctypes.Structure):
    _fields_ = (("data", c_char_p), ("size", c_size_t))


class Alerts(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("paths", POINTER(c_char_p)),
        ("packets", POINTER(Bytes)),
        ("count", c_size_t),
        ("history", c_char_p),
        ("matches", POINTER(c_char_p)),
        ("match_count", c_size_t),
        ("fields", c_char_p),
        ("schemas", c_char_p),
    )


class TableColumn(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("numbers", c_void_p),
        ("texts", POINTER(c_char_p)),
        ("codes", c_void_p),
    )


class VillarModel(ctypes.Structure):
    _fields_ = tuple(
        (name, c_double)
        for name in ("a", "beta", "gamma", "t_0", "tau_rise", "tau_fall", "reference_jd")
    )


_ANY = c_void_p
# Each function's result, then its arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "engine_open": (c_int, _ANY, _ANY, _ANY),
    "engine_close": (None, _ANY),
    "engine_cancel": (None, _ANY),
    "engine_device": (c_char_p, _ANY),
    "engine_model_count": (c_size_t, _ANY),
    "engine_model_name": (c_char_p, _ANY, c_size_t),
    "engine_warning": (c_char_p, _ANY),
    "results_rows": (c_size_t, _ANY),
    "results_column": (POINTER(Column), _ANY, c_size_t),
    "results_fault_count": (c_size_t, _ANY),
    "results_fault": (c_char_p, _ANY, c_size_t),
    "results_free": (None, _ANY),
    "enrich": (c_int, _ANY, _ANY, _ANY, _ANY),
    "feature_name": (c_char_p, c_int, c_size_t),
    "score": (c_int, _ANY, _ANY, _ANY, _ANY, c_size_t, _ANY, _ANY),
    "curves_new": (c_int, c_char_p, _ANY, _ANY),
    "curves_free": (None, _ANY),
    "curves_name_bands": (c_int, _ANY, c_char_p, _ANY),
    "curves_keep_flagged": (None, _ANY, c_int),
    "curves_add_described_table": (c_int, _ANY, c_char_p, _ANY, c_size_t, c_size_t, *[_ANY] * 3),
    "curves_account": (c_int, _ANY, _ANY, _ANY, _ANY),
    "curves_reads_column": (c_int, _ANY, c_char_p),
    "curves_add_file": (c_int, _ANY, c_char_p, c_char_p, _ANY),
    "curves_add_alerts": (c_int, _ANY, _ANY, _ANY),
    "curves_photometry": (c_int, _ANY, c_char_p, _ANY, _ANY),
    "curves_points": (c_int, _ANY, _ANY, _ANY),
    "fit": (c_int, _ANY, _ANY, _ANY, _ANY),
    "villar_curve": (None, _ANY, _ANY, c_size_t, _ANY, _ANY),
    "villar_covariance": (c_int, _ANY, c_char_p, c_double, c_int, _ANY, c_double, _ANY, _ANY),
}


def _load() -> ctypes.CDLL:
    """$STARLING_LIBRARY, else the wheel's own copy, else the build of this checkout."""
    package = Path(__file__).resolve().parent
    folder = package / "native" / "lib"
    if not folder.is_dir():
        folder = package.parent.parent / "build"
    path = os.environ.get("STARLING_LIBRARY") or str(folder / "libstarling.so.0")
    try:
        library = ctypes.CDLL(path)
    except OSError as cause:
        raise ImportError(f"cannot load starling's library: {cause}") from cause
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, f"starling_{name}")
        function.restype, function.argtypes = result, arguments
    return library


lib = _load()


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def encode(name: str | os.PathLike[str]) -> bytes:
    raw = os.fsencode(name)
    if b"\0" in raw:
        raise ValueError(f"embedded null byte in {name!r}")
    return raw


def encode_path(path: str | os.PathLike[str]) -> bytes:
    return encode(os.path.expanduser(path))


def strings(items: list[bytes]) -> "ctypes.Array[c_char_p]":
    return (c_char_p * len(items))(*items)


def choice(name: str, value: str | None, choices: tuple[str | None, ...]) -> int:
    if value not in choices:
        raise ArgumentError(f"{name} must be one of {choices}, not {value!r}")
    return choices.index(value)


def version() -> str:
    return text(lib.starling_version())


def _wait_interruptibly(work: Callable[[], None], engine: c_void_p | None) -> None:
    """Python runs signal handlers only in its main thread, so that waits while another works."""
    done = threading.Event()
    failures: list[BaseException] = []

    def run() -> None:
        try:
            work()
        except BaseException as failure:
            failures.append(failure)
        finally:
            done.set()

    thread = threading.Thread(target=run, name="starling")
    try:
        thread.start()
        while not done.wait(0.1):  # the signal itself may land on one of the library's threads
            pass
    finally:
        # The call borrows its arguments, so it must end before any exception goes on.
        while not done.is_set() and thread in threading.enumerate():
            with contextlib.suppress(KeyboardInterrupt):
                if engine:
                    lib.starling_engine_cancel(engine)
                done.wait(0.02)
    if failures:
        raise failures[0]


def call(function: Callable[..., int], *arguments: object, engine: c_void_p | None = None) -> None:
    """Adds the last argument, a starling_error, and raises it. Ctrl-C cancels `engine`."""
    error = Error()

    def work() -> None:
        if status := function(*arguments, ctypes.byref(error)):
            raise BY_STATUS.get(status, StarlingError)(text(error.message))

    if threading.current_thread() is threading.main_thread():
        _wait_interruptibly(work, engine)
    else:
        work()
