"""BTSbot v2's exported graph on our kernels and on ONNX Runtime, over the real alerts."""

import math
import subprocess
import sys

import onnx
from onnx import numpy_helper

LOGIT_LIMIT = 0.03
# Some real alerts saturate a float32 score, which would hide their logit. Dividing the last layer
# by a power of two keeps it in sight and changes no rounding before the sigmoid.
SHRINK = 64


def write_model(shared, path):
    subprocess.run([sys.executable, shared / "tools/make_btsbot_v2.py", path], check=True)
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if tensor.name in model.graph.node[-1].input:
            tensor.raw_data = (numpy_helper.to_array(tensor) / SHRINK).tobytes()
    onnx.save(model, path)


def logit(score):
    return SHRINK * math.log(score / (1 - score))


def test_real_alerts_are_within_the_logit_limit(gpu, starling, enrich, shared, tmp_path):
    for model in (shared / "models").glob("acai_*.onnx"):
        (tmp_path / model.name).symlink_to(model)
    write_model(shared, tmp_path / "btsbot-v2.0.0.onnx")
    listing = starling("models", "list", "--models", tmp_path).stdout
    assert "ONNX Runtime" not in listing

    def scores(device):
        rows = enrich(shared / "alerts/ztf", "--models", tmp_path, "--no-fit", device=device)
        found = {row["candid"]: (row["classifications"] or {}).get("btsbot") for row in rows}
        return {candid: score for candid, score in found.items() if score is not None}

    ours, theirs = scores("cuda"), scores("cpu")
    assert ours.keys() == theirs.keys()
    assert len(ours) >= 160
    errors = [abs(logit(ours[candid]) - logit(theirs[candid])) for candid in ours]
    print(f"largest error in logit: {max(errors):.1e} on {len(errors)} alerts")
    assert all(0 <= error <= LOGIT_LIMIT for error in errors)
