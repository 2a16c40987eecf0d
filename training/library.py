"""The library's own inputs and forecasts, through training/inputs.c."""

import ctypes
from pathlib import Path

import numpy as np
from curves import Curve, Floats
from numpy.typing import NDArray

QUANTITIES = ("peak_jd", "peak_mag", "mag_3d", "mag_7d")
COLUMNS = (
    *(f"forecast_{name}_p{level}" for name in QUANTITIES for level in (16, 50, 84)),
    *(f"p_{name}" for name in ("bright", "sn_ia", "sn_ii", "sn_ibc", "sn_iin", "slsn", "other")),
)


class Library:
    def __init__(self, path: Path) -> None:
        self.code = ctypes.CDLL(str(path))
        self.code.make_examples.restype = ctypes.c_bool
        self.sizes = list((ctypes.c_int * self.constant("size_count")).in_dll(self.code, "sizes"))
        self.members = self.constant("members")
        self.r_now_input = self.constant("r_now_input")
        self.first_limit_input = self.constant("first_limit_input")
        self.clip = ctypes.c_float.in_dll(self.code, "clip").value
        scalars = [
            (name, "f8") for name in ("first_jd", "last_jd", "brightest_jd", "brightest_mag")
        ]
        self.example = np.dtype(
            [*scalars, ("columns", "f8", len(COLUMNS)), ("inputs", "f4", self.sizes[0])], align=True
        )

    def constant(self, name: str) -> int:
        return ctypes.c_int.in_dll(self.code, name).value

    def prepare(
        self, curves: list[Curve], cuts: list[Floats], weights: bytes | None = None
    ) -> NDArray[np.void]:
        """An `example` of inputs.c for each curve's rows up to each of its cuts."""
        rows = np.concatenate([curve.rows for curve in curves])
        offsets = np.cumsum([0] + [len(curve.rows) for curve in curves[:-1]])
        starts = np.repeat(offsets, [len(jd) for jd in cuts])
        ends = starts + np.concatenate(
            [c.rows["jd"].searchsorted(jd, "right") for c, jd in zip(curves, cuts, strict=True)]
        )
        examples = np.zeros(len(starts), self.example)
        row_count, count = ctypes.c_size_t(len(rows)), ctypes.c_size_t(len(examples))
        if not self.code.make_examples(
            weights, rows.ctypes, row_count, starts.ctypes, ends.ctypes, examples.ctypes, count
        ):
            raise MemoryError
        return examples

    def forecast_cuts(self, weights: bytes, curves: list[Curve]) -> dict[str, dict[str, str]]:
        """A row of results for each of the judge's cuts that has a forecast, by its id."""
        cuts = [np.array([float(row["cut_jd"]) for row in c.truths.values()]) for c in curves]
        ids = [f"{curve.name}@{cut}" for curve in curves for cut in curve.truths]
        return {
            name: dict(zip(COLUMNS, map(str, example["columns"]), strict=True))
            for name, example in zip(ids, self.prepare(curves, cuts, weights), strict=True)
            if np.isfinite(example["first_jd"])
        }
