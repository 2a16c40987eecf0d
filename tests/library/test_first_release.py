"""A C program and Python calls that were written for release 0.1.0 still work."""

import gzip
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
import starling
from locations import BUILD, ROOT
from matplotlib.figure import Figure
from packets import read_tar

RELEASE = ROOT / "tests/library/release_0_1"


@pytest.fixture(scope="module")
def old_columns():
    """Of alerts and of fits, from the result files that the release wrote."""

    def header(name):
        with gzip.open(ROOT / "tests/output/format_1" / name, "rt") as file:
            return [name for name in pd.read_csv(file, nrows=0) if name != "mine"]  # a --model

    return header("night.csv.gz"), header("fits.csv.gz")


def build_against_the_release(folder):
    """Neither today's header nor today's library takes part: a stand-in has the old symbols."""
    names = re.findall(r"^STARLING_API [^(]*\b(\w+)\(", (RELEASE / "starling.h").read_text(), re.M)
    source = (RELEASE / "program.c").read_text()
    assert len(names) == 27 and all(f"{name}(" in source for name in names)
    old, program = folder / "libold.so", folder / "program"
    stubs = "".join(f"void {name}(void) {{}}\n" for name in names)
    shared = ["-shared", "-fPIC", "-Wl,-soname,libstarling.so.0"]
    subprocess.run(["gcc", *shared, "-x", "c", "-", "-o", old], input=stubs, text=True, check=True)
    subprocess.run(["gcc", RELEASE / "program.c", old, "-o", program], check=True)
    return program


def test_a_c_program_runs_without_recompiling(generated_models, night, old_columns, tmp_path):
    packet = tmp_path / "a.avro"
    packet.write_bytes(read_tar(night)[0])
    command = [build_against_the_release(tmp_path), generated_models, packet, tmp_path / "a.csv"]
    done = subprocess.run(command, env={"LD_LIBRARY_PATH": BUILD}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    got = dict(line.split(" ", 1) for line in done.stdout.splitlines())

    assert got["version"] == starling.__version__
    assert got["device"].startswith("cpu") and "mean nothing" in got["warning"]
    assert (got["path.counts"], got["packet.counts"], got["junk"]) == ("1 0 0", "1 1 1", "2")
    with pytest.warns(starling.UntrainedWarning):
        row = starling.enrich(packet, models=generated_models, device="cpu").iloc[0]
    assert int(got["path.candid"]) == row["candid"] and 0 <= float(got["path.btsbot"]) <= 1
    for name in old_columns[0]:
        value = got[f"path.{name}"]
        assert value == got[f"packet.{name}"]
        assert (value == "null") == pd.isna(row[name]), name
        if value != "null" and not isinstance(row[name], str):
            assert float(value) == pytest.approx(float(row[name]), rel=1e-6), name
    assert 0 <= float(got["score.acai_h"]) <= 1 and np.isnan(float(got["score.btsbot"]))
    assert (got["feature"], got["reads"]) == ("age", "1") and int(got["notices"]) > 0
    for form in range(3):
        assert got[f"points{form}"] == "14 1"
        assert abs(float(got[f"peak{form}"])) < 0.05


def test_python_calls_give_the_columns_that_they_gave(generated_models, night, old_columns):
    with pytest.warns(starling.UntrainedWarning):
        alerts = starling.enrich(read_tar(night)[:2], models=generated_models, device="cpu")
    assert type(alerts) is pd.DataFrame and alerts.attrs["faults"] == []
    assert [name for name in alerts if name in old_columns[0]] == old_columns[0]

    mags = [20.2, 19.9, 19.2, 19.0, 18.5, 18.5, 18.3, 18.4, 18.5, 18.5, 18.9, 18.7]
    table = {"epoch": 60000.0 + 2 * np.arange(12), "band": ["g", "r"] * 6, "mag": mags}
    table["mag_err"] = [0.05] * 12
    reading = {"columns": {"time": "epoch"}, "encoding": None}
    fits = starling.fit(photometry=table, device="cpu", objective="boom", **reading)
    assert [name for name in fits if name in old_columns[1]] == old_columns[1]
    points = starling.light_curves(photometry=table, **reading)
    assert list(points) == ["object_id", "jd", "band", "flux", "flux_err"] and len(points) == 12
    row = fits.iloc[0]
    peak = {"fit": row, "jd": row.fit_peak_jd_r, "band": "r"}
    assert starling.model_magnitude(**peak) == pytest.approx(row.fit_peak_mag_r, abs=1e-3)
    assert starling.model_flux(**peak) == pytest.approx(10 ** (9.56 - 0.4 * row.fit_peak_mag_r))
    ax = Figure().subplots()
    assert starling.plot_fit(fit=row, photometry=table, ax=ax, **reading) is ax
