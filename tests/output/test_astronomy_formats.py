"""Parquet, FITS, ECSV and VOTable, as pyarrow, astropy and STILTS read them."""

import csv
import gzip
import io
import shutil
import subprocess

import numpy as np
import pyarrow.parquet as pq
import pytest
from astropy.table import Table
from hardships import room_for
from locations import ROOT
from packets import alert, container, point
from result_files import query

WHOLE = ["parquet", "fits", "ecsv", "vot"]
ODD_TEXT = "=<b>&\"a\" ]]> 'b',#"


@pytest.fixture(scope="module")
def files(starling, night, generated_models, tmp_path_factory):
    """The same rows in each format, and as SQLite has them."""
    folder = tmp_path_factory.mktemp("formats")
    (folder / "odd.avro").write_bytes(container([alert(2**63 - 1, [point(0, 19)], ODD_TEXT)]))
    flags = [night, folder / "odd.avro", "--models", generated_models, "--device", "cpu"]
    for suffix in ["sqlite", *WHOLE]:
        starling("enrich", *flags, "-o", folder / f"rows.{suffix}")
    rows = query(folder / "rows.sqlite", "SELECT * FROM alerts ORDER BY candid")
    return folder, [{name: row[name] for name in row if name != "run"} for row in rows]


def cells(column):
    hidden = np.ma.getmaskarray(column)
    values = [v.decode() if isinstance(v, bytes) else v for v in np.asarray(column).tolist()]
    return [
        None if gone or v != v or v == "" else v for v, gone in zip(values, hidden, strict=True)
    ]


@pytest.mark.filterwarnings("error::astropy.units.UnitsWarning", "ignore:Column .* contains NULL")
@pytest.mark.parametrize("suffix", WHOLE)
def test_python_reads_the_same_values(files, suffix):
    folder, rows = files
    if suffix == "parquet":
        table = pq.read_table(folder / "rows.parquet").sort_by("candid")
        columns = table.to_pydict()
    else:
        table = Table.read(folder / f"rows.{suffix}")
        table.sort("candid")
        columns = {name: cells(table[name]) for name in table.colnames}
        assert (table["ra"].unit, table["age"].unit) == ("deg", "d")
    assert list(columns) == list(rows[0]) and columns["object_id"][-1] == ODD_TEXT
    for name, values in columns.items():
        for value, row in zip(values, rows, strict=True):
            if isinstance(value, float):
                assert value == row[name] or np.float32(value) == np.float32(row[name]), name
            elif suffix == "fits" and value is False:  # astropy reads a null logical as false
                assert not row[name], name
            else:
                assert value == (row[name] if row[name] != "" else None), name


@pytest.mark.parametrize("suffix", ["fits", "ecsv", "vot"])
def test_stilts_reads_values_units_and_descriptions(files, suffix):
    if not shutil.which("stilts"):
        pytest.skip("needs STILTS")
    folder, rows = files

    def read(command):
        line = ["stilts", "tpipe", f"in={folder}/rows.{suffix}", f"cmd={command}", "ofmt=csv"]
        return list(csv.DictReader(io.StringIO(subprocess.check_output(line, text=True))))

    for theirs, row in zip(read("sort candid"), rows, strict=True):
        assert (int(theirs["candid"]), theirs["object_id"]) == (row["candid"], row["object_id"])
        assert [theirs[name] == "" for name in row] == [v in (None, "") for v in row.values()]
    about = {column["Name"]: column for column in read("meta")}
    assert about["ra"]["Units"] == "deg" and "Right ascension" in about["ra"]["Description"]


@pytest.mark.parametrize("suffix", WHOLE)
def test_starling_reads_back_what_it_wrote(starling, files, suffix):
    folder, _ = files
    shown = [
        starling("select", folder / f"rows.{form}", "--sort", "candid", "-o", "-").stdout
        for form in ("sqlite", suffix)
    ]
    assert shown[0].splitlines() == shown[1].splitlines()


@pytest.mark.parametrize("suffix", WHOLE)
def test_a_file_appears_only_when_complete(write, tmp_path, suffix):
    path = tmp_path / f"rows.{suffix}"
    assert "--resume" in write(path, "--resume", code=2).stderr
    write(path, code=1, preexec_fn=room_for(20000))
    assert not path.exists()
    write(path)
    before = path.read_bytes()
    write(path, code=1, preexec_fn=room_for(20000))
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_fits_of_tables_go_to_them_too(starling, tmp_path):
    (tmp_path / "sn.csv").write_text("mjd,band,mag,mag_err\n60000,g,19.5,0.1\n60002,r,19,0.1\n")
    starling("fit", tmp_path / "sn.csv", "--device", "cpu", "-o", tmp_path / "fit.vot")
    (row,) = Table.read(tmp_path / "fit.vot")
    assert row["object_id"] == "sn" and row["forecast_n_detections"] == 2


@pytest.mark.parametrize("suffix", WHOLE)
def test_the_second_releases_files_open_whole(starling, tmp_path, suffix):
    """Each has the same simulated ZTF and Rubin alerts as the JSON Lines. Never write them anew."""
    for packed in (ROOT / "tests/output/release_0_2").glob("*.gz"):
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    for name in (suffix, "jsonl"):
        starling("select", tmp_path / f"night.{name}", "-o", tmp_path / f"{name}.csv")
    read, wanted = (list(csv.DictReader((tmp_path / f"{n}.csv").open())) for n in (suffix, "jsonl"))
    assert read == wanted and len(read) == 12 and len(read[0]) == 303
