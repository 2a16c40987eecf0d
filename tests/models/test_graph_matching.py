"""A graph is matched only if our form of it gives ONNX Runtime's scores."""

import random
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from locations import BUILD
from onnx import external_data_helper, helper, numpy_helper

EXPORTS = Path(__file__).parent / "exports"
ARCHITECTURES = {"acai": "ACAI", "btsbot1": "BTSbot v1", "convnext": "BTSbot v2 (ConvNeXt)"}
MATCHED = sorted(path for path in EXPORTS.iterdir() if not path.name.startswith("other"))
TOLERANCE = 1e-5


@pytest.fixture
def check(tmp_path):
    """Gives check_model's words for each model or file."""

    def run(*models):
        paths = [m if isinstance(m, Path) else tmp_path / f"{i}.onnx" for i, m in enumerate(models)]
        for model, path in zip(models, paths, strict=True):
            if model is not path:
                path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        done = subprocess.run(
            [BUILD / "tests/check_model", *paths], capture_output=True, text=True, check=True
        )
        return [line.split("\t") for line in done.stdout.splitlines()]

    return run


def assert_matched(words, architecture):
    assert words[:2] == ["matched", ARCHITECTURES[architecture]]
    assert float(words[2]) <= TOLERANCE
    assert 0.02 < float(words[3]) < 0.98, "a saturated score shows nothing"


def load(name):
    return onnx.load(EXPORTS / f"{name}.onnx")


def first(model, op_type, skip=0):
    return [node for node in model.graph.node if node.op_type == op_type][skip]


def set_attribute(node, name, value):
    kept = [attribute for attribute in node.attribute if attribute.name != name]
    node.ClearField("attribute")
    node.attribute.extend([*kept, helper.make_attribute(name, value)])


def insert_after(model, node, op_type, *more_inputs, **attributes):
    output, node.output[0] = node.output[0], f"before_{op_type}_{node.output[0]}"
    added = helper.make_node(op_type, [node.output[0], *more_inputs], [output], **attributes)
    model.graph.node.insert(list(model.graph.node).index(node) + 1, added)


def test_pytorch_exports(check):
    for path, words in zip(MATCHED, check(*MATCHED), strict=True):
        assert_matched(words, path.name.split("_")[0])


def test_other_networks_say_why(check):
    reasons = {
        "other_script_tanh_gelu_20": "(Gelu): it is not the exact form",
        "other_script_response_norm_18": "(ReduceL2)",
        "other_dynamo_loop_18": "(SequenceEmpty)",
    }
    found = check(*(EXPORTS / f"{name}.onnx" for name in reasons))
    for words, reason in zip(found, reasons.values(), strict=True):
        assert words[0] == "unmatched" and reason in words[1]


def test_generated_files(check, starling, generated_models, tmp_path):
    starling("models", "generate", tmp_path / "v2", "--btsbot", "v2")
    files = [*sorted(generated_models.iterdir()), tmp_path / "v2/btsbot-v2.0.0.onnx"]
    for words, name in zip(check(*files), ["acai"] * 5 + ["btsbot1", "convnext"], strict=True):
        assert_matched(words, name)
    for file in files:
        onnx.checker.check_model(file, full_check=True)


@pytest.mark.parametrize(
    ("export", "op_type", "attribute", "value", "reason"),
    [
        ("acai_script_13", "Transpose", "perm", [0, 3, 2, 1], "is not [alert][channel][row]"),
        ("acai_script_13", "Conv", "pads", [1, 1, 1, 1], "padding 1, depthwise in place of"),
        ("acai_script_13", "Conv", "pads", [0, 0, 1, 1], "not the same in both directions"),
        ("acai_script_13", "Conv", "dilations", [2, 2], "dilated"),
        ("acai_script_13", "Conv", "auto_pad", "SAME_UPPER", "padding 1, depthwise in place of"),
        ("acai_script_13", "Conv", "group", 3.0, "attribute 'group' is not covered"),
        ("acai_script_13", "MaxPool", "ceil_mode", 1, "partial windows"),
        ("acai_script_13", "MaxPool", "strides", [1, 1], "a max pool has kernel 2, stride 1"),
        ("acai_script_13", "Gemm", "alpha", 2.0, "scales or transposes"),
        ("acai_script_13", "Relu", "alpha", 0.1, "attribute 'alpha' is not covered"),
        ("acai_script_13", "BatchNormalization", "training_mode", 1, "training"),
        ("convnext_script_conv_18", "LayerNormalization", "axis", 2, "over its channels"),
        ("convnext_script_conv_18", "LayerNormalization", "epsilon", -1.0, "epsilon"),
        ("convnext_script_conv_13", "ReduceMean", "axes", [2], "all pixels or all channels"),
    ],
)
def test_changed_attribute(check, export, op_type, attribute, value, reason):
    model = load(export)
    set_attribute(first(model, op_type), attribute, value)
    [words] = check(model)
    assert words[0] == "unmatched" and reason in words[1]


def test_foreign_operators_and_versions(check):
    models = [load("acai_script_13") for _ in range(3)]
    first(models[0], "Relu").domain = "com.example"
    models[1].opset_import[0].version = 99
    first(models[2], "Relu").op_type = "\x1b[2J"
    assert [words[1] for words in check(*models)] == [
        "node 3 (Relu): this operator is in none of starling's architectures",
        "opset 99 is outside 11 to 25",
        "node 3 (?[2J): this operator is in none of starling's architectures",
    ]


def test_the_highest_of_two_opsets_binds(check):
    model = load("acai_script_13")
    model.opset_import.insert(0, helper.make_opsetid("ai.onnx", 99))
    assert check(model) == [["unmatched", "opset 99 is outside 11 to 25"]]


def test_weights_that_are_also_inputs(check):
    dense, sparse = load("acai_script_13"), load("acai_script_13")
    for graph in (dense.graph, sparse.graph):
        for weight in graph.initializer:
            port = helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims)
            graph.input.append(port)
    weight = sparse.graph.initializer.pop()
    values = numpy_helper.to_array(weight).ravel()
    listed = [numpy_helper.from_array(v, weight.name) for v in (values, np.arange(values.size))]
    sparse.graph.sparse_initializer.append(helper.make_sparse_tensor(*listed, weight.dims))
    found = check(dense, sparse)
    assert_matched(found[0], "acai")
    assert found[1][0] == "unmatched", "left to ONNX Runtime, not refused"


def test_a_constant_in_another_file_is_refused(check):
    """ONNX Runtime gets the model as bytes, and would not look beside it for that file."""
    model = load("convnext_script_conv_13")
    external_data_helper.set_external_data(first(model, "Constant").attribute[0].t, "weights")
    [words] = check(model)
    assert words[0] == "refused" and "in another file" in words[1]


def test_other_spellings(check):
    """Forms that graph optimisers and other exporters write."""
    models = [load("convnext_script_linear_20") for _ in range(3)]

    def constant(model, name, values):
        model.graph.initializer.append(numpy_helper.from_array(np.array(values), name))
        return name

    # A linear layer over a matrix of pixels.
    model, norm = models[0], first(models[0], "LayerNormalization", 1)
    insert_after(
        model, first(model, "MatMul"), "Reshape", constant(model, "outer", [-1, 15, 15, 24])
    )
    insert_after(model, norm, "Reshape", constant(model, "inner", [-1, 6]))
    # One number for each alert, without a second axis.
    model = models[1]
    insert_after(model, first(model, "Sigmoid"), "Gather", constant(model, "outer", 0), axis=1)
    del model.graph.output[0].type.tensor_type.shape.dim[1]
    # Weights as lists of numbers.
    for tensor in models[2].graph.initializer:
        tensor.float_data.extend(numpy_helper.to_array(tensor).ravel())
        tensor.ClearField("raw_data")
    for words in check(*models):
        assert_matched(words, "convnext")


def mutate(model, rng):
    """One small change, which may or may not alter what the graph computes."""
    graph = model.graph
    at = rng.randrange(len(graph.node))
    node = graph.node[at]
    change = rng.choice(["rewire", "swap", "bypass", "retype", "insert", "number", "reshape"])
    if change == "rewire" and node.input and at:
        source = graph.node[rng.randrange(max(0, at - 8), at)].output[0]
        node.input[rng.randrange(len(node.input))] = source
    elif change == "swap" and len(node.input) == 2:
        node.input.reverse()
    elif change == "bypass" and node.input:
        node.CopyFrom(helper.make_node("Identity", node.input[:1], node.output[:1]))
    elif change == "retype" and node.input and not node.attribute:
        unary, binary = ["Relu", "Sigmoid", "Erf", "Sqrt"], ["Add", "Sub", "Mul", "Div"]
        node.op_type = rng.choice(unary if len(node.input) == 1 else binary)
    elif change == "insert" and node.input:
        values = np.linspace(0.7, 1.2, rng.choice([1, 1, 3, 7]), dtype=np.float32)
        shape = [-1, *[1] * rng.randrange(3)]
        graph.initializer.append(numpy_helper.from_array(values.reshape(shape), "inserted"))
        insert_after(model, node, rng.choice(["Add", "Sub", "Mul", "Div"]), "inserted")
    elif change == "number" and node.attribute:
        attribute = rng.choice(node.attribute)
        if attribute.ints:
            rng.shuffle(attribute.ints)
            attribute.ints[0] += rng.choice([0, 1])
        elif attribute.HasField("t"):
            attribute.t.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(attribute.t) * 2))
        elif attribute.HasField("f"):
            attribute.f += 0.5
        elif attribute.HasField("i"):
            attribute.i += rng.choice([-1, 1])
    elif change == "reshape":
        rng.shuffle(rng.choice(graph.initializer).dims)
    return f"{change} at node {at}"


@pytest.mark.parametrize("path", MATCHED, ids=lambda path: path.stem)
def test_mutants_are_refused_or_still_right(check, path):
    rng, original = random.Random(path.name), onnx.load(path)
    changes, mutants = [], []
    while len(mutants) < 24:
        mutant = onnx.load(path)
        change = mutate(mutant, rng)
        if mutant != original:
            changes.append(change)
            mutants.append(mutant)
    found = check(*mutants)
    for change, words in zip(changes, found, strict=True):
        assert words[0] == "unmatched" or float(words[2]) <= TOLERANCE, f"{change}: {words}"
    assert any(words[0] == "unmatched" for words in found)


def nested(levels):
    """A model whose graph holds a graph, and so on, written by hand: protobuf would refuse."""

    def field(number, body):
        size, head = len(body), [number << 3 | 2]
        while size > 127:
            head.append(size & 127 | 128)
            size >>= 7
        return bytes([*head, size]) + body

    graph = b""
    for _ in range(levels):
        graph = field(1, field(5, field(6, graph)))
    return b"\x08\x08" + field(7, graph)


def test_limits(check):
    many = load("acai_script_13")
    many.graph.node.extend([onnx.NodeProto()] * 65536)
    swollen = load("acai_script_13").SerializeToString() + b"\x72\x00" * 2_000_000
    deep, large, greedy = check(nested(10_000), many, swollen)
    assert deep[0] == "refused" and "nested beyond the limit" in deep[1]
    assert large[0] == "refused" and "limit of 65536 operators" in large[1]
    assert greedy[0] == "refused" and "limit is 4 times the file's size" in greedy[1]
