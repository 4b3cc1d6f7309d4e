"""The programs that are timed."""

from collections.abc import Callable
from dataclasses import dataclass

from graph import Graph, Tensor


@dataclass(frozen=True)
class Row:
    family: str
    name: str
    outputs: Callable[[Graph], list[Tensor]]


def label(*shape: int) -> str:
    return "x".join(map(str, shape))


def matmul(*sizes: int) -> Row:
    *batch, m, k, n = sizes
    return Row("matmul", f"matmul {label(*sizes)}", lambda g: [g.matmul(g.input(*batch, m, k), g.input(*batch, k, n))])


def linear(g: Graph, x: Tensor, width: int) -> Tensor:
    return g.add(g.matmul(x, g.weight(x.shape[-1], width, variance=1 / x.shape[-1])), g.weight(width))


def dense(m: int, k: int, n: int) -> Row:
    return Row("matmul", f"dense+relu {label(m, k, n)}", lambda g: [g.relu(linear(g, g.input(m, k), n))])


def conv(depth: int, channels: int, size: int, side: int, stride: int = 1, groups: int = 1, batch: int = 1) -> Row:
    name = f"{'conv' if groups == 1 else 'depthwise'} {side}x{side}/{stride} {depth}->{channels} @{size}"
    return Row(
        "conv3x3" if (side, stride, groups) == (3, 1, 1) else "conv",
        name if batch == 1 else f"{name} batch {batch}",
        lambda g: [g.relu(g.conv(g.input(batch, depth, size, size), channels, side, stride, groups))],
    )


def attention(g: Graph, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    scores = g.scale(g.matmul(query, g.permute(key, [0, 1, 3, 2])), query.shape[-1] ** -0.5)
    return g.matmul(g.softmax(scores), value)


def encoder_layer(g: Graph, tokens: int, width: int, heads: int) -> Tensor:
    x, swap = g.input(1, tokens, width), [0, 2, 1, 3]
    parts = [g.permute(g.reshape(linear(g, x, width), [1, tokens, heads, width // heads]), swap) for _ in range(3)]
    mixed = g.reshape(g.permute(attention(g, *parts), swap), x.shape)
    x = g.layer_norm(g.add(x, linear(g, mixed, width)))
    return g.layer_norm(g.add(x, linear(g, g.gelu(linear(g, x, 4 * width)), width)))


def resnet(g: Graph, depths: list[int], bottleneck: bool) -> Tensor:
    x = g.max_pool(g.relu(g.conv(g.input(1, 3, 224, 224), 64, 7, 2)), 3, 2)
    for width, depth in zip([64, 128, 256, 512], depths, strict=True):
        for stride in [1 if width == 64 else 2] + [1] * (depth - 1):
            y = g.relu(g.conv(g.relu(g.conv(x, width)) if bottleneck else x, width, 3, stride))
            y = g.conv(y, 4 * width) if bottleneck else g.conv(y, width, 3)
            x = g.relu(g.add(y, x if x.shape == y.shape else g.conv(x, y.shape[1], 1, stride)))
    return linear(g, g.reshape(g.global_mean(x), x.shape[:2]), 1000)


def yolov5n(g: Graph) -> list[Tensor]:
    def unit(x: Tensor, channels: int, side: int = 1, stride: int = 1) -> Tensor:
        return g.silu(g.conv(x, channels, side, stride))

    def cross_stage(x: Tensor, channels: int, residuals: int = 0) -> Tensor:
        half = channels // 2
        y = unit(x, half)
        for _ in range(max(residuals, 1)):
            inner = unit(unit(y, half), half, 3)
            y = g.add(y, inner) if residuals else inner
        return unit(g.join(y, unit(x, half)), channels)

    # A name's number is the side of its image.
    x160 = cross_stage(unit(unit(g.input(1, 3, 640, 640), 16, 6, 2), 32, 3, 2), 32, 1)
    x80 = cross_stage(unit(x160, 64, 3, 2), 64, 2)
    x40 = cross_stage(unit(x80, 128, 3, 2), 128, 3)
    pyramid = [unit(cross_stage(unit(x40, 256, 3, 2), 256, 1), 128)]
    while len(pyramid) < 4:
        pyramid.append(g.max_pool(pyramid[-1], 5, 1))
    neck20 = unit(unit(g.join(*pyramid), 256), 128)
    neck40 = unit(cross_stage(g.join(g.upsample(neck20), x40), 128), 64)
    head80 = cross_stage(g.join(g.upsample(neck40), x80), 64)
    head40 = cross_stage(g.join(unit(head80, 64, 3, 2), neck40), 128)
    head20 = cross_stage(g.join(unit(head40, 128, 3, 2), neck20), 256)
    return [g.conv(head, 255) for head in (head80, head40, head20)]


ROWS = [
    matmul(1024, 1024, 1024),
    matmul(2048, 2048, 2048),
    matmul(1000, 777, 513),
    matmul(64, 64, 64),
    matmul(96, 128, 64, 128),
    matmul(4096, 12, 12, 12),
    dense(16, 4096, 4096),
    dense(128, 768, 3072),
    *(conv(channels, channels, size, 3) for channels, size in [(64, 56), (128, 28), (256, 14), (512, 7)]),
    conv(3, 64, 224, 7, stride=2),
    conv(256, 64, 56, 1),
    conv(64, 128, 56, 3, stride=2),
    conv(144, 144, 56, 3, groups=144),
    Row("fused", "softmax 4096x1024", lambda g: [g.softmax(g.input(4096, 1024))]),
    Row("fused", "add+layernorm 4096x768", lambda g: [g.layer_norm(g.add(g.input(4096, 768), g.input(4096, 768)))]),
    Row("fused", "attention 1x12x512x64", lambda g: [attention(g, *(g.input(1, 12, 512, 64) for _ in range(3)))]),
    Row("network", "resnet18 @224", lambda g: [resnet(g, [2, 2, 2, 2], bottleneck=False)]),
    Row("network", "resnet50 @224", lambda g: [resnet(g, [3, 4, 6, 3], bottleneck=True)]),
    Row("network", "yolov5n @640", yolov5n),
    Row("network", "encoder layer 128x768", lambda g: [encoder_layer(g, 128, 768, 12)]),
]
