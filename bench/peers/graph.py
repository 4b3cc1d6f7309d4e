"""A program, recorded in three forms at once: as Tenloom's text, as ONNX, and as its values by NumPy in f64."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Tensor:
    name: str
    values: Values

    @property
    def shape(self) -> list[int]:
        return list(self.values.shape)

    def __str__(self) -> str:
        return self.name

    def declaration(self) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(self.name, onnx.TensorProto.FLOAT, self.shape)

    def windows(self, side: int, stride: int, padding: int, fill: float) -> Values:
        padded = np.pad(self.values, [(0, 0)] * 2 + [(padding, padding)] * 2, constant_values=fill)
        return sliding_window_view(padded, (side, side), (2, 3))[:, :, ::stride, ::stride]


class Graph:
    """Inputs and weights are seeded, and are saved in `folder` as they are made."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.random = np.random.default_rng(0)
        self.inputs: list[Tensor] = []
        self.statements: list[str] = []
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def save(self, outputs: Sequence[Tensor]) -> None:
        parameters = ", ".join(f"{x}: f32{x.shape}" for x in self.inputs)
        lines = [f"def model({parameters}) -> {', '.join(map(str, outputs))} {{", *self.statements, "}\n"]
        (self.folder / "model.ten").write_text("\n".join(lines))
        ins, outs = ([x.declaration() for x in tensors] for tensors in (self.inputs, outputs))
        graph = helper.make_graph(self.nodes, "model", ins, outs, self.constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
        onnx.save(model, self.folder / "model.onnx")
        for index, output in enumerate(outputs):
            np.save(self.folder / f"reference{index}.npy", output.values)

    def input(self, *shape: int) -> Tensor:
        name, array = f"input{len(self.inputs)}", self.random.standard_normal(shape, np.float32)
        np.save(self.folder / f"{name}.npy", array)
        self.inputs.append(Tensor(name, array.astype(np.float64)))
        return self.inputs[-1]

    def weight(self, *shape: int, variance: float = 0.01) -> Tensor:
        array = self.random.standard_normal(shape, np.float32) * np.float32(math.sqrt(variance))
        name = self._literal(array)
        np.save(self.folder / f"{name}.npy", array)
        self.statements.append(f'{name} = constant("{name}.npy")')
        return Tensor(name, array.astype(np.float64))

    def _literal(self, array: NDArray[np.float32 | np.int64]) -> str:
        self.constants.append(numpy_helper.from_array(array, f"w{len(self.constants)}"))
        return str(self.constants[-1].name)

    def _apply(self, text: str, values: Values, kind: str, *operands: Tensor | str, **attributes: Any) -> Tensor:
        name = f"t{len(self.nodes)}"
        self.statements.append(f"{name} = {text}")
        self.nodes.append(helper.make_node(kind, list(map(str, operands)), [name], **attributes))
        return Tensor(name, values)

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        return self._apply(f"{a} + {b}", a.values + b.values, "Add", a, b)

    def scale(self, x: Tensor, factor: float) -> Tensor:
        return self._apply(f"{x} * {factor}", x.values * factor, "Mul", x, self._literal(np.array(factor, np.float32)))

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return self._apply(f"matmul({a}, {b})", a.values @ b.values, "MatMul", a, b)

    def relu(self, x: Tensor) -> Tensor:
        return self._apply(f"relu({x})", np.maximum(x.values, 0), "Relu", x)

    def silu(self, x: Tensor) -> Tensor:
        gate = self._apply(f"sigmoid({x})", 1 / (1 + np.exp(-x.values)), "Sigmoid", x)
        return self._apply(f"{x} * {gate}", x.values * gate.values, "Mul", x, gate)

    def gelu(self, x: Tensor) -> Tensor:
        return self._apply(f"gelu({x})", x.values * np.vectorize(math.erfc)(-x.values / math.sqrt(2)) / 2, "Gelu", x)

    def softmax(self, x: Tensor) -> Tensor:
        powers = np.exp(x.values - x.values.max(-1, keepdims=True))
        return self._apply(f"softmax({x})", powers / powers.sum(-1, keepdims=True), "Softmax", x, axis=-1)

    def layer_norm(self, x: Tensor) -> Tensor:
        gain, bias = self.weight(x.shape[-1], variance=1), self.weight(x.shape[-1])
        normal = (x.values - x.values.mean(-1, keepdims=True)) / np.sqrt(x.values.var(-1, keepdims=True) + 1e-5)
        text, values = f"layer_norm({x}, weight={gain}, bias={bias})", normal * gain.values + bias.values
        return self._apply(text, values, "LayerNormalization", x, gain, bias, axis=-1, epsilon=1e-5)

    def conv(self, x: Tensor, channels: int, side: int = 1, stride: int = 1, groups: int = 1) -> Tensor:
        """With a bias, and with the padding that keeps the image's size at stride 1."""
        depth, padding = x.shape[1] // groups, (side - 1) // 2
        w, bias = self.weight(channels, depth, side, side, variance=2 / (depth * side**2)), self.weight(channels)
        pairs = zip(np.split(x.windows(side, stride, padding, 0), groups, 1), np.split(w.values, groups), strict=True)
        sums = np.concatenate([np.einsum("ncyxrs,ocrs->noyx", *pair, optimize=True) for pair in pairs], 1)
        text = f"conv2d_nchw({x}, {w}, {stride=}, {padding=}, {groups=}) + reshape({bias}, [-1, 1, 1])"
        window = {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [padding] * 4}
        return self._apply(text, sums + bias.values[:, None, None], "Conv", x, w, bias, group=groups, **window)

    def max_pool(self, x: Tensor, side: int, stride: int) -> Tensor:
        padding = side // 2
        text, values = f"max_pool2d({x}, {side}, {stride=}, {padding=})", x.windows(side, stride, padding, -np.inf)
        window = {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [padding] * 4}
        return self._apply(text, values.max((4, 5)), "MaxPool", x, **window)

    def global_mean(self, x: Tensor) -> Tensor:
        text = f"mean({x}, axis=[2, 3], keepdims=true)"
        return self._apply(text, x.values.mean((2, 3), keepdims=True), "GlobalAveragePool", x)

    def upsample(self, x: Tensor) -> Tensor:
        values, scales = x.values.repeat(2, 2).repeat(2, 3), self._literal(np.array([1, 1, 2, 2], np.float32))
        rounding = {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return self._apply(f"resize({x}, {list(values.shape[2:])})", values, "Resize", x, "", scales, **rounding)

    def join(self, *parts: Tensor) -> Tensor:
        text = f"concatenate([{', '.join(map(str, parts))}], axis=1)"
        return self._apply(text, np.concatenate([part.values for part in parts], 1), "Concat", *parts, axis=1)

    def reshape(self, x: Tensor, shape: list[int]) -> Tensor:
        extents = self._literal(np.array(shape, np.int64))
        return self._apply(f"reshape({x}, {shape})", x.values.reshape(shape), "Reshape", x, extents)

    def permute(self, x: Tensor, axes: list[int]) -> Tensor:
        return self._apply(f"permute({x}, {axes})", x.values.transpose(axes), "Transpose", x, perm=axes)
