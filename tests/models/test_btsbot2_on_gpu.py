"""BTSbot v2's exported graph on our kernels and on ONNX Runtime, over the real alerts."""

import math
import subprocess
import sys

LOGIT_LIMIT = 0.03


def logit(score):
    return math.log(score / (1 - score))


def test_real_alerts_are_within_the_logit_limit(gpu, starling, enrich, shared, tmp_path):
    for model in (shared / "models").glob("acai_*.onnx"):
        (tmp_path / model.name).symlink_to(model)
    maker = shared / "tools/make_btsbot_v2.py"
    subprocess.run([sys.executable, maker, tmp_path / "btsbot-v2.0.0.onnx"], check=True)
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
