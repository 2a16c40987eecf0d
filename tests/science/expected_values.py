"""Works out night.jsonl and curves.jsonl beside this file, with the reference_ modules.

Run it when the simulator or the generated networks change, never to agree with a result:

    PYTHONPATH=tests .conda/bin/python tests/science/expected_values.py
"""

import io
import json
import math
import random
import subprocess
import tempfile
from pathlib import Path

import fastavro
import numpy as np
import reference_alert as alert
import reference_villar as villar
from locations import PROGRAM
from packets import FIRST_JD, read_tar
from reference_network import Network

HERE = Path(__file__).parent
NIGHT = ("--alerts", "40", "--seed", "3")  # has every kind of object, and undersized stamps
CURVE_COUNT = 20
OBJECTIVES = ("likelihood", "boom")


def make_inputs(folder):
    """night.tar, and the networks in v1/ and v2/, named for their BTSbot."""
    commands = [("models", "generate", folder / v, "--btsbot", v) for v in ("v1", "v2")]
    for command in [("simulate", *NIGHT, "-o", folder / "night.tar"), *commands]:
        subprocess.run([PROGRAM, *command], check=True, capture_output=True)
    return folder


def read_packets(folder):
    return [next(fastavro.reader(io.BytesIO(data))) for data in read_tar(folder / "night.tar")]


def scores(packet, networks, centred):
    image = alert.image(packet, centred)
    acai, btsbot = (alert.features(packet, n) for n in (alert.ACAI_FEATURES, alert.BTSBOT_FEATURES))
    return {
        name: network.score(image, btsbot if name == "btsbot" else acai)
        for name, network in networks.items()
    }


def fit_summary(curve, objectives):
    if not curve.can_be_fitted:
        return None
    counts = {f"n_points_ZTF_{band}": count for band, count in curve.counts.items()}
    return {
        "points": {"reference_jd": curve.reference_jd, "peak_flux": curve.peak_flux, **counts},
        "lowest_cost": {objective: curve.lowest_cost(objective) for objective in objectives},
    }


def night_rows(folder):
    v1, v2 = (
        {path.name[:6]: Network(path) for path in sorted((folder / version).glob("*.onnx"))}
        for version in ("v1", "v2")
    )
    for packet in read_packets(folder):
        yield {
            "candid": packet["candid"],
            "scores_v1_corner": scores(packet, v1, centred=False),
            "scores_v2_centre": scores(packet, v2, centred=True),
            "properties": alert.properties(packet),
            "fit": fit_summary(villar.Curve(alert.light_curve(packet)), ["boom"]),
        }


def simulated_curve(seed):
    """A supernova from the middle of the prior, seen every few nights and on some of them twice."""
    draw = random.Random(seed)
    searched = np.full(14, np.inf)
    while not np.isfinite(searched).all() or villar.violation(searched) > 0:
        searched = np.array(list(map(draw.gauss, villar.MEAN, 0.6 * villar.SPREAD)))
    peak_flux, cadence = 10 ** draw.uniform(2, 3), draw.uniform(2, 6)
    points = []
    for band, values in villar.parameters(searched).items():
        for night in np.arange(-40, 130, cadence):
            first = night + draw.random()
            for day in [first, first + 0.02][: draw.choice([0, 1, 1, 2])]:
                true = villar.model(day, *values).item()
                error = math.hypot(0.003, 0.03 * true)
                if (flux := draw.gauss(true, error)) > 4 * error:
                    mag, err = 23.9 - 2.5 * math.log10(peak_flux * flux), 1.0857 * error / flux
                    points.append(alert.Point(FIRST_JD + day, band, round(mag, 3), round(err, 3)))
    return points


def curve_rows():
    for seed in range(CURVE_COUNT):
        fit = fit_summary(villar.Curve(simulated_curve(seed)), OBJECTIVES)
        yield {"object_id": f"sn{seed}", "fit": fit}


def rounded(value, key=""):
    if isinstance(value, dict):
        return {key: rounded(item, key) for key, item in value.items()}
    if isinstance(value, float):
        return round(value, 7) if key.endswith("_jd") else float(f"{value:.7g}")
    return value


def read(name):
    return [json.loads(line) for line in (HERE / f"{name}.jsonl").read_text().splitlines()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        made = {"night": night_rows(make_inputs(Path(scratch))), "curves": curve_rows()}
        for name, rows in made.items():
            lines = [json.dumps(rounded(row), separators=(",", ":")) + "\n" for row in rows]
            (HERE / f"{name}.jsonl").write_text("".join(lines))
