"""Runs a classifier's ONNX graph with NumPy in float64, apart from ONNX Runtime and the kernels."""

import math

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx.numpy_helper import to_array


def windows(x, shape, strides):
    return sliding_window_view(x, shape, axis=(2, 3))[:, :, :: strides[0], :: strides[1]]


def convolve(x, weights, bias=0, *, group=1, pads=(0, 0, 0, 0), strides=(1, 1), **_):
    padded = np.pad(x, [(0, 0), (0, 0), pads[0::2], pads[1::2]])
    patches = windows(padded, weights.shape[2:], strides)
    formula = "nchwij,ocij->nohw" if group == 1 else "nchwij,cxij->nchw"
    return np.einsum(formula, patches, weights, optimize=True) + np.reshape(bias, (-1, 1, 1))


def normalise(x, scale, bias, mean, variance, epsilon, **_):
    return (x - mean) / np.sqrt(variance + epsilon) * scale + bias


OPERATORS = {
    "Add": np.add,
    "BatchNormalization": normalise,
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Constant": lambda value: to_array(value),
    "Conv": convolve,
    "Div": np.divide,
    "Erf": np.vectorize(math.erf),
    "Flatten": lambda x, **_: x.reshape(len(x), -1),
    "Gemm": lambda x, weights, bias, transB=0, **_: x @ (weights.T if transB else weights) + bias,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdims=True),
    "LayerNormalization": lambda x, scale, bias, epsilon, **_: normalise(
        x, scale, bias, x.mean(-1, keepdims=True), x.var(-1, keepdims=True), epsilon
    ),
    "MatMul": np.matmul,
    "MaxPool": lambda x, kernel_shape, strides, **_: windows(x, kernel_shape, strides).max((4, 5)),
    "Mul": np.multiply,
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": lambda x, shape: x.reshape(shape),
    "Sigmoid": lambda x: 0.5 + 0.5 * np.tanh(x / 2),
    "Squeeze": lambda x, axes: x.squeeze(tuple(axes)),
    "Transpose": lambda x, perm: x.transpose(perm),
}


class Network:
    def __init__(self, path):
        self.graph = onnx.load(path).graph
        self.weights = {tensor.name: to_array(tensor) for tensor in self.graph.initializer}

    def score(self, image, features):
        values = dict(self.weights)
        for given in self.graph.input:
            shape = tuple(size.dim_value for size in given.type.tensor_type.shape.dim[1:])
            fitting = (x for x in (features, image, image.transpose(1, 2, 0)) if x.shape == shape)
            values[given.name] = next(fitting)[np.newaxis].astype(float)
        for node in self.graph.node:
            options = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            inputs = (values[name] for name in node.input)
            values[node.output[0]] = OPERATORS[node.op_type](*inputs, **options)
        output = self.graph.output[0].name
        return (
            OPERATORS["Sigmoid"](values[output]) if output == "logits" else values[output]
        ).item()
