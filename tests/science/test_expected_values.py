"""The science without the real data: a simulated night and curves, against the Python reference."""

import json
import math

import expected_values as expected
import numpy as np
import onnx
import pytest
import reference_alert as alert
import reference_villar as villar

NIGHT, CURVES = expected.read("night"), expected.read("curves")
SCORE_LIMITS = {"cpu": 1e-5, "cuda": 5e-3}  # the GPU may convolve in float16
# Relative and absolute. BOOM's straight lines are in float32, and the reference's in float64.
LIMITS = {"rate": (1e-3, 1e-6), "chi2": (1e-3, 1e-3), "red_chi2": (1e-3, 1e-3)}


def assert_holds(want, got, path=(), limit=None):
    """`got` may have more keys than `want`."""
    if isinstance(want, dict):
        assert isinstance(got, dict), path
        for key, value in want.items():
            assert_holds(value, got[key], (*path, key), limit)
    elif isinstance(want, float):
        usual = (0, 1e-6) if path[-1].endswith("_jd") else LIMITS.get(path[-1], (2e-5, 1e-6))
        relative, absolute = limit or usual
        assert got is not None and math.isclose(got, want, rel_tol=relative, abs_tol=absolute), path
    else:
        assert got == want, path


def assert_describes_the_points(fit, points, objective):
    """The cost and all that is derived from the fit's own parameters."""
    curve, searched = villar.Curve(points, fit["reference_jd"]), villar.searched_values(fit)
    assert villar.violation(searched) < 1e-4
    assert fit["cost"] == pytest.approx(curve.cost(searched, objective), abs=2e-3)
    assert fit["reduced_chi2"] == pytest.approx(curve.reduced_chi2(searched), rel=1e-3)
    for band, values in villar.parameters(searched).items():
        peak_phase = fit[f"peak_jd_ZTF_{band}"] - fit["reference_jd"]
        for phase in (peak_phase, np.arange(-60, 200, 0.02)):
            mag = 23.9 - 2.5 * np.log10(curve.peak_flux * villar.model(phase, *values).max())
            assert fit[f"peak_mag_ZTF_{band}"] == pytest.approx(mag, abs=2e-3)


def assert_minima_are_found(excesses):
    """A search may now and then end in another minimum."""
    assert len(excesses) >= 15
    assert sum(not excess < 0.1 for excess in excesses) <= 1, excesses


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return expected.make_inputs(tmp_path_factory.mktemp("science"))


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def night_with(enrich, inputs, device):
    def run(*flags):
        rows = {row["candid"]: row for row in enrich(inputs / "night.tar", *flags, device=device)}
        assert set(rows) == {want["candid"] for want in NIGHT}
        return [(want, rows[want["candid"]]) for want in NIGHT]

    return run


def test_the_expected_values_are_the_references(inputs):
    """If this fails, the simulator or the generated networks changed: see expected_values.py."""
    assert_holds(NIGHT[0] | {"fit": None}, next(expected.night_rows(inputs)) | {"fit": None})
    for want, packet in zip(NIGHT, expected.read_packets(inputs), strict=True):
        assert_holds(want["properties"], alert.properties(packet))


def test_the_night_has_the_cases_that_matter(inputs):
    for flag in ("rock", "star", "near_brightstar", "stationary"):
        assert {want["properties"][flag] for want in NIGHT} == {True, False}
    packets = expected.read_packets(inputs)
    assert any(alert.light_curve(packet) != alert.detections(packet) for packet in packets)
    assert any(next(alert.stamps(packet)).shape != (63, 63) for packet in packets)


@pytest.mark.parametrize(("btsbot", "edge"), [("v1", "corner"), ("v2", "centre")])
def test_scores(night_with, inputs, device, btsbot, edge):
    for want, got in night_with("--models", inputs / btsbot, "--edge-stamps", edge, "--no-fit"):
        scores = want[f"scores_{btsbot}_{edge}"]
        assert len(scores) == 6
        assert_holds(scores, got["classifications"], (got["candid"],), (0, SCORE_LIMITS[device]))


def write_probe(path, port, index):
    """A network whose score is sin(x)^2 of one feature."""
    text = f"""<ir_version: 8, opset_import: ["": 15]>
        probe (float[N,63,63,3] image, float[N,25] {port}) => (float[N,1] score)
        <int64[1] index = {{{index}}}> {{
            x = Gather<axis = 1>({port}, index)
            sine = Sin(x)
            score = Mul(sine, sine)
        }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


@pytest.mark.parametrize("first", range(0, 25, 5))
def test_features(enrich, inputs, tmp_path, first):
    """Some features barely move an untrained network, so each is read out by one of its own."""
    ports = {"features": alert.ACAI_FEATURES, "metadata": alert.BTSBOT_FEATURES}
    probes = {f"{port}_{i}": (port, i) for port in ports for i in range(first, first + 5)}
    flags = [f"--model={n}={write_probe(tmp_path / n, *probe)}" for n, probe in probes.items()]
    rows = enrich(inputs / "night.tar", "--models", inputs / "v2", "--no-fit", *flags)
    for packet, row in zip(expected.read_packets(inputs), rows, strict=True):
        for name, (port, index) in probes.items():
            want = math.sin(alert.features(packet, ports[port])[index]) ** 2
            assert row["classifications"][name] == pytest.approx(want, abs=1e-5), name


def test_properties(night_with):
    for want, got in night_with("--no-classify"):
        assert_holds(want["properties"], got["properties"], (got["candid"],))


def test_booms_fit_of_alerts(night_with, inputs):
    results = night_with("--no-classify", "--objective", "boom")
    excesses = []
    for (want, got), packet in zip(results, expected.read_packets(inputs), strict=True):
        fit = got["villar_fit"]
        assert (fit["cost"] is None) == (want["fit"] is None)
        if want["fit"]:
            assert_holds(want["fit"]["points"], fit, (got["candid"],))
            assert_describes_the_points(fit, alert.light_curve(packet), "boom")
            excesses.append(fit["cost"] - want["fit"]["lowest_cost"]["boom"])
    assert_minima_are_found(excesses)


@pytest.mark.parametrize("objective", expected.OBJECTIVES)
def test_fits_of_curves(starling, device, objective):
    curves = {want["object_id"]: expected.simulated_curve(i) for i, want in enumerate(CURVES)}
    table = "object_id,jd,band,mag,mag_err\n" + "".join(
        f"{name},{p.jd},{p.band},{p.mag},{p.err}\n" for name in curves for p in curves[name]
    )
    flags = ("--objective", objective, "--device", device, "-o", "-")
    lines = starling("fit", "-", *flags, input=table).stdout.splitlines()
    fits = {row["object_id"]: row["villar_fit"] for row in map(json.loads, lines)}
    excesses = []
    for want in CURVES:
        name = want["object_id"]
        assert_holds(want["fit"]["points"], fits[name], (name,))
        assert_describes_the_points(fits[name], curves[name], objective)
        excesses.append(fits[name]["cost"] - want["fit"]["lowest_cost"][objective])
    assert_minima_are_found(excesses)
