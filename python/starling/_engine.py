"""The engine, and the two functions that open one for a single call."""

import contextlib
import ctypes
import logging
import operator
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd

from starling._alerts import AnyAlerts, PathLike, describe
from starling._curves import Bands, Roles, read_curves, with_account
from starling._errors import ArgumentError, UntrainedWarning, warn_caller
from starling._library import (
    NO_GPU_MARGIN,
    OBJECTIVES,
    Notice,
    Options,
    call,
    choice,
    encode,
    encode_path,
    lib,
    strings,
    text,
)
from starling._results import collect
from starling._scores import FAMILIES, feature_array, pick_features, stamp_array

Catalogue = PathLike | tuple[PathLike, Any]

_log_notice = Notice(lambda _, line: logging.getLogger("starling").info("%s", text(line)))


def _match(name: str, catalogue: Catalogue) -> bytes:
    path, *radius = catalogue if isinstance(catalogue, tuple | list) else (catalogue,)
    if not isinstance(path, str | os.PathLike) or len(radius) > 1:
        raise TypeError(
            f"the catalogue {name} must be a path, or a path and a radius in arcseconds"
        )
    arcsec = [r.to_value("arcsec") if hasattr(r, "to_value") else r for r in radius]
    return encode(name) + b"=" + encode_path(path) + b"".join(b":%r" % float(r) for r in arcsec)


def _count(name: str, value: int | None) -> int:
    number = operator.index(value or 0)
    if number < 0 or ctypes.c_int(number).value != number:
        raise ArgumentError(f"{name} is {number}, which is out of range")
    return number


class Engine:
    """Models, threads and device memory, kept across calls.

    The options are those of `starling enrich`. Threads may share an engine; their calls take
    turns. Close it, or use it in a `with` block, to free the device at once. With
    `models_on_demand`, default models that are missing fail only a call that meets a ZTF alert.
    """

    def __init__(
        self,
        *,
        models: PathLike | None = None,
        device: str = "auto",
        btsbot: Literal["v1", "v2"] | None = None,
        extra_models: Mapping[str, PathLike] | None = None,
        objective: Literal["likelihood", "boom"] = "likelihood",
        edge_stamps: Literal["corner", "centre"] = "corner",
        classify: bool = True,
        fit: bool = True,
        forecast: bool = True,
        threads: int | None = None,
        batch_size: int | None = None,
        gpu_margin_mib: int | None = None,
        boom: Literal["auto", "2026-08", "2026-10"] = "auto",
        models_on_demand: bool = False,
    ) -> None:
        extra = [
            encode(name) + b"=" + encode_path(file) for name, file in (extra_models or {}).items()
        ]
        options = Options(
            size=ctypes.sizeof(Options),
            device=encode(device),
            models=None if models is None else encode_path(models),
            extra_models=strings(extra),
            extra_model_count=len(extra),
            btsbot=choice("btsbot", btsbot, (None, "v1", "v2")),
            objective=choice("objective", objective, OBJECTIVES),
            edge_stamps=choice("edge_stamps", edge_stamps, ("corner", "centre")),
            no_classify=not classify,
            no_fit=not fit,
            no_forecast=not forecast,
            threads=_count("threads", threads),
            batch_size=_count("batch_size", batch_size),
            gpu_margin_mib=NO_GPU_MARGIN
            if gpu_margin_mib == 0
            else _count("gpu_margin_mib", gpu_margin_mib),
            notice=_log_notice,
            models_on_demand=bool(models_on_demand),
            boom=choice("boom", boom, ("auto", "2026-08", "2026-10")),
        )
        self._turn = threading.Lock()  # held during a call
        self._life = threading.Lock()  # keeps `cancel` apart from `close`
        self._handle = handle = ctypes.c_void_p()
        self._release = weakref.finalize(self, lib.starling_engine_close, handle)
        # At exit a daemon thread may still be in a call.
        self._release.atexit = False  # type: ignore[misc]
        call(lib.starling_engine_open, ctypes.byref(options), ctypes.byref(handle))

        self.device: str = text(lib.starling_engine_device(handle))
        self.models: tuple[str, ...] = tuple(
            text(lib.starling_engine_model_name(handle, model))
            for model in range(lib.starling_engine_model_count(handle))
        )
        warning = lib.starling_engine_warning(handle)
        self._warning = text(warning) if warning else None
        if self._warning:
            warn_caller(self._warning, UntrainedWarning)

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<starling.Engine on {self.device}{'' if self._release.alive else ', closed'}>"

    def close(self) -> None:
        """Waits for a call in progress, then frees the engine."""
        with self._turn, self._life:
            self._release()

    def cancel(self) -> None:
        """From another thread: makes the call in progress, if any, raise `CancelledError`."""
        with self._life:
            if self._release.alive:
                lib.starling_engine_cancel(self._handle)

    @contextlib.contextmanager
    def _in_turn(self) -> Iterator[ctypes.c_void_p]:
        with self._turn:
            if not self._release.alive:
                raise ArgumentError("the engine is closed")
            yield self._handle

    def enrich(
        self,
        alerts: AnyAlerts,
        *,
        history: PathLike | None = None,
        match: Mapping[str, Catalogue] | None = None,
        fields: str | Iterable[str] | None = None,
        schemas: PathLike | None = None,
    ) -> pd.DataFrame:
        """A row for each alert, with the columns that `starling fields` lists.

        `alerts` is the path of an Avro file, folder or archive, or a packet as bytes or as a
        decoded dict, or any number of either. What cannot be read is left out with an
        `InputWarning`; if that is everything, it is an `InputError`. The rest are the command's
        options; `match` is such as `{"tns": "tns.csv", "host": ("galaxies.fits", 30)}`.
        """
        if not isinstance(match, Mapping | None):
            raise TypeError('match maps names to catalogues, as in {"tns": "tns.csv"}')
        request = describe(alerts)
        request.history = None if history is None else encode_path(history)
        request.schemas = None if schemas is None else encode_path(schemas)
        request.matches = strings([_match(*item) for item in (match or {}).items()])
        request.match_count = len(match or {})
        if fields is not None:
            request.fields = encode(fields if isinstance(fields, str) else ",".join(fields))
        with self._in_turn() as engine:
            return collect(lib.starling_enrich, engine, ctypes.byref(request), engine=engine)

    def fit(
        self,
        photometry: Any,
        *,
        columns: Roles | None = None,
        encoding: str | None = None,
        bands: Bands | None = None,
        keep_flagged: bool = False,
    ) -> pd.DataFrame:
        """A row for each object: object_id, the `fit_` columns and reasons.

        `photometry` is a DataFrame, an astropy table, a structured array, a mapping of arrays, the
        path of a table, or a list of those. A table without ids is one object, named by its
        position in that list. Columns are recognised by name, unless `columns` says which has
        a role: `{"time": "epoch", "flux": "counts", "zp": 25}`. Bad rows are left out with an
        `InputWarning`. `encoding` is that of files with no byte-order mark, if it is not UTF-8.
        `bands` gives unusual names of bands, as `{"X": "g"}`. `keep_flagged` uses the rows that a
        survey's quality rule leaves out. `attrs["account"]` says how the tables were understood.
        """
        with (
            read_curves(photometry, columns, encoding, bands, keep_flagged) as curves,
            self._in_turn() as engine,
        ):
            return with_account(collect(lib.starling_fit, engine, curves, engine=engine), curves)

    def score(
        self,
        stamps: npt.ArrayLike,
        features: Any = None,
        *,
        acai: npt.ArrayLike | None = None,
        btsbot: npt.ArrayLike | None = None,
    ) -> pd.DataFrame:
        """A row for each alert and a column for each model; NaN where its inputs are missing.

        `stamps` is (n, 3, 63, 63) or (n, 63, 63, 3): science, template and difference, raw or
        normalised. `features` is a table with the columns of `feature_names` for either family
        or both. `acai` and `btsbot` give a family's instead, as an (n, 25) array.
        """
        images = stamp_array(stamps)
        given = {f: a for f, a in zip(FAMILIES, (acai, btsbot), strict=True) if a is not None}
        for family, array in given.items():
            if isinstance(array, pd.DataFrame) or hasattr(array, "colnames"):
                given |= pick_features(array, (family,))
        if isinstance(features, np.ndarray) and not features.dtype.names:
            raise TypeError("an array of features has no names: pass it as acai= or btsbot=")
        if features is not None:
            given = pick_features(features, FAMILIES) | given
        if not given:
            raise TypeError("score needs features, acai or btsbot")
        arrays = {f: feature_array(f, array, len(images)) for f, array in given.items()}
        pointers = [arrays[f].ctypes if f in arrays else None for f in FAMILIES]
        scores = np.empty((len(images), len(self.models)), np.float32)
        with self._in_turn() as engine:
            arguments = (engine, images.ctypes, *pointers, len(images), scores.ctypes)
            call(lib.starling_score, *arguments, engine=engine)
        index = features.index if isinstance(features, pd.DataFrame) else None
        frame = pd.DataFrame(scores.astype(np.float64), index, list(self.models))
        frame.attrs["warning"] = self._warning
        return frame


def enrich(
    alerts: AnyAlerts,
    *,
    history: PathLike | None = None,
    match: Mapping[str, Catalogue] | None = None,
    fields: str | Iterable[str] | None = None,
    schemas: PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """`Engine(**options).enrich(alerts)`, with an engine that lasts for this call."""
    with Engine(**{"models_on_demand": True, **options}) as engine:
        return engine.enrich(alerts, history=history, match=match, fields=fields, schemas=schemas)


def fit(
    photometry: Any,
    *,
    columns: Roles | None = None,
    encoding: str | None = None,
    bands: Bands | None = None,
    keep_flagged: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """`Engine(**options).fit(photometry)`, with an engine that needs no models."""
    with Engine(**{"classify": False, **options}) as engine:
        return engine.fit(
            photometry, columns=columns, encoding=encoding, bands=bands, keep_flagged=keep_flagged
        )
