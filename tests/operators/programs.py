"""The programs that the operators are tested on, each with what NumPy or PyTorch makes of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as nn

# A capital letter is a dimension. These are their values, unless a case has its own.
SIZES = {"N": 2, "C": 3, "D": 4, "H": 5, "W": 6, "M": 7, "R": 3, "S": 2}


@dataclass(frozen=True)
class Case:
    name: str
    parameters: str
    expression: str
    expected: Callable[..., Any]
    sizes: dict[str, int] = field(default_factory=dict)
    below: int | None = None  # If set, integer inputs run from 0 up to this.


VECTOR = "x: f32[M]"
MATRIX = "x: f32[H, W]"
CUBE = "x: f32[N, C, D]"
PLANES = "x: f32[1, N, H, W]"
VOLUME = "x: f32[1, N, C, D, H]"


def spelled(options: dict[str, Any]) -> str:
    """Options as the text language takes them, each after a comma."""
    return "".join(f", {name}={str(value).lower()}" for name, value in options.items())


def numpy_case(name: str, parameters: str, expression: str, expected: Callable[..., Any], **more: Any) -> Case:
    return Case(name, parameters, expression, lambda *inputs: expected(*(x.numpy() for x in inputs)), **more)


def padded(mode: Any, before: list[int], after: list[int], variant: str = "", **more: Any) -> Case:
    expression = f'pad(x, before={before}, after={after}, mode="{mode}")'
    widths = list(zip(before, after, strict=True))
    return numpy_case(f"pad {mode}{variant}", MATRIX, expression, lambda x: np.pad(x, widths, mode), **more)


MOVEMENT = [
    numpy_case("reshape joins", CUBE, "reshape(x, [N * C, D])", lambda x: x.reshape(6, 4)),
    numpy_case("reshape cuts", "x: f32[N, 4 * C]", "reshape(x, [N, 2, -1, 2])", lambda x: x.reshape(2, 2, -1, 2)),
    numpy_case("reshape across axes", CUBE, "reshape(x, [D, 1, -1])", lambda x: x.reshape(4, 1, -1)),
    numpy_case("reshape sums", "x: f32[N + 1, 2 * C]", "reshape(x, [-1, C])", lambda x: x.reshape(-1, 3)),
    numpy_case("reshape to a scalar", "x: f32[1, 1]", "reshape(x, [])", lambda x: x.reshape(())),
    numpy_case("reshape nothing", MATRIX, "reshape(x, [W, -1])", lambda x: x.reshape(6, -1), sizes={"H": 0}),
    numpy_case("flatten", CUBE, "flatten(x)", lambda x: x.reshape(2, -1)),
    numpy_case("flatten a vector", VECTOR, "flatten(x)", lambda x: x.reshape(7, 1)),
    numpy_case("squeeze", "x: f32[1, N, 1, C]", "[squeeze(x), squeeze(x, -2)]", lambda x: (x.squeeze(), x.squeeze(-2))),
    numpy_case("expand_dims", MATRIX, "expand_dims(x, [-1, 1])", lambda x: np.expand_dims(x, (-1, 1))),
    numpy_case("broadcast_to", "x: f32[C, 1]", "broadcast_to(x, [2, C, C])", lambda x: np.broadcast_to(x, (2, 3, 3))),
    numpy_case("permute", CUBE, "permute(x, [-1, 0, 1])", lambda x: x.transpose(2, 0, 1)),
    numpy_case("transpose", CUBE, "[transpose(x), transpose(x, [1, 2, 0])]", lambda x: (x.T, x.transpose(1, 2, 0))),
    numpy_case("swapaxes", CUBE, "swapaxes(x, -1, 1)", lambda x: x.swapaxes(-1, 1)),
    numpy_case("flip", CUBE, "[flip(x), flip(x, [0, -1])]", lambda x: (np.flip(x), np.flip(x, (0, -1)))),
    numpy_case("slice", MATRIX, "slice(x, [1, -5], [4, none], [1, 2])", lambda x: x[1:4, -5::2]),
    numpy_case("slice backwards", MATRIX, "slice(x, [none, -2], [0, -99], [-2, -3])", lambda x: x[:0:-2, -2:-99:-3]),
    numpy_case("slice clamps", MATRIX, "slice(x, [-9, 99], [99, 1], [3, -1])", lambda x: x[-9:99:3, 99:1:-1]),
    numpy_case("slice nothing", MATRIX, "slice(x, start=4, stop=2, axis=-1)", lambda x: x[:, 4:2]),
    numpy_case("slice by sizes", MATRIX, "slice(x, [H - 7, W / 2], [H, W - 1])", lambda x: x[-2:5, 3:5]),
    numpy_case("slices line up", "x: i32[M]", "slice(x, start=1) - slice(x, stop=-1)", np.diff),
    numpy_case("split", MATRIX, "split(x, [1, -2, 9], axis=1)", lambda x: np.split(x, [1, -2, 9], axis=1)),
    numpy_case("split evenly", "x: f32[3 * N, C]", "split(x, 3)", lambda x: np.split(x, 3)),
    numpy_case(
        "concatenate",
        "a: f32[N, C], b: f32[N, 0], c: f32[N, W]",
        "concatenate([a, b, c, a], axis=-1)",
        lambda a, b, c: np.concatenate([a, b, c, a], axis=-1),
    ),
    numpy_case("concatenate a tuple", "x: f32[2 * C]", "concatenate(split(x, 2))", lambda x: x),
    numpy_case(
        "stack", "a: f32[N, C], b: f32[N, C]", "stack([a, b, a], axis=-2)", lambda a, b: np.stack([a, b, a], -2)
    ),
    numpy_case("stack scalars", "a: f32[], b: f32[]", "stack([a, b])", lambda a, b: np.stack([a, b])),
    padded("constant", [1, 0], [2, 3]),
    padded("edge", [2, 1], [0, 3]),
    padded("reflect", [2, 0], [4, 3]),
    padded("wrap", [1, 2], [3, 0]),
    padded("reflect", [2, 7], [1, 6], " many times", sizes={"H": 1, "W": 3}),
    padded("wrap", [2, 7], [1, 6], " many times", sizes={"H": 1, "W": 3}),
    numpy_case("take", f"{CUBE}, i: i32[S, S]", "take(x, i, axis=-2)", lambda x, i: x.take(i, axis=-2), below=3),
    numpy_case("take from all", f"{MATRIX}, i: u8[M]", "take(x, i)", np.take, below=30),
    numpy_case("where", f"c: bool[H, 1], {MATRIX}", "where(c, x, -1)", lambda c, x: np.where(c, x, -1)),
    numpy_case(
        "arange",
        VECTOR,
        "[arange(M), arange(2, M, 3, dtype=i32), arange(M, -2, -2, dtype=f32), arange(M, 1)]",
        lambda _: (np.arange(7), np.arange(2, 7, 3, np.int32), np.arange(7, -2, -2, np.float32), np.arange(7, 1)),
    ),
    numpy_case(
        "full",
        "x: i8[N, C]",
        "[full([N], 2.5), zeros([C, 1]), ones([], bool), full_like(x, -3), zeros_like(x), ones_like(x)]",
        lambda x: (np.full(2, 2.5, "f"), np.zeros((3, 1), "f"), np.ones((), bool), np.full_like(x, -3), x * 0, x**0),
    ),
    Case("one_hot", "x: i64[N, D]", "one_hot(x, D)", lambda x: nn.one_hot(x, 4), below=4),
    Case("resize nearest", PLANES, "resize(x, [7, 4])", lambda x: nn.interpolate(x, (7, 4))),
    Case("resize nearest twice", PLANES, "resize(x, [2 * H, W / 2])", lambda x: nn.interpolate(x, (10, 3))),
]


def product(name: str, subscripts: str, *shapes: str) -> Case:
    parameters = ", ".join(f"x{i}: f32[{shape}]" for i, shape in enumerate(shapes))
    operands = ", ".join(f"x{i}" for i in range(len(shapes)))
    return numpy_case(
        f"einsum {name}", parameters, f'einsum("{subscripts}", {operands})', partial(np.einsum, subscripts)
    )


def widened(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """`function` of small integers, which doubles hold exactly."""
    return lambda *inputs: function(*(x.double() for x in inputs)).int()


LINEAR = [
    Case("matmul", "a: f32[H, W], b: f32[W, M]", "matmul(a, b)", torch.matmul),
    Case("matmul of batches", "a: f64[N, 1, C, D], b: f64[C, D, S]", "matmul(a, b)", torch.matmul),
    Case("matmul of mixed bytes", "a: u8[H, W], b: i8[W, M]", "matmul(a, b)", widened(torch.matmul)),
    Case("dense", f"{CUBE}, w: f32[H, D], b: f32[H]", "dense(x, w, b)", nn.linear),
    Case("dense of a vector", f"{VECTOR}, w: f32[H, M]", "dense(x, w)", nn.linear),
    Case("dense of bytes", "x: i8[N, M], w: i8[H, M], b: i32[H]", "dense(x, w, bias=b)", widened(nn.linear)),
    product("of matrices", "ij,jk->ik", "H, W", "W, C"),
    product("implicit", "kj, jA", "H, W", "W, C"),
    product("transposes", "ijk->kij", "N, C, D"),
    product("sums", "ijk->j", "N, C, D"),
    product("trace", "ii", "D, D"),
    product("diagonal", "iji,j->ji", "C, D, C", "D"),
    product("outer", "i,j,->ji", "C", "D", ""),
    product("chain", "ij,jk,kl,l->i", "C, D", "D, H", "H, W", "W"),
    product("shared by three", "bi,bj,bk,ijz->bk", "N, C", "N, D", "N, H", "C, D, S"),
    product("ellipsis", "...ij,...jk->...ik", "N, 1, C, D", "C, D, S"),
    product("implicit ellipsis", "i...j,j", "C, N, S, D", "D"),
    product("broadcast label", "ij,ij->i", "C, 1", "C, D"),
    Case(
        "einsum of bytes",
        "a: u8[C, D], b: i8[D, H], c: i8[H]",
        'einsum("ij,jk,k", a, b, c)',
        widened(partial(torch.einsum, "ij,jk,k")),
    ),
]


def convolution(
    operator: str, variant: str, parameters: str, sizes: dict[str, int] | None = None, **options: Any
) -> Case:
    expected = partial(getattr(nn, operator.removesuffix("_nchw")), **options)
    return Case(f"{operator} {variant}", parameters, f"{operator}(x, w{spelled(options)})", expected, sizes or {})


def in_layout(order: list[int], **options: Any) -> Callable[..., Tensor]:
    """A convolution whose images have their batch, channels, rows and columns at `order`."""
    return lambda x, w: nn.conv2d(x.permute(order), w.permute(3, 2, 0, 1), **options).movedim([0, 1, 2, 3], order)


SIGNAL = "x: f32[N, C, M]"
CONVOLUTIONS = [
    convolution("conv1d", "plain", f"{SIGNAL}, w: f32[D, C, R]"),
    convolution("conv1d", "strided", f"{SIGNAL}, w: f32[D, C, 3]", stride=2, padding=3, dilation=2),
    convolution("conv2d_nchw", "padded", f"{PLANES}, w: f32[C, N, R, S]", stride=[2, 1], padding=[1, 0]),
    convolution("conv2d_nchw", "grouped", "x: f32[1, 2 * N, H, D], w: f32[2 * C, N, 2, 2]", dilation=[2, 1], groups=2),
    convolution("conv3d", "padded", f"{VOLUME}, w: f32[S, N, 2, 3, 2]", stride=[1, 2, 2], padding=[0, 1, 1]),
    Case("conv2d_nchw of mixed bytes", "x: u8[1, N, H, W], w: i8[C, N, 3, 3]", "conv2d_nchw(x, w)", widened(nn.conv2d)),
    Case(
        "conv2d_nhwc",
        "x: f32[N, H, D, 2 * S], w: f32[3, 2, S, 4]",
        "conv2d_nhwc(x, w, stride=[2, 1], padding=1, groups=2)",
        in_layout([0, 3, 1, 2], stride=(2, 1), padding=1, groups=2),
    ),
    Case(
        "conv2d_hwcn",
        "x: f32[H, D, C, N], w: f32[2, 3, C, 4]",
        "conv2d_hwcn(x, w, padding=[0, 1], dilation=[2, 1])",
        in_layout([3, 2, 0, 1], padding=(0, 1), dilation=(2, 1)),
    ),
    Case(
        "depthwise_conv2d_nchw",
        f"{PLANES}, w: f32[2 * N, 1, 3, 3]",
        "depthwise_conv2d_nchw(x, w, stride=2, padding=1)",
        partial(nn.conv2d, stride=2, padding=1, groups=2),
    ),
    Case(
        "depthwise_conv2d_nhwc",
        "x: f32[1, H, D, C], w: f32[3, 3, 1, C]",
        "depthwise_conv2d_nhwc(x, w, padding=1)",
        in_layout([0, 3, 1, 2], padding=1, groups=3),
    ),
    convolution("conv_transpose1d", "plain", f"{SIGNAL}, w: f32[C, S, 3]", padding=1),
    convolution("conv_transpose1d", "of any window", f"{CUBE}, w: f32[C, S, H]", stride=3),
    convolution("conv_transpose1d", "with gaps", f"{CUBE}, w: f32[C, S, 2]", stride=4, output_padding=3),
    convolution("conv_transpose1d", "cropped", f"{SIGNAL}, w: f32[C, S, 2]", stride=2, padding=3),
    convolution("conv_transpose1d", "dilated", f"{CUBE}, w: f32[C, S, 4]", stride=3, dilation=2, padding=1),
    convolution(
        "conv_transpose1d", "dilated alike", f"{CUBE}, w: f32[C, S, 3]", stride=4, dilation=6, output_padding=5
    ),
    convolution("conv_transpose2d", "doubling", "x: f32[1, N, C, D], w: f32[N, S, 4, 4]", stride=2, padding=1),
    convolution(
        "conv_transpose2d",
        "grouped",
        "x: f32[1, 2 * N, C, D], w: f32[2 * N, S, 3, 2]",
        stride=[2, 1],
        padding=[1, 0],
        groups=2,
        output_padding=[1, 0],
    ),
    convolution("conv_transpose3d", "strided", "x: f32[1, N, S, C, S], w: f32[N, 1, 2, 3, 2]", stride=[2, 2, 1]),
    Case(
        "conv_transpose1d of mixed bytes",
        "x: i8[1, C, D], w: u8[C, S, 3]",
        "conv_transpose1d(x, w, stride=2)",
        widened(partial(nn.conv_transpose1d, stride=2)),
    ),
]


def pool(operator: str, variant: str, parameters: str, window: int | list[int], **options: Any) -> Case:
    expected = partial(getattr(nn, operator), kernel_size=window, **options)
    return Case(f"{operator} {variant}", parameters, f"{operator}(x, window={window}{spelled(options)})", expected)


def stretched(mode: str, parameters: str, size: str, fixed: list[int], align_corners: bool = False) -> Case:
    expression = f'resize(x, [{size}], mode="linear", align_corners={str(align_corners).lower()})'
    expected = partial(nn.interpolate, size=fixed, mode=mode, align_corners=align_corners)
    return Case(f"resize {mode} to {size}", parameters, expression, expected)


def layer_norm_along(x: Tensor, weight: Tensor) -> Tensor:
    return nn.layer_norm(x.movedim(1, -1), [3], weight, eps=0.1).movedim(-1, 1)


def attend(*inputs: Tensor, **options: Any) -> Tensor:
    return nn.scaled_dot_product_attention(*inputs, **options)


ATTENTION = "q: f32[N, C, D], k: f32[N, H, D], v: f32[N, H, S]"
NETWORKS = [
    pool("max_pool1d", "dilated", SIGNAL, 3, stride=1, padding=1, dilation=2),
    pool("max_pool2d", "plain", PLANES, 2),
    pool("max_pool2d", "padded", PLANES, [3, 2], stride=2, padding=1),
    pool("max_pool2d", "overhanging", PLANES, [2, 3], stride=2, padding=[1, 0], ceil_mode=True),
    pool("max_pool2d", "of bytes", "x: i8[N, H, W]", 3, stride=2, padding=1),
    pool("max_pool3d", "plain", VOLUME, 2, stride=[1, 2, 2]),
    pool("avg_pool1d", "plain", SIGNAL, 3, stride=2),
    pool("avg_pool1d", "wider than the image", CUBE, 5, stride=2, ceil_mode=True),
    pool("avg_pool2d", "padded", PLANES, 3, stride=2, padding=1),
    pool("avg_pool2d", "without the padding", PLANES, 3, stride=2, padding=1, count_include_pad=False),
    pool("avg_pool2d", "overhanging", PLANES, [2, 3], stride=2, padding=1, ceil_mode=True),
    pool("avg_pool3d", "overhanging", VOLUME, 3, stride=2, padding=[1, 1, 0], ceil_mode=True, count_include_pad=False),
    stretched("linear", SIGNAL, "3", [3]),
    stretched("linear", SIGNAL, "1", [1], align_corners=True),
    stretched("bilinear", "x: f32[1, 1, C, D]", "2 * C, 7", [6, 7]),
    stretched("bilinear", PLANES, "H + 2, 4", [7, 4], align_corners=True),
    stretched("trilinear", VOLUME, "2, D, 6", [2, 4, 6]),
    Case("relu", MATRIX, "relu(x)", nn.relu),
    Case("gelu", MATRIX, "gelu(2 * x)", lambda x: nn.gelu(2 * x)),
    Case("gelu of doubles", "x: f64[M]", "gelu(x)", nn.gelu),
    Case("gelu by tanh", MATRIX, 'gelu(2 * x, approximate="tanh")', lambda x: nn.gelu(2 * x, approximate="tanh")),
    Case("silu", MATRIX, "silu(4 * x)", lambda x: nn.silu(4 * x)),
    Case("softmax", MATRIX, "softmax(x)", partial(nn.softmax, dim=-1)),
    Case("softmax of large numbers", "x: f64[N, C, D]", "softmax(x + 900, axis=1)", lambda x: nn.softmax(x + 900, 1)),
    Case("log_softmax", MATRIX, "log_softmax(64 * x, axis=0)", lambda x: nn.log_softmax(64 * x, 0)),
    Case("layer_norm", MATRIX, "layer_norm(x)", lambda x: nn.layer_norm(x, [6])),
    Case(
        "layer_norm of two axes",
        f"{CUBE}, w: f32[C, D], b: f32[C, D]",
        "layer_norm(x, w, b)",
        lambda x, w, b: nn.layer_norm(x, [3, 4], w, b),
    ),
    Case("layer_norm of channels", f"{CUBE}, w: f32[C]", "layer_norm(x, w, eps=0.1, axis=1)", layer_norm_along),
    Case("rms_norm", "x: f64[H, W]", "rms_norm(x)", lambda x: nn.rms_norm(x, [6])),
    Case(
        "rms_norm weighted", f"{CUBE}, w: f32[D]", "rms_norm(x, w, eps=0.1)", lambda x, w: nn.rms_norm(x, [4], w, 0.1)
    ),
    Case(
        "batch_norm",
        f"{CUBE}, m: f32[C], v: f32[C], w: f32[C], b: f32[C]",
        "batch_norm(x, m, abs(v), w, b, eps=0.01)",
        lambda x, m, v, w, b: nn.batch_norm(x, m, v.abs(), w, b, eps=0.01),
    ),
    Case(
        "batch_norm of the batch",
        f"{CUBE}, w: f32[C], b: f32[C]",
        "batch_norm(x, weight=w, bias=b)",
        lambda x, w, b: nn.batch_norm(x, None, None, w, b, training=True),
    ),
    Case("attention", ATTENTION, "attention(q, k, v)", attend),
    Case(
        "attention causal",
        ATTENTION,
        "attention(q, k, v, causal=true, scale=0.3)",
        partial(attend, is_causal=True, scale=0.3),
    ),
    Case("attention masked", f"{ATTENTION}, m: bool[N, 1, H]", "attention(q, k, v, mask=m)", attend),
    Case("attention biased", f"{ATTENTION}, m: f32[C, H]", "attention(q, k, v, mask=m)", attend),
    Case("attention shared", "q: f32[N, S, C, D], k: f32[N, 1, H, D], v: f32[H, S]", "attention(q, k, v)", attend),
    Case("cross_entropy", f"{MATRIX}, t: i64[H]", "cross_entropy(x, t)", nn.cross_entropy, below=6),
    Case("cross_entropy of a vector", f"{VECTOR}, t: i64[]", "cross_entropy(x, t)", nn.cross_entropy, below=7),
    Case(
        "cross_entropy unreduced",
        f"{CUBE}, t: u8[N, D]",
        'cross_entropy(x, t, reduction="none")',
        lambda x, t: nn.cross_entropy(x, t.long(), reduction="none"),
        below=3,
    ),
    Case(
        "cross_entropy of the last axis",
        f"{CUBE}, t: i32[N, C]",
        'cross_entropy(x, t, reduction="sum", axis=-1)',
        lambda x, t: nn.cross_entropy(x.movedim(-1, 1), t.long(), reduction="sum"),
        below=4,
    ),
    Case(
        "squared_error",
        f"{MATRIX}, t: f32[H, W]",
        '[squared_error(x, t), squared_error(x, t, reduction="sum"), squared_error(x, t, reduction="none")]',
        lambda x, t: [nn.mse_loss(x, t, reduction=reduction) for reduction in ("mean", "sum", "none")],
    ),
]


def reduction(operator: str) -> Case:
    function = getattr(np, operator)
    several = 1 if operator.startswith("arg") else (0, 2)
    return numpy_case(
        operator,
        CUBE,
        f"[{operator}(x), {operator}(x, axis=-1), {operator}(x, axis={np.ravel(several).tolist()}, keepdims=true)]",
        lambda x: (function(x), function(x, axis=-1), function(x, axis=several, keepdims=True)),
    )


REDUCTIONS = [
    *map(reduction, ["sum", "prod", "min", "max", "argmin", "argmax", "mean", "var"]),
    numpy_case("sum of bytes", "x: i8[H, W]", "[sum(x), sum(x, dtype=i8)]", lambda x: (x.sum(), x.sum(dtype=np.int8))),
    numpy_case("sum of bools", "x: bool[H, W]", "sum(x, axis=0)", lambda x: x.sum(0)),
    numpy_case("sum over no axes", MATRIX, "sum(x, axis=[])", lambda x: x.sum(())),
    numpy_case("sum of nothing", MATRIX, "[sum(x, axis=0), prod(x)]", lambda x: (x.sum(0), x.prod()), sizes={"H": 0}),
    numpy_case("max of two", f"{MATRIX}, b: f32[W]", "max(x, b)", np.maximum),
    numpy_case("argmax of ties", "x: i32[H, W]", "argmax(x, axis=1)", lambda x: x.argmax(1), below=3),
    numpy_case("argmin of two axes", CUBE, "argmin(x, axis=[2, 1])", lambda x: x.reshape(2, -1).argmin(1)),
    numpy_case("var of a sample", MATRIX, "var(x, axis=0, ddof=1)", lambda x: x.var(0, ddof=1)),
    numpy_case("var far from 0", "x: f64[M]", "var(x + 1e6)", lambda x: (x + 1e6).var()),
    numpy_case("cumsum", CUBE, "[cumsum(x, axis=1), cumsum(x)]", lambda x: (x.cumsum(1), x.cumsum())),
    numpy_case("cumsum backwards", MATRIX, "cumsum(x, axis=-1, reverse=true)", lambda x: x[:, ::-1].cumsum(1)[:, ::-1]),
    numpy_case("cumsum of bytes", "x: i8[M]", "cumsum(x)", np.cumsum),
]

FAMILIES = {
    "movement": MOVEMENT,
    "linear": LINEAR,
    "convolutions": CONVOLUTIONS,
    "networks": NETWORKS,
    "reductions": REDUCTIONS,
}
