"""Stamps and features in the layout that the library scores."""

from itertools import count, takewhile
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from starling._library import lib, text
from starling._tables import as_numbers, as_series, columns_of

Family = Literal["acai", "btsbot"]
Floats = npt.NDArray[np.float32]
FAMILIES: tuple[Family, ...] = ("acai", "btsbot")
_IMAGE = (3, 63, 63)


def feature_names(family: Family) -> list[str]:
    """The 25 numbers that "acai" or "btsbot" reads beside the stamps, in its order."""
    if family not in FAMILIES:
        raise ValueError(f"family must be one of {FAMILIES}, not {family!r}")
    names = (lib.starling_feature_name(FAMILIES.index(family), i) for i in count())
    return [text(name) for name in takewhile(bool, names)]


def stamp_array(stamps: npt.ArrayLike) -> Floats:
    given = np.asarray(stamps)
    images = given[np.newaxis] if given.ndim == len(_IMAGE) else given
    if images.shape[1:] == _IMAGE[::-1]:
        images = np.moveaxis(images, -1, 1)
    if images.shape[1:] != _IMAGE:
        raise ValueError(f"stamps must be (n, 3, 63, 63) or (n, 63, 63, 3), not {given.shape}")
    return np.ascontiguousarray(images, np.float32)


def feature_array(family: Family, features: npt.ArrayLike, alerts: int) -> Floats:
    array = np.ascontiguousarray(np.atleast_2d(features), np.float32)
    wanted = (alerts, len(feature_names(family)))
    if array.shape != wanted:
        raise ValueError(f"the {family} features must have the shape {wanted}, not {array.shape}")
    return array


def pick_features(table: Any, families: tuple[Family, ...]) -> dict[Family, Any]:
    """The features of each of these families for which `table` has every column."""
    columns = dict(columns_of(table))
    lacking = {f: [name for name in feature_names(f) if name not in columns] for f in families}
    if all(lacking.values()):
        causes = "; ".join(f"{f} lacks {', '.join(names)}" for f, names in lacking.items())
        raise ValueError(f"no model has all its features: {causes}")

    def numbers(name: str) -> Any:
        column = columns[name]
        return as_numbers(as_series(name, column if np.ndim(column) else [column]))

    return {
        family: np.column_stack([numbers(name) for name in feature_names(family)])
        for family in families
        if not lacking[family]
    }
