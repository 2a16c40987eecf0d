"""Choosing, listing and refusing model files, and networks of the user's own."""

import hashlib
import os
import re
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

ACAI_H = "acai_h.d1_dnn_20201130.onnx"
V1, V2 = "btsbot-v1.0.1.onnx", "btsbot-v2.0.0.onnx"


@pytest.fixture
def folder(generated_models, tmp_path):
    return shutil.copytree(generated_models, tmp_path / "my models")


@pytest.fixture
def listing(starling):
    """Gives {model: {line's label: the rest}}."""

    def run(*arguments, **options):
        text = starling("models", "list", "--device", "cpu", *arguments, **options).stdout
        blocks = [block.splitlines() for block in text.strip().split("\n\n")]
        return {name: dict(line.split(None, 1) for line in lines) for name, *lines in blocks}

    return run


def own_network(path, *, features="features", last="Sigmoid", width=1, alerts="N"):
    """Scores 0.01 times its fifth ACAI or sixth BTSbot feature, the magnitude."""
    weight = np.zeros((25, width), np.float32)
    weight[4 if features == "features" else 5] = 0.01
    nodes = [
        helper.make_node("MatMul", [features, "weight"], ["product"]),
        helper.make_node(last, ["product"], ["out"]),
    ]
    inputs = [
        helper.make_tensor_value_info("image", TensorProto.FLOAT, [alerts, 63, 63, 3]),
        helper.make_tensor_value_info(features, TensorProto.FLOAT, [alerts, 25]),
    ]
    output = helper.make_tensor_value_info("out", TensorProto.FLOAT, [alerts, width])
    weights = [numpy_helper.from_array(weight, "weight")]
    graph = helper.make_graph(nodes, "own", inputs, [output], weights)
    opsets = [helper.make_opsetid("", 15)]
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), path)
    return path


def test_list(listing, folder):
    models = listing("--models", folder)
    assert list(models) == ["acai_h", "acai_n", "acai_v", "acai_o", "acai_b", "btsbot"]
    digest = hashlib.sha256((folder / ACAI_H).read_bytes()).hexdigest()
    assert models["acai_h"]["sha256"] == f"{digest} (untrained: its scores mean nothing)"
    assert models["btsbot"]["architecture"] == "BTSbot v1"
    assert models["btsbot"]["backend"] == "ONNX Runtime on the CPU (--device cpu)"
    assert len({model["sha256"] for model in models.values()}) == 6


def test_list_for_a_gpu(starling, folder, tmp_path):
    own = own_network(tmp_path / "own.onnx")
    text = starling("models", "list", "--models", folder, "--device=cuda", f"--model=own={own}")
    if "built without CUDA" in text.stdout:
        pytest.skip("needs a build with CUDA")
    assert text.stdout.count("starling's CUDA kernels") == 6
    assert text.stdout.count("ONNX Runtime on the CPU") == 1
    assert re.search(r"Together they take [\d.]+ MiB", text.stdout)


def test_released_files_are_recognised(listing, shared):
    models = listing("--models", shared / "models")
    assert all("as released" in models[f"acai_{kind}"]["sha256"] for kind in "hnvob")


def test_folder_by_flag_then_variable_then_cache(listing, folder, tmp_path):
    cache = shutil.copytree(folder, tmp_path / "home/.cache/starling/models")
    env = {**os.environ, "HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": ""}
    assert listing(env=env)["btsbot"]["file"] == str(cache / V1)
    env["STARLING_MODELS"] = str(folder)
    assert listing(env=env)["btsbot"]["file"] == str(folder / V1)
    assert listing("--models", cache, env=env)["btsbot"]["file"] == str(cache / V1)


def test_newest_btsbot_is_the_default(starling, listing, folder):
    failed = starling("models", "list", "--models", folder, "--btsbot", "v2", code=1)
    assert f"holds no {V2}" in failed.stderr
    starling("models", "generate", folder, "--btsbot", "v2")
    assert listing("--models", folder)["btsbot"]["gives"].startswith("a logit")
    assert listing("--models", folder, "--btsbot", "v1")["btsbot"]["gives"] == "a probability"


def test_channels_first_files_give_the_same_scores(enrich, shared, tmp_path):
    folder = shutil.copytree(shared / "model-checks/nchw", tmp_path / "nchw")
    folder.chmod(0o755)
    shutil.copy(shared / "models" / V1, folder)
    alerts = shared / "alerts/ztf/boom"
    first, last = (enrich(alerts, "--no-fit", "--models", f) for f in (folder, shared / "models"))
    assert first == last and any(0.01 < row["classifications"]["acai_n"] < 1 for row in first)


def test_missing_models_point_to_fetch(starling, folder):
    assert "starling models fetch" in starling("models", "list", code=1).stderr
    assert "not a folder" in starling("models", "list", "--models", folder / V1, code=1).stderr
    (folder / ACAI_H).unlink()
    message = starling("models", "list", "--models", folder, code=1).stderr
    assert ACAI_H in message and "starling models fetch" in message


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: whole[: len(whole) // 2], "truncated"),
        (lambda whole: whole[:2], "truncated"),
        (lambda whole: b"", "empty"),
        (lambda whole: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS"),
        (lambda whole: b"<!DOCTYPE html>\n<title>Sign in</title>", "not an ONNX file"),
    ],
)
def test_damaged_file(starling, folder, damage, cause):
    (folder / V1).write_bytes(damage((folder / V1).read_bytes()))
    message = starling("models", "list", "--models", folder, code=1).stderr
    assert V1 in message and cause in message.split(V1)[1]


def test_acai_under_btsbots_name(starling, folder):
    shutil.copy(folder / ACAI_H, folder / V1)
    assert "cannot be btsbot" in starling("models", "list", "--models", folder, code=1).stderr


def test_weights_in_another_file(starling, folder):
    onnx.save(onnx.load(folder / V1), folder / V1, save_as_external_data=True, location="weights")
    assert "external_data=False" in starling("models", "list", "--models", folder, code=1).stderr


def test_generate_spares_other_files(starling, tmp_path):
    before = own_network(tmp_path / ACAI_H).read_bytes()
    assert "exists" in starling("models", "generate", tmp_path, code=2).stderr
    assert (tmp_path / ACAI_H).read_bytes() == before


def test_generate_is_repeatable(starling, generated_models, folder):
    starling("models", "generate", folder)
    for file in generated_models.iterdir():
        assert file.read_bytes() == (folder / file.name).read_bytes()


@pytest.fixture(scope="module")
def few_alerts(starling, tmp_path_factory):
    path = tmp_path_factory.mktemp("few") / "few.tar"
    starling("simulate", "--alerts", 4, "-o", path)
    return path


def test_own_networks(enrich, few_alerts, generated_models, tmp_path):
    networks = {
        "like_acai": {},
        "like_btsbot": {"features": "metadata", "alerts": 1},
        "logit": {"last": "Identity"},
        "plain": {"last": "Abs"},
        "over_one": {"last": "Exp"},
    }
    flags = [f"--model={n}={own_network(tmp_path / n, **form)}" for n, form in networks.items()]
    rows = enrich(few_alerts, "--no-fit", "--models", generated_models, *flags)
    scored = [row for row in rows if row["classifications"]["btsbot"] is not None]
    assert scored
    for row in scored:
        scores, product = row["classifications"], 0.01 * row["mag"]
        for name in ("like_acai", "like_btsbot", "logit"):
            assert scores[name] == pytest.approx(1 / (1 + np.exp(-product)), abs=1e-6)
        assert scores["plain"] == pytest.approx(product, abs=1e-6)
        assert scores["over_one"] is None and any("over_one" in why for why in row["reasons"])


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"features": "x"}, "'features' for ACAI's features or 'metadata'"),
        ({"alerts": 8}, "cannot feed the input 'image'"),
        ({"width": 2}, "one float32 number for each alert"),
        ({"last": "NoSuchOperator"}, "NoSuchOperator"),
    ],
)
def test_unusable_own_network(starling, few_alerts, generated_models, tmp_path, form, cause):
    own = own_network(tmp_path / "own.onnx", **form)
    arguments = ["--models", generated_models, "--model", f"own={own}", "-o", "-"]
    done = starling("enrich", few_alerts, "--device", "cpu", *arguments, code=1)
    assert cause in done.stderr and not done.stdout


@pytest.mark.parametrize("name", ["", "1st", "a b", 'a"b', "candid", "ACAI_H", "x" * 64, "twice"])
def test_unusable_name(starling, folder, name):
    flags = [f"--model=twice={folder / V1}", f"--model={name}={folder / V1}"]
    assert "name" in starling("models", "list", "--models", folder, *flags, code=2).stderr


def test_too_many_networks(starling, folder):
    flags = [f"--model=own{i}={folder / ACAI_H}" for i in range(11)]
    starling("models", "list", "--models", folder, *flags[:10])
    assert "limit of 10" in starling("models", "list", "--models", folder, *flags, code=2).stderr


@pytest.mark.parametrize(
    ("library", "cause"),
    [("./absent.so", "cannot load ONNX Runtime"), ("libm.so.6", "is not ONNX Runtime")],
)
def test_without_onnx_runtime(starling, few_alerts, generated_models, library, cause):
    arguments = ["--models", generated_models, "--device", "cpu", "-o", "-"]
    env = {**os.environ, "STARLING_ONNXRUNTIME": library}
    assert cause in starling("enrich", few_alerts, *arguments, env=env, code=1).stderr
