"""Times each operator, at a small and a large size, beside PyTorch; and a layer's gradient beside the layer.

usage: operators.py TENLOOM [PART OF A NAME ...]
"""

import json
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.nn import functional

# Each shape is text, in which n, c and s stand for a side, a number of channels and the side of an image.
SIZES = ({"n": 24, "c": 4, "s": 10}, {"n": 1500, "c": 64, "s": 100})
MATRIX = "n, n"
IMAGES = "2, c, s, s"
TYPES = {"f32": torch.float32, "i64": torch.int64, "i8": torch.int8, "f16": torch.float16, "bf16": torch.bfloat16}


@dataclass
class Row:
    text: str
    peer: Callable[..., object]
    shapes: tuple[str, ...] = (MATRIX,)


OPERATORS = [
    Row("reshape(a, [-1, 4])", lambda a: a.reshape(-1, 4).clone()),
    Row("transpose(a)", lambda a: a.T.contiguous()),
    Row("permute(a, [0, 2, 3, 1])", lambda a: a.permute(0, 2, 3, 1).contiguous(), (IMAGES,)),
    Row("broadcast_to(a, [64, extent(a, 0)])", lambda a: a.expand(64, -1).clone(), ("n",)),
    Row("slice(a, step=[2, 2])", lambda a: a[::2, ::2].clone()),
    Row("flip(a)", lambda a: a.flip(0, 1)),
    Row("concatenate([a, b], axis=1)", lambda a, b: torch.cat([a, b], 1), (MATRIX, MATRIX)),
    Row("stack([a, b], axis=2)", lambda a, b: torch.stack([a, b], 2), (MATRIX, MATRIX)),
    Row("pad(a, [0, 0, 2, 2], [0, 0, 2, 2])", lambda a: functional.pad(a, [2] * 4), (IMAGES,)),
    Row("pad(a, [0, 0, 2, 2], [0, 0, 2, 2], mode=edge)", lambda a: functional.pad(a, [2] * 4, "replicate"), (IMAGES,)),
    Row("pad(a, [0, 0, 2, 2], [0, 0, 2, 2], mode=reflect)", lambda a: functional.pad(a, [2] * 4, "reflect"), (IMAGES,)),
    Row("pad(a, [0, 0, 2, 2], [0, 0, 2, 2], mode=wrap)", lambda a: functional.pad(a, [2] * 4, "circular"), (IMAGES,)),
    Row("take(a, b, axis=0)", lambda a, b: a.index_select(0, b), (MATRIX, "i64 n")),
    Row("take(a, b, axis=1)", lambda a, b: a.index_select(1, b), (MATRIX, "i64 n")),
    Row("scatter_add(a, b, c)", lambda a, b, c: a.index_add(0, b, c), (MATRIX, "i64 n", MATRIX)),
    Row("scatter_add(a, b, c)", lambda a, b, c: a.index_add(0, b, c), ("n", "i64 n * n", "n * n")),
    Row("one_hot(a, 100)", lambda a: functional.one_hot(a, 100), ("i64 n, 8",)),
    Row("where(a > 0, a, b)", lambda a, b: torch.where(a > 0, a, b), (MATRIX, MATRIX)),
    Row("resize(a, [2 * s, 2 * s])", lambda a: functional.interpolate(a, scale_factor=2), (IMAGES,)),
    Row(
        "resize(a, [2 * s, 2 * s], mode=linear)",
        lambda a: functional.interpolate(a, scale_factor=2, mode="bilinear"),
        (IMAGES,),
    ),
    Row("f32(a)", lambda a: a.float(), ("f16 n, n",)),
    Row("a * a", lambda a: a * a, ("bf16 n, n",)),
    Row("dense(a, b)", functional.linear, (MATRIX, MATRIX)),
    Row("matmul(a, b)", torch.matmul, (MATRIX, "n")),
    Row("matmul(a, b)", torch._int_mm, ("i8 n, n", "i8 n, n")),
    Row('einsum("bcij,bcjk->bcik", a, b)', torch.matmul, (IMAGES, IMAGES)),
    Row("conv1d(a, b)", functional.conv1d, ("2, c, n", "c, c, 5")),
    Row("conv2d_nchw(a, b, dilation=2)", lambda a, b: functional.conv2d(a, b, dilation=2), (IMAGES, "c, c, 3, 3")),
    Row("conv2d_nchw(a, b, groups=4)", lambda a, b: functional.conv2d(a, b, groups=4), (IMAGES, "c, c // 4, 3, 3")),
    Row(
        "conv2d_nhwc(a, b, padding=1)",
        lambda a, b: functional.conv2d(a.permute(0, 3, 1, 2), b.permute(3, 2, 0, 1), padding=1),
        ("2, s, s, c", "3, 3, c, c"),
    ),
    Row(
        "conv2d_hwcn(a, b, padding=1)",
        lambda a, b: functional.conv2d(a.permute(3, 2, 0, 1), b.permute(3, 2, 0, 1), padding=1),
        ("s // 4, s // 4, c, 16", "3, 3, c, c"),
    ),
    Row(
        "conv3d(a, b, padding=1)",
        lambda a, b: functional.conv3d(a, b, padding=1),
        ("1, c // 4, 16, s // 3, s // 3", "c, c // 4, 3, 3, 3"),
    ),
    Row(
        "conv_transpose2d(a, b, stride=2)",
        lambda a, b: functional.conv_transpose2d(a, b, stride=2),
        ("2, c, s // 2, s // 2", "c, c, 4, 4"),
    ),
    Row("max_pool2d(a, 3, stride=2, padding=1)", lambda a: functional.max_pool2d(a, 3, 2, 1), (IMAGES,)),
    Row("avg_pool2d(a, 2)", lambda a: functional.avg_pool2d(a, 2), (IMAGES,)),
    Row("softmax(a)", lambda a: a.softmax(-1)),
    Row("softmax(a, axis=0)", lambda a: a.softmax(0)),
    Row("log_softmax(a)", lambda a: a.log_softmax(-1)),
    Row("layer_norm(a)", lambda a: functional.layer_norm(a, a.shape[-1:])),
    Row("rms_norm(a)", lambda a: functional.rms_norm(a, a.shape[-1:])),
    Row("batch_norm(a)", lambda a: functional.batch_norm(a, None, None, training=True), (IMAGES,)),
    Row("attention(a, a, a)", lambda a: functional.scaled_dot_product_attention(a, a, a), ("1, 4, n // 2, c",)),
    Row("gelu(a)", functional.gelu),
    Row("silu(a)", functional.silu),
    Row("cross_entropy(a, b)", functional.cross_entropy, (MATRIX, "i64 n")),
    Row("squared_error(a, b)", functional.mse_loss, (MATRIX, MATRIX)),
    Row("sum(a)", torch.sum),
    Row("sum(a, axis=0)", lambda a: a.sum(0)),
    Row("max(a, axis=1)", lambda a: a.amax(1)),
    Row("argmax(a, axis=1)", lambda a: a.argmax(1)),
    Row("var(a, axis=1)", lambda a: a.var(1, correction=0)),
    Row("cumsum(a, axis=0)", lambda a: a.cumsum(0)),
    Row("cumsum(a, axis=1)", lambda a: a.cumsum(1)),
    Row("cumsum(a)", lambda a: a.flatten().cumsum(0)),
]

LAYERS = [
    ("dense(a, b)", ("64, 784", "128, 784")),
    ("dense(a, b)", ("512, 1024", "1024, 1024")),
    ("conv2d_nchw(a, b, padding=1)", ("8, 64, 56, 56", "64, 64, 3, 3")),
    ("conv2d_nchw(a, b, padding=1)", ("8, 256, 14, 14", "256, 256, 3, 3")),
    ("conv2d_nchw(a, b, stride=2, padding=1)", ("8, 64, 56, 56", "128, 64, 3, 3")),
    ("conv2d_nchw(a, b)", ("8, 256, 28, 28", "128, 256, 1, 1")),
    ("conv2d_nhwc(a, b, padding=1)", ("8, 28, 28, 128", "3, 3, 128, 128")),
]


def parameter(shape: str, sizes: dict[str, int]) -> tuple[str, list[int]]:
    first, _, rest = shape.partition(" ")
    element, extents = (first, rest) if first in TYPES else ("f32", shape)
    return element, list(eval(f"[{extents}]", dict(sizes)))


def tenloom_ms(command: str, parameters: list[tuple[str, list[int]]], outputs: str, statements: str) -> float:
    declared = ", ".join(f"{name}: {element}{shape}" for name, (element, shape) in zip("abc", parameters, strict=False))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "row.ten")
        path.write_text(f"def f({declared}) -> {outputs} {{ {statements} }}")
        report = subprocess.run([command, "bench", path, "--random", "--json"], check=True, stdout=subprocess.PIPE)
    return float(json.loads(report.stdout)["run_ms"])


def peer_ms(row: Row, parameters: list[tuple[str, list[int]]]) -> float:
    arguments = [(torch.rand(shape) * 4).to(TYPES[element]) for element, shape in parameters]
    timer = timeit.Timer(lambda: row.peer(*arguments))
    calls = max(1, int(0.01 / min(timer.repeat(3, 1))))
    return sorted(timer.repeat(9, calls))[4] / calls * 1000


def main(command: str, *wanted: str) -> None:
    def is_wanted(text: str) -> bool:
        return not wanted or any(part in text for part in wanted)

    print(f"{'operator':52}{'small ms':>10}{'ratio':>7}{'large ms':>10}{'ratio':>7}")
    for row in filter(lambda row: is_wanted(row.text), OPERATORS):
        line = f"{row.text:52}"
        for sizes in SIZES:
            parameters = [parameter(shape, sizes) for shape in row.shapes]
            own = tenloom_ms(command, parameters, "y", "y = " + row.text.replace("2 * s", str(2 * sizes["s"])))
            line += f"{own:10.4f}{peer_ms(row, parameters) / own:7.2f}"
        print(line, flush=True)

    print(f"\n{'layer':72}{'forward ms':>12}{'with gradients':>16}")
    for layer, shapes in filter(lambda entry: is_wanted("gradient " + entry[0]), LAYERS):
        parameters = [parameter(shape, {}) for shape in shapes]
        forward = tenloom_ms(command, parameters, "y", f"y = {layer}")
        both = tenloom_ms(command, parameters, "y, da, db", f"y = {layer}; da, db = differentiate(y, [a, b], head=y)")
        print(f"{layer + ' ' + ' by '.join(shapes):72}{forward:12.3f}{both / forward:15.2f}x", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
