"""Enriching and scoring from Python."""

import contextlib
import gzip
import io
import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import fastavro
import numpy as np
import pandas as pd
import pytest
import starling
from astropy.io import fits
from packets import read_tar


@pytest.fixture(scope="module")
def packets(night):
    return read_tar(night)[:8]


@pytest.fixture(scope="module")
def engine(generated_models):
    with pytest.warns(starling.UntrainedWarning, match="mean nothing"):
        opened = starling.Engine(models=generated_models, device="cpu", threads=2)
    with opened:
        yield opened


def test_rows_are_the_commands(command, engine, packets, generated_models, tmp_path):
    paths = [tmp_path / f"{i}.avro" for i in range(len(packets))]
    for path, packet in zip(paths, packets, strict=True):
        path.write_bytes(packet)
    result = tmp_path / "night.sqlite"
    command("enrich", *paths, "--models", generated_models, "--device", "cpu", "-o", result)
    alerts = engine.enrich(paths)
    with contextlib.closing(sqlite3.connect(result)) as database:
        stored = pd.read_sql("SELECT * FROM alerts", database).drop(columns="run")
    pd.testing.assert_frame_equal(alerts, stored.astype(alerts.dtypes), check_exact=True)
    assert (alerts["candid"].dtype, alerts["rock"].dtype) == (np.int64, bool)
    assert alerts["fit_on_bound"].dtype == "boolean"

    pd.testing.assert_frame_equal(engine.enrich(pd.Series(packets[:2] * 2)), alerts[:2])
    for one in (packets[0], memoryview(packets[0]), io.BytesIO(packets[0]), str(paths[0])):
        pd.testing.assert_frame_equal(engine.enrich(one), alerts[:1])
    pd.testing.assert_frame_equal(engine.enrich([]), alerts[:0])


def test_bad_input_costs_only_itself(engine, packets):
    with pytest.warns(starling.InputWarning, match="not an Avro container") as caught:
        alerts = engine.enrich([b"junk", packets[0]])
    assert len(alerts) == len(alerts.attrs["faults"]) == 1
    assert caught[0].filename == __file__


def test_exceptions_carry_the_cause(engine, packets, tmp_path):
    with pytest.raises(starling.InputError, match="not an Avro container"):
        engine.enrich(b"junk")
    with pytest.raises(OSError, match=r"absent\.avro: No such file"):
        engine.enrich(tmp_path / "absent.avro")
    with pytest.raises(TypeError, match="all paths"):
        engine.enrich([packets[0], "night.tar"])
    with pytest.raises(starling.StarlingError, match=str(tmp_path)):
        starling.enrich(packets, models=tmp_path, device="cpu")
    with pytest.raises(starling.UnavailableError, match=r"(?i)cuda|gpu"):
        starling.Engine(device="cuda:15", classify=False)
    for wrong in ({"objective": "best"}, {"threads": -1}, {"threads": 2**32}, {"device": "tpu"}):
        with pytest.raises(starling.ArgumentError):
            starling.Engine(classify=False, **wrong)
    with starling.Engine(device="cpu", classify=False) as closed:
        pass
    closed.cancel()
    with pytest.raises(starling.ArgumentError, match="closed"):
        closed.enrich(packets)


def stamps_of(record):
    cutouts = (record[f"cutout{kind}"] for kind in ("Science", "Template", "Difference"))
    return [fits.getdata(io.BytesIO(gzip.decompress(cutout["stampData"]))) for cutout in cutouts]


def test_arrays_score_as_their_packets_do(engine, packets):
    records = [next(fastavro.reader(io.BytesIO(packet))) for packet in packets]
    whole = [i for i, record in enumerate(records) if np.shape(stamps_of(record)) == (3, 63, 63)]
    stamps = np.array([stamps_of(records[i]) for i in whole])
    candidates = pd.DataFrame([records[i]["candidate"] for i in whole], whole)
    acai = [name for name in engine.models if name.startswith("acai")]
    wanted = engine.enrich(packets).loc[whole, acai]
    assert len(wanted.dropna()) > 4

    scores = engine.score(stamps, candidates)
    pd.testing.assert_frame_equal(scores[acai], wanted, check_exact=True)
    assert scores["btsbot"].isna().all()  # a candidate lacks the light curve's features
    array = candidates[starling.feature_names("acai")].to_numpy(float)
    stamps[0, 1] = np.nan
    again = engine.score(np.moveaxis(stamps, 1, -1), acai=array)
    assert again.iloc[0].isna().all()
    np.testing.assert_array_equal(again[1:], scores[1:])
    one = engine.score(stamps[1], records[whole[1]]["candidate"])
    np.testing.assert_array_equal(one, scores[1:2])

    with pytest.raises(ValueError, match="acai lacks drb"):
        engine.score(stamps, candidates.drop(columns="drb"))
    with pytest.raises(ValueError, match="shape"):
        engine.score(stamps, acai=array[1:])


def test_the_authors_scores_are_reproduced(shared):
    published = pd.read_csv(shared / "model-checks" / "published.csv")
    with starling.Engine(models=shared / "models", btsbot="v1", device="cpu") as real:
        stamps = np.load(shared / "model-checks" / "triplets.npy")
        acai = real.score(stamps, acai=published)
        btsbot = real.score(stamps, btsbot=published.assign(drb=published["new_drb"]))
    np.testing.assert_allclose(acai["acai_h"], published["acai_h"], atol=1e-4, equal_nan=False)
    np.testing.assert_allclose(btsbot["btsbot"], published["expected_scores"], atol=1e-4)


def test_threads_share_an_engine(engine, packets):
    with ThreadPoolExecutor(4) as pool:
        rows = pd.concat(pool.map(engine.enrich, packets[:4]), ignore_index=True)
    pd.testing.assert_frame_equal(rows, engine.enrich(packets[:4]))


def test_ctrl_c_stops_a_long_call_and_the_engine_goes_on(engine, night, packets):
    """The timer's thread could not run if the call held the GIL."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    started = time.process_time()
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        engine.enrich([str(night)] * 20_000)  # minutes of reading
    signal.signal(signal.SIGINT, before)
    assert time.process_time() - started < 20
    assert len(engine.enrich(packets[0])) == 1


def test_another_thread_can_cancel(engine, night):
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(engine.enrich, [str(night)] * 5000)
        while not call.done():
            engine.cancel()
            time.sleep(0.01)
    assert isinstance(call.exception(), starling.CancelledError)
