"""The three classifier architectures in PyTorch: float16, channels-last, random weights."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

FEATURES = 25
ACAI_MODELS = 5

Layer = Callable[[Tensor], Tensor]
Network = Callable[[Tensor, Tensor], Tensor]  # images and features to scores


def random(*shape: int, scale: float = 1.0) -> Tensor:
    values = torch.randn(shape, dtype=torch.float16) * scale
    return values.contiguous(memory_format=torch.channels_last) if len(shape) == 4 else values


def chain(*layers: Layer) -> Layer:
    def run(x: Tensor) -> Tensor:
        for layer in layers:
            x = layer(x)
        return x

    return run


def conv(inputs: int, outputs: int, side: int, *, bias: bool = True, **form: int) -> Layer:
    fan_in = inputs // form.get("groups", 1)
    weight = random(outputs, fan_in, side, side, scale=(fan_in * side * side) ** -0.5)
    offset = random(outputs, scale=0.1) if bias else None
    return lambda x: functional.conv2d(x, weight, offset, **form)


def dense(inputs: int, outputs: int) -> Layer:
    weight, bias = random(outputs, inputs, scale=inputs**-0.5), random(outputs, scale=0.1)
    return lambda x: functional.linear(x, weight, bias)


def mlp(*widths: int) -> Layer:
    """With a ReLU between layers, and none after the last."""
    layers = [layer for pair in pairwise(widths) for layer in (dense(*pair), torch.relu)]
    return chain(*layers[:-1])


def rescale() -> Layer:
    scale, shift = random(FEATURES), random(FEATURES)
    return lambda x: x * scale + shift


def pool(side: int) -> Layer:
    return lambda x: functional.max_pool2d(x, side)


def layer_norm(channels: int) -> Layer:
    scale, shift = 1 + random(channels, scale=0.1), random(channels, scale=0.1)
    return lambda x: functional.layer_norm(x, (channels,), scale, shift, 1e-6)


def per_pixel(layer: Layer) -> Layer:
    return lambda x: layer(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def classifier(trunk: Layer, branch: Layer, joint: Layer) -> Network:
    return lambda images, features: joint(torch.cat((trunk(images), branch(features)), 1)).sigmoid()


def acai_trunk(models: int) -> Layer:
    """Several models side by side are grouped convolutions."""
    layers: list[Layer] = [lambda x: torch.cat([x] * models, 1)] if models > 1 else []
    for index, (inputs, outputs) in enumerate(pairwise((3, 16, 16, 32, 32))):
        depthwise = conv(inputs * models, inputs * models, 3, bias=False, groups=inputs * models)
        layers += [depthwise, conv(inputs * models, outputs * models, 1, groups=models), torch.relu]
        if index % 2:
            layers.append(pool(2))
    return chain(*layers, lambda x: x.mean((2, 3)))


def acai_head(trunk: Layer) -> Network:
    return classifier(trunk, chain(mlp(FEATURES, 64, 32), torch.relu), mlp(64, 16, 1))


def acai_separate() -> Network:
    models = [acai_head(acai_trunk(1)) for _ in range(ACAI_MODELS)]
    return lambda images, features: torch.cat([model(images, features) for model in models], 1)


def acai_grouped() -> Network:
    trunk = acai_trunk(ACAI_MODELS)
    heads = [acai_head(chain()) for _ in range(ACAI_MODELS)]

    def run(images: Tensor, features: Tensor) -> Tensor:
        parts = trunk(images).chunk(ACAI_MODELS, 1)
        return torch.cat([head(parts[i], features) for i, head in enumerate(heads)], 1)

    return run


def btsbot1() -> Network:
    layers: list[Layer] = []
    for inputs, width, window in ((3, 32, 2), (32, 64, 4)):
        layers += [conv(inputs, width, 5, padding=2), torch.relu]
        layers += [conv(width, width, 5, padding=2), torch.relu, pool(window)]
    trunk = chain(*layers, lambda x: x.permute(0, 2, 3, 1).flatten(1))
    branch = chain(rescale(), mlp(FEATURES, 128, 128), torch.relu)
    return classifier(trunk, branch, mlp(7 * 7 * 64 + 128, 8, 1))


def convnext_block(width: int) -> Layer:
    gamma = random(width, scale=0.3)
    pointwise = chain(
        layer_norm(width), dense(width, 4 * width), functional.gelu, dense(4 * width, width)
    )
    update = chain(conv(width, width, 7, padding=3, groups=width), per_pixel(pointwise))
    return lambda x: x + gamma[:, None, None] * update(x)


def convnext() -> Network:
    layers = [conv(3, 64, 4, stride=4), per_pixel(layer_norm(64))]
    for width, depth in ((64, 2), (128, 2), (256, 6), (512, 2)):
        if width > 64:
            layers += [per_pixel(layer_norm(width // 2)), conv(width // 2, width, 2, stride=2)]
        layers += [convnext_block(width) for _ in range(depth)]
    trunk = chain(*layers, lambda x: x.mean((2, 3)), layer_norm(512))
    return classifier(trunk, chain(rescale(), mlp(FEATURES, 128, 8)), mlp(520, 512, 16, 1))


# Each architecture's forms, under the names that bench/classifiers prints.
FORMS: dict[str, list[Callable[[], Network]]] = {
    "acai": [acai_separate, acai_grouped],
    "btsbot1": [btsbot1],
    "convnext": [convnext],
}
