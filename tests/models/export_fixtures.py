"""Writes exports/: narrow networks with random weights, as PyTorch's two exporters spell them.

Run it where torch, timm, onnx and onnxscript are installed; the tests need only onnx.
The committed files come from torch 2.10.0, timm 1.0.27 and onnxscript 0.5.6. A file's name
begins with the architecture that it must match, or with "other" if it must match none.
"""

import io
from pathlib import Path

import onnx
import torch
from timm.models.convnext import ConvNeXt
from torch import nn


def acai():
    def separable(inputs, outputs):
        depthwise = nn.Conv2d(inputs, inputs, 3, groups=inputs, bias=False)
        return depthwise, nn.Conv2d(inputs, outputs, 1), nn.ReLU()

    return nn.Sequential(
        *separable(3, 5), *separable(5, 6), nn.MaxPool2d(2), nn.Dropout(),
        *separable(6, 7), *separable(7, 12), nn.MaxPool2d(2),
        nn.AdaptiveAvgPool2d(1), nn.Flatten(),
    )  # fmt: skip


class View(nn.Module):
    def forward(self, x):
        return x.reshape(x.size(0), -1)


def btsbot1(flatten=nn.Flatten):
    def conv(inputs, outputs, padding):
        return nn.Conv2d(inputs, outputs, 5, padding=padding), nn.BatchNorm2d(outputs), nn.ReLU()

    return nn.Sequential(
        *conv(3, 4, 2), *conv(4, 3, "same"), nn.MaxPool2d(2),
        *conv(3, 4, 2), *conv(4, 3, 2), nn.MaxPool2d(4), flatten(),
    )  # fmt: skip


class SpelledNorm(nn.LayerNorm):
    """Over the channels of a channels-first tensor, with no transposes."""

    def forward(self, x):
        mean = x.mean(1, keepdim=True)
        variance = (x - mean).pow(2).mean(1, keepdim=True)
        x = (x - mean) / torch.sqrt(variance + self.eps)
        return self.weight[:, None, None] * x + self.bias[:, None, None]


def convnext(**options):
    # Two stages are as wide as they are high, so that a confusion of axes would go through.
    return ConvNeXt(num_classes=0, depths=(1, 1, 2, 1), dims=(6, 7, 3, 8), **options)


class Fusion(nn.Module):
    def __init__(self, trunk, activation, features_first, sigmoid, channels_last):
        super().__init__()
        self.trunk = trunk.eval()
        width = trunk(torch.zeros(1, 3, 63, 63)).shape[1]
        self.features = nn.Sequential(
            nn.BatchNorm1d(25), nn.Linear(25, 9), activation(), nn.Dropout(), nn.Linear(9, 4)
        )
        self.joint = nn.Sequential(
            nn.Linear(width + 4, 10), activation(), nn.Linear(10, 8), activation(), nn.Linear(8, 1)
        )
        self.features_first = features_first
        self.sigmoid = sigmoid
        self.channels_last = channels_last

    def forward(self, image, metadata):
        image = image.permute(0, 3, 1, 2) if self.channels_last else image
        parts = [self.trunk(image), self.features(metadata)]
        logit = self.joint(torch.cat(parts[::-1] if self.features_first else parts, 1))
        return logit.sigmoid() if self.sigmoid else logit


@torch.no_grad()
def randomise(model):
    """Every weight matters, and normalised stamps and raw features leave the score unsaturated."""
    for name, weight in model.named_parameters():
        if weight.ndim > 1:
            weight.normal_(0, 1.3 * weight[0].numel() ** -0.5)
        else:
            weight.uniform_(*((-0.1, 0.3) if name.endswith("bias") else (0.5, 1.5)))
    next(m for m in model.modules() if isinstance(m, nn.Conv2d)).weight.mul_(40)
    model.features[0].running_mean.uniform_(-100, 100)
    model.features[0].running_var.uniform_(300**2, 600**2)


def shrink(graph, names):
    """Drops stack traces and shape hints, and numbers the tensors; operators stay as they are."""

    def short(name):
        return names.setdefault(name, f"{len(names):x}")

    graph.ClearField("value_info")
    tensors = [*graph.initializer, *graph.input, *graph.output]
    for part in [graph, *graph.node, *tensors]:
        part.ClearField("doc_string")
        part.ClearField("metadata_props")
    for tensor in tensors:
        tensor.name = short(tensor.name)
    for node in graph.node:
        node.ClearField("name")
        node.input[:], node.output[:] = list(map(short, node.input)), list(map(short, node.output))
        for attribute in node.attribute:
            if attribute.HasField("g"):
                shrink(attribute.g, names)


def export(
    name,
    trunk,
    opset,
    *,
    activation=nn.ReLU,
    features_first=False,
    sigmoid=False,
    channels_last=False,
    fixed_batch=False,
    **options,
):
    torch.manual_seed(0)
    model = Fusion(trunk, activation, features_first, sigmoid, channels_last).eval()
    randomise(model)
    alerts = 1 if fixed_batch else 2
    image = torch.rand(alerts, *((63, 63, 3) if channels_last else (3, 63, 63)))
    inputs, ports = (image, torch.rand(alerts, 25)), ["image", "metadata"]
    options |= {"input_names": ports, "output_names": ["out"], "opset_version": opset}
    if "dynamo" in name:
        shapes = None if fixed_batch else [{0: torch.export.Dim("batch")}] * 2
        program = torch.onnx.export(model, inputs, dynamic_shapes=shapes, verbose=False, **options)
        exported = program.model_proto
    else:
        axes = None if fixed_batch else {port: {0: "batch"} for port in [*ports, "out"]}
        file = io.BytesIO()
        torch.onnx.export(model, inputs, file, dynamo=False, dynamic_axes=axes, **options)
        exported = onnx.load_from_string(file.getvalue())

    shrink(exported.graph, {name: name for name in ["", "out", *ports]})
    onnx.helper.set_model_props(exported, {"starling.weights": "untrained"})
    onnx.save(exported, Path(__file__).parent / "exports" / f"{name}_{opset}.onnx")


def main():
    gelu = {"activation": nn.GELU}
    keras_like = {"features_first": True, "sigmoid": True, "channels_last": True}
    export("acai_script", acai(), 13, **keras_like)
    export("acai_dynamo", acai(), 18, features_first=True, sigmoid=True)
    export("btsbot1_script", btsbot1(View), 15, sigmoid=True, keep_initializers_as_inputs=True)
    export("btsbot1_script_fixed", btsbot1(View), 11, fixed_batch=True, **gelu)
    export("btsbot1_dynamo", btsbot1(), 20, features_first=True)
    export("convnext_script_conv", convnext(conv_mlp=True), 13)
    export("convnext_script_conv", convnext(conv_mlp=True), 18, **gelu)
    export("convnext_script_linear", convnext(), 14, do_constant_folding=False)
    export("convnext_script_linear", convnext(ls_init_value=None), 20, **gelu, **keras_like)
    export("convnext_script_spelled", convnext(conv_mlp=True, norm_layer=SpelledNorm), 17)
    export("convnext_dynamo_conv", convnext(conv_mlp=True), 18, **gelu)
    export("convnext_dynamo_linear", convnext(), 20, features_first=True)
    export("convnext_dynamo_raw", convnext(conv_mlp=True), 18, optimize=False)
    export("convnext_dynamo_linear", convnext(), 23, **gelu, **keras_like)
    # A pool of a permuted tensor makes the dynamo exporter write a Loop that computes indices.
    export("other_dynamo_loop", acai(), 18, **keras_like)
    export("other_script_tanh_gelu", convnext(act_layer="gelu_tanh"), 20)
    export("other_script_response_norm", convnext(use_grn=True, ls_init_value=None), 18)


if __name__ == "__main__":
    main()
