"""The calls that test_calls.py compares with JAX."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import jax
import jax.ad_checkpoint
import jax.numpy as jnp
import numpy as np
from jax import lax, nn


@dataclass
class Call:
    function: Callable
    args: tuple
    grad: bool
    vmap: bool
    x64: bool


CALLS: dict[str, Call] = {}
random = np.random.default_rng(0)


def add(name, function, *args, grad=True, vmap=True, x64=False):
    """`grad` and `vmap` are off where JAX has no rule, or the arguments sit where there is no derivative."""
    assert name not in CALLS, name
    CALLS[name] = Call(function, args, grad, vmap, x64)


def add_each(module, names, *args, **options):
    for name in names.split():
        add(f"{module.__name__.removeprefix('jax.')}.{name}", getattr(module, name), *args, **options)


def together(module, names):
    """One function that makes several calls, since compiling takes most of a test's time."""
    return lambda *args: {name: getattr(module, name)(*args) for name in names.split()}


def floats(*shape, low=-2.0, high=2.0, dtype=np.float32):
    return random.uniform(low, high, shape).astype(dtype)


def ints(*values):
    return np.array(values, np.int32)


def pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def extremes(dtype):
    info = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, info.bits - 1, info.bits, 100, info.max - 1, info.max]
    return np.array(values + ([-1, -2, -7, info.min + 1, info.min] if info.min else []), dtype)


X, Y, CUBE, ROW = floats(3, 5), floats(3, 5), floats(2, 3, 4), floats(5)
UNIT, POSITIVE = floats(3, 5, low=-0.9, high=0.9), floats(3, 5, low=0.2, high=3)
MASK = X > 0
WHOLE = random.integers(-9, 10, (3, 5), np.int32)
EDGES = np.array([0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 3, -3, 1e-3, 60, -60, np.inf, -np.inf, np.nan], np.float32)
SPOILT = np.array([[1, np.nan, 3, np.nan], [np.inf, 2, -np.inf, 2], [-np.inf] * 4, [5, 5, 0, 5]], np.float32)

# Elementwise functions.

ANYWHERE = """abs negative sign floor ceil trunc rint exp exp2 expm1 sin cos tan arctan sinh cosh tanh arcsinh
    cbrt square reciprocal sinc deg2rad isnan isinf isfinite signbit nan_to_num"""
ABOVE_ZERO, WITHIN_ONE = "log log2 log10 log1p sqrt", "arcsin arccos arctanh"
BINARY = """add subtract multiply divide floor_divide remainder fmod maximum minimum fmax fmin arctan2 hypot logaddexp
    logaddexp2 copysign heaviside"""
COMPARISONS = "equal not_equal less less_equal greater greater_equal"
ACTIVATIONS = """relu relu6 sigmoid softplus soft_sign silu log_sigmoid leaky_relu hard_sigmoid hard_silu hard_tanh
    elu celu selu gelu mish squareplus sparse_plus"""

add_each(jnp, ANYWHERE, X)
add_each(jnp, ABOVE_ZERO, POSITIVE)
add_each(jnp, WITHIN_ONE, UNIT)
add_each(jnp, "arccosh", POSITIVE + 1)
add_each(jnp, BINARY, X, ROW)
add_each(jnp, COMPARISONS + " isclose", np.round(X), np.round(Y))
add_each(jnp, "power", POSITIVE, Y)
add_each(jnp, "nextafter", X, Y, grad=False)
add_each(jnp, "logical_and logical_or logical_xor", MASK, Y > 0)
add_each(jnp, "logical_not", MASK)
add_each(jnp, "frexp modf", X * 10, grad=False)
add_each(jnp, "ldexp", X, WHOLE)
add_each(jnp, "gcd lcm", WHOLE, WHOLE[::-1] * 6)
add_each(lax, "erf erfc logistic round", X)
add_each(lax, "rsqrt lgamma digamma bessel_i0e bessel_i1e", POSITIVE)
add_each(lax, "erf_inv", UNIT)
add("polygamma", lambda x: [lax.polygamma(np.float32(n), x) for n in (0, 1, 4)], POSITIVE)
add_each(lax, "zeta", POSITIVE + 1, POSITIVE[::-1], grad=False)
add("igamma", lambda x: (lax.igamma(POSITIVE[::-1], x), lax.igammac(np.float32(1.5), x)), POSITIVE * 2)
add("betainc", lambda x: lax.betainc(POSITIVE, POSITIVE[::-1], x), np.abs(UNIT))
add_each(nn, ACTIVATIONS, X * 3)
add_each(nn, "softmax log_softmax logsumexp standardize glu", CUBE)
add("exact gelu", partial(nn.gelu, approximate=False), X)
add("masked softmax", lambda x, mask: nn.softmax(x, where=mask), X, MASK)
add("one_hot", lambda i: nn.one_hot(i, 4), ints(0, 3, -1, 4))
add("integer_pow", lambda x: [x**n for n in (-3, -1, 0, 1, 2, 5)], X)
add("pow of integers", lambda x, n: (lax.pow(x, n), n ** jnp.abs(n)), X, WHOLE)
add("round to decimals", lambda x: jnp.round(x, 1), X)
add("reduce_precision", lambda x: [lax.reduce_precision(x, *bits) for bits in ((5, 10), (8, 7), (3, 2))], X * 9)
add("where", jnp.where, MASK, X, ROW)
add("select", lax.select, np.bool_(True), X, Y)
add("select_n", lax.select_n, WHOLE % 3, X, Y, UNIT)
add("clamp", lambda x, y: lax.clamp(-y / 2, x, y), X, POSITIVE)
add("clip", lambda x: jnp.clip(x, -1, 0.5), X)
add("iota", lambda x: x * lax.broadcasted_iota(x.dtype, x.shape, 1) + jnp.arange(2, 12, 2), X)
add("linspace", lambda a, b: jnp.linspace(a, b, 7), ROW, ROW * 3)
add("eye", lambda x: x + jnp.eye(3, 5, 1), X)
add("stop_gradient", lambda x: x * lax.stop_gradient(x), X)
add("identities", lambda x: lax.optimization_barrier(jax.device_put(jnp.copy(x))), X)
add("empty", lambda x: jnp.empty(x.shape).at[:].set(x), X)
for name in ("sinpi", "cospi", "tanpi", "asinpi", "acospi", "atanpi", "exp2m1", "log2p1", "one_minus_square"):
    if hasattr(lax, name):
        add_each(lax, name, UNIT)
        add(f"edges of {name}", getattr(lax, name), EDGES, grad=False, vmap=False)
for name, count in (("atan2pi", 2), ("fma", 3), ("fmuladd", 3)):
    if hasattr(lax, name):
        add_each(lax, name, *(X, Y, UNIT)[:count])

# Edge values, and the other element types.

once = partial(add, grad=False, vmap=False)
UNARY = f"{ANYWHERE} {ABOVE_ZERO} {WITHIN_ONE} arccosh"
for dtype in map(np.dtype, (np.float16, jnp.bfloat16, np.float32, np.float64)):
    typed = partial(once, x64=dtype == np.float64)
    edges = EDGES.astype(dtype)
    # JAX's exp2 rounds `x * log(2)` to the type, which in bfloat16 puts 2^60 out by 9%.
    typed(f"{dtype} unary edges", together(jnp, UNARY.replace("exp2", "") if dtype == jnp.bfloat16 else UNARY), edges)
    typed(f"{dtype} lax edges", together(lax, "erf erfc erf_inv logistic round rsqrt lgamma"), edges)
    # JAX 0.10 gives NaN at zero, where later releases give an infinity.
    typed(f"{dtype} digamma edges", lax.digamma, edges[2:] if jax.__version_info__ < (0, 12) else edges)
    typed(f"{dtype} binary edges", together(jnp, f"{BINARY} {COMPARISONS} power"), *pairs(edges))
    typed(f"{dtype} reductions", together(jnp, "sum prod mean max min argmax cumsum"), UNIT.astype(dtype))
    add(f"{dtype} layer", lambda x, w: jnp.tanh(x @ w.T), UNIT.astype(dtype), Y.astype(dtype), x64=dtype == np.float64)
    typed(f"{dtype} constants", lambda x, edges=edges: (x + edges, x[0] + np.tile(edges, 9), x * 0.1), edges)
PARAMETERS = np.array([-1, 0, 0.25, 1, 2, 3.5, 40, np.nan])
# JAX's igamma(0, x) should be 1, but is NaN at 0.25.
once(
    "float64 gamma edges",
    together(lax, "igamma igammac"),
    *pairs(np.where(PARAMETERS == 0.25, 1.25, PARAMETERS)),
    x64=True,
)
once("float64 zeta edges", lambda s, q: (lax.zeta(s, q), lax.polygamma(s + 2, q)), *pairs(PARAMETERS), x64=True)
once(
    "float64 beta edges",
    lambda a, b: [lax.betainc(a, b, x) for x in (0.0, 0.3, 0.9, 1.0, 2.0)],
    *pairs(PARAMETERS),
    x64=True,
)
once("activation edges", together(nn, ACTIVATIONS), EDGES)
once("nextafter edges", lambda x, y: jnp.nextafter(x, y).view(np.int32) * ~jnp.isnan(x + y * 0), *pairs(EDGES[:14]))
once("signs of zeros", lambda x: [jnp.signbit(f(x)) for f in (jnp.negative, jnp.sign, jnp.ceil, lax.round)], EDGES[:-1])
once("clamp edges", lambda x, y: (lax.clamp(x, y, np.float32(1)), lax.clamp(np.float32(0), x, y)), *pairs(EDGES))

INTEGER_BINARY = f"{COMPARISONS} add subtract multiply floor_divide remainder maximum minimum"
BITS = "div rem bitwise_and bitwise_or bitwise_xor shift_left shift_right_logical shift_right_arithmetic"
for dtype in (np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)):
    typed = partial(once, x64=dtype.itemsize == 8)
    values = extremes(dtype)
    typed(f"{dtype} arithmetic", together(jnp, INTEGER_BINARY), *pairs(values))
    typed(f"{dtype} bits", together(lax, BITS), *pairs(values))
    typed(f"{dtype} unary", together(lax, "neg sign bitwise_not population_count clz square"), values)
    typed(f"{dtype} reductions", together(jnp, "abs sum prod max min argmax argmin cumsum any all"), values)
    typed(f"{dtype} wrapping", lambda x: (x @ x, lax.reduce_sum(x, [0]), lax.cumprod(x[1:]), x**3), values)
    typed(
        f"{dtype} casts",
        lambda x, y: (y.astype(x.dtype), [x.astype(t) for t in ("f4", "i1", "u4", "?")]),
        values,
        EDGES * 1e3,
    )
    typed(f"{dtype} indices", lambda x, i: (x.at[i].get(mode="clip"), x.at[i].add(1.0)), ROW, values[:8])
once("bool", together(jnp, f"{COMPARISONS} add multiply maximum minimum dot"), *pairs(np.array([False, True])))
once("float casts", lambda x: [x.astype(t) for t in (np.float16, jnp.bfloat16, bool)], np.append(EDGES, ROW * 1e5))
once("bitcasts", lambda x: [x.view(t) for t in (np.int32, np.uint8, np.int16)], X)
once("widening bitcast", lambda x: lax.bitcast_convert_type(x, np.int32), WHOLE[:, :4].astype(np.int8))

# Movement.

add_each(jnp, "transpose ravel flip fliplr tril triu diagonal trace diff rot90 unstack gradient", CUBE)
add_each(jnp, "diag vander", ROW)
add_each(jnp, "append kron outer", X, Y)
add("reshape", lambda x: (x.reshape(4, 6), x.reshape(3, -1, order="F"), lax.reshape(x, (6, 4), (2, 0, 1))), CUBE)
add("moveaxis", lambda x: jnp.moveaxis(x, 0, 2), CUBE)
add("squeeze", lambda x: jnp.expand_dims(x, (0, 2)).squeeze(0), X)
add("broadcast_to", lambda x: jnp.broadcast_to(x[:, None], (2, 3, 4, 5)), X)
add("concatenate", lambda x, y: (jnp.concatenate([x, y[:0], y]), jnp.hstack([x, y[:, :2]])), X, Y)
add("stack", lambda x, y: [jnp.stack([x, y], axis) for axis in range(3)], X, Y)
add("split", lambda x: jnp.split(x, [1, 1, 4], axis=1), X)
add("tile", lambda x: jnp.tile(x, (2, 1, 3)), X)
add("repeat", lambda x: (jnp.repeat(x, 2, 1), jnp.repeat(x, np.array([2, 0, 1]), 0)), X)
add("roll", lambda x, shift: (jnp.roll(x, 2, 1), jnp.roll(x, shift)), X, np.int32(-4))
add("slices", lambda x: (x[1:, ::2], x[::-1, 4:0:-3], x[-1], x[2:2], lax.slice(x, (0, 1), (3, 5), (2, 3))), X)
add("meshgrid", jnp.meshgrid, ROW, X[:, 0])
add("lax.pad", lambda x, v: lax.pad(x, v, [(1, -1, 2), (-2, 3, 1)]), X, np.float32(7))
add("pad of nothing", lambda x: lax.pad(x[:0], 1.0, [(1, 2, 3), (0, -1, 0)]), X)
for mode in ("constant", "edge", "reflect", "symmetric", "wrap", "mean", "linear_ramp"):
    add(f"pad {mode}", partial(jnp.pad, pad_width=((1, 2), (3, 0)), mode=mode), X)
for start in (ints(1, 2), ints(-1, 9), ints(-20, -2)):
    add(f"dynamic_slice {start}", lambda x, i: lax.dynamic_slice(x, i, (2, 3)), X, start)
    add(f"dynamic_update_slice {start}", lambda x, y, i: lax.dynamic_update_slice(x, y[:2, :3], i), X, Y, start)
add("resize", lambda x: [jax.image.resize(x, (5, 8), method) for method in ("nearest", "linear")], X)

# Reductions.

ALONG_AXES = "sum prod mean var std max min ptp argmax argmin cumsum cumprod any all count_nonzero"
for name in ALONG_AXES.split():
    add(f"numpy.{name}", lambda x, name=name: [getattr(jnp, name)(x, axis=axis) for axis in (None, 0, 2)], CUBE)
for name in ("cumsum", "cumprod", "cummax", "cummin", "cumlogsumexp"):
    add(f"lax.{name}", lambda x, name=name: [getattr(lax, name)(x, 1, reverse) for reverse in (False, True)], X)
    once(f"{name} edges", partial(getattr(lax, name), axis=1), SPOILT)
REDUCTIONS = "sum prod max min argmax argmin nansum nanmax nanmean nanargmin"
once("reduction edges", lambda x: {name: getattr(jnp, name)(x, axis=1) for name in REDUCTIONS.split()}, SPOILT)
once("softmax edges", together(nn, "softmax log_softmax logsumexp"), SPOILT)
add("ties", lambda x: (x.max(1), x.min(), x.argmax(1), x.argmin(0)), np.round(X))
add("empty reductions", lambda x: (x.sum(1), x.prod(1), x.max(1, initial=-1), x.cumsum(1), x @ x.T), X[:, :0])
add("several axes", lambda x: (x.sum((0, 2), keepdims=True), x.max((1, 2)), x.sum(())), CUBE)
add("long sum", lambda x: (x.sum(), x.mean(0), x.max(1)), floats(70, 300, low=0))
add("bitwise reductions", lambda x: [f(x, [1]) for f in (lax.reduce_and, lax.reduce_or, lax.reduce_xor)], WHOLE)
add("lax.reduce", lambda x: lax.reduce(x, 0.0, lambda a, b: a + b + a * b, [1]), UNIT)
add("variadic reduce", lambda x, y: lax.reduce((x, y), (0.0, 1.0), lambda a, b: (a[0] + b[0], a[1] * b[1]), [0]), X, Y)
add("associative_scan", partial(lax.associative_scan, jnp.add, axis=1), X)
add("norm", lambda x: (jnp.linalg.norm(x), jnp.linalg.norm(x, 1, axis=0)), X)
add("searchsorted", lambda x: jnp.searchsorted(np.linspace(-2, 2, 9), x), X)
add("interp", lambda x, y: jnp.interp(x, np.linspace(-1, 1, 5), y), X, ROW)

# Products.

add_each(jnp, "matmul dot", X, floats(5, 4))
add_each(jnp, "inner vdot tensordot vecdot", X, Y)
add_each(jnp, "cross", X.T, Y.T)
add_each(jnp, "convolve correlate polyval", X[:, 0], ROW)
add("large matmul", jnp.matmul, floats(50, 70, low=-0.3, high=0.3), floats(70, 40, low=-0.3, high=0.3))
add("broadcast matmul", jnp.matmul, floats(2, 1, 3, 4), floats(3, 4, 2))
add(
    "dot_general",
    lambda x, y: lax.dot_general(x, y, (((3, 0), (0, 2)), ((2,), (1,)))),
    floats(2, 3, 4, 5),
    floats(5, 4, 2, 3),
)
for source, result in ((np.int8, np.int32), (jnp.bfloat16, np.float32)):
    once(f"dot to {result.__name__}", partial(jnp.dot, preferred_element_type=result), *[(ROW * 60).astype(source)] * 2)
for formula, *shapes in (
    ("bij,bjk->bki", (2, 3, 4), (2, 4, 5)),
    ("ii->i", (4, 4)),
    ("ij,jk,kl->il", (2, 3), (3, 4), (4, 2)),
    ("...i,j->...ji", (2, 3), (4,)),
):
    add(f"einsum {formula}", partial(jnp.einsum, formula), *(floats(*shape) for shape in shapes))
add("attention", partial(nn.dot_product_attention, is_causal=True), *(floats(2, 5, 2, 4) for _ in range(3)))

# Convolutions and windows.

IMAGES = floats(2, 4, 7, 6, low=-1, high=1)


def add_convolution(name, images, weights, window_strides=(1, 1), padding="VALID", **options):
    convolve = partial(lax.conv_general_dilated, window_strides=window_strides, padding=padding, **options)
    add(f"conv {name}", convolve, images, floats(*weights, low=-0.5, high=0.5))


add_convolution("valid", IMAGES, (3, 4, 3, 2))
add_convolution("same, strided", IMAGES, (3, 4, 3, 3), (2, 3), "SAME")
add_convolution("negative padding", IMAGES, (3, 4, 2, 2), padding=((-1, 2), (3, -2)))
add_convolution("dilated weights", IMAGES, (3, 4, 3, 2), rhs_dilation=(2, 3))
add_convolution("dilated images", IMAGES, (3, 4, 3, 2), (2, 1), ((1, 2), (0, 1)), lhs_dilation=(3, 2))
add_convolution("feature groups", IMAGES, (6, 2, 3, 3), feature_group_count=2)
add_convolution("depthwise", IMAGES, (8, 1, 3, 3), padding="SAME", feature_group_count=4)
add_convolution("batch groups", IMAGES, (6, 4, 3, 3), batch_group_count=2)
add_convolution("channels last", IMAGES, (2, 3, 6, 5), padding="SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
add_convolution("mixed layouts", IMAGES, (2, 3, 4, 2), dimension_numbers=("HCWN", "WOIH", "CNWH"))
add_convolution("in one axis", IMAGES[..., 0], (3, 4, 3), (2,), "SAME_LOWER")
add_convolution("in three axes", IMAGES[:, None], (2, 1, 2, 3, 2), (1, 2, 1), "SAME")
add_convolution("wide", floats(1, 16, 12, 12, low=-0.5, high=0.5), (16, 16, 3, 3), padding="SAME")
add("conv_transpose", lambda x, w: lax.conv_transpose(x, w, (2, 2), "SAME"), IMAGES, floats(3, 3, 6, 2))
add("conv patches", lambda x: lax.conv_general_dilated_patches(x, (2, 2), (2, 2), "SAME"), IMAGES)
once(
    "conv to int32",
    partial(lax.conv, window_strides=(1, 1), padding="SAME", preferred_element_type=np.int32),
    *[(IMAGES * 99).astype(np.int8)] * 2,
)

PLANE = floats(7, 6)
for name, start, combine in (("sum", 0.0, lax.add), ("max", -np.inf, lax.max), ("min", np.inf, lax.min)):
    pool = partial(lax.reduce_window, init_value=start, computation=combine, window_dimensions=(3, 2))
    add(f"window {name}", partial(pool, window_strides=(2, 2), padding="VALID"), PLANE)
    add(f"window {name}, overlapping ties", partial(pool, window_strides=(1, 1), padding="SAME"), np.round(PLANE))
    dilated = partial(
        pool, window_strides=(1, 2), padding=((2, 1), (0, 1)), base_dilation=(2, 1), window_dilation=(1, 2)
    )
    add(f"window {name}, dilated", dilated, PLANE, grad=name == "sum")
    once(f"window {name}, edges", partial(pool, window_strides=(1, 1), padding="SAME"), SPOILT)
add("window product", lambda x: lax.reduce_window(x, 1.0, lax.mul, (2, 2), (1, 2), "SAME"), PLANE, grad=False)
add(
    "window tangent",
    lambda x: jax.jvp(lambda x: lax.reduce_window(x, -np.inf, lax.max, (2, 2), (1, 2), "SAME"), [x], [x * x]),
    PLANE,
    grad=False,
)

# Gathers and scatters.

INSIDE, OUTSIDE, DISTINCT = ints(2, 0, 2, 1), ints(1, -1, 7, -9, 1, 3), ints(2, -9, 0, 5)
add("indexing", lambda x, i: (x[i], x[:, i], x[i, i], x[i[:, None], i], x[i[0], 1:]), X, INSIDE)
add("indexing apart", lambda x, i: x[i % 2, :, i], CUBE, INSIDE)
add("indexing outside", lambda x, i: x[i], X, OUTSIDE)
add("take_along_axis", partial(jnp.take_along_axis, axis=1), X, WHOLE)
add(
    "gather of windows",
    lambda x, i: lax.gather(x, i, lax.GatherDimensionNumbers((0, 2), (), (1, 0)), (2, 3), mode="fill"),
    X,
    OUTSIDE.reshape(3, 2) % 4,
)
for mode in ("fill", "clip", "wrap"):
    add(f"take {mode}", partial(jnp.take, axis=1, mode=mode), X, OUTSIDE)
add(
    "fill values",
    lambda x, n, i: (x.at[i].get(mode="fill", fill_value=-np.inf), jnp.take(n, i, 0), jnp.take(n > 0, i, 0)),
    X,
    WHOLE,
    OUTSIDE,
)
for mode, places in (("drop", OUTSIDE), ("clip", OUTSIDE), ("promise_in_bounds", INSIDE)):
    for name in ("add", "subtract", "multiply", "min", "max", "set"):
        # Which of two values lands in one place is unspecified, so `set` gives such places equal values.
        def scatter(x, values, i, name=name, mode=mode):
            return getattr(x.at[i], name)(values[0] if name == "set" else values, mode=mode)

        add(f"scatter {name}, {mode}", scatter, X, floats(len(places), 5), places, grad=name != "multiply")
add("scatter multiply, unique", lambda x, v, i: x.at[:, i].multiply(v, unique_indices=True), X, Y[:, :4], DISTINCT)
add("scatter points", lambda x, v, i: x.at[i, i[::-1]].set(v), X, ROW[:4], DISTINCT)
add("scatter slices", lambda x, y: x.at[1:, ::2].set(y[:2, :3]).at[0].add(1), X, Y)
for mode in ("drop", "clip"):
    windows = partial(lax.scatter_add, dimension_numbers=lax.ScatterDimensionNumbers((1, 2), (), (0, 1)), mode=mode)
    add(f"scatter of windows, {mode}", windows, X, ints(0, 1, 2, 0, 1, 2, -1, 3).reshape(4, 2), floats(4, 2, 3))
add("segment_sum", partial(jax.ops.segment_sum, num_segments=4), floats(6, 2), OUTSIDE)
add("bincount", partial(jnp.bincount, length=4), OUTSIDE)
add("nonzero", partial(jnp.nonzero, size=6), MASK)

# Control flow, and functions within functions.


@jax.custom_jvp
def with_jvp(x):
    return jnp.sin(x)


@jax.custom_vjp
def with_vjp(x):
    return x * x


with_jvp.defjvp(lambda primals, tangents: (with_jvp(*primals), 3 * tangents[0]))
with_vjp.defvjp(lambda x: (with_vjp(x), x), lambda x, head: (jnp.clip(head * x, -0.5, 0.5),))


def recur(weights, start, items, **options):
    def step(carry, item):
        state, count = carry
        return (jnp.tanh(state * weights + item), count + 1), (state.sum(), count)

    return lax.scan(step, (start, 0), items, **options)


def collatz(n):
    return lax.while_loop(
        lambda c: c[0] > 1, lambda c: (jnp.where(c[0] % 2, 3 * c[0] + 1, c[0] // 2), c[1] + 1), (n, 0)
    )


for flag in (False, True):
    add(f"cond {flag}", lambda p, x, y: lax.cond(p, lambda: (x * y, 1), lambda: (jnp.sin(x), 2)), np.bool_(flag), X, Y)
for index in (-1, 1, 5):
    add(f"switch {index}", lambda i, x: lax.switch(i, [jnp.sin, lambda x: x, jnp.zeros_like], x), np.int32(index), X)
add("while_loop", collatz, np.int32(27))
add("while_loop of no steps", collatz, np.int32(1))
add(
    "while_loop on floats",
    lambda x, y: lax.while_loop(lambda c: c.sum() < 99, lambda c: c * 2 + y, x),
    POSITIVE,
    UNIT + 1,
    grad=False,
)
add("fori_loop", lambda x: lax.fori_loop(1, 5, lambda i, x: x.at[:, i].add(jnp.sin(x[:, i - 1])), x), X)
add("fori_loop to a value", lambda n, x: lax.fori_loop(0, n, lambda i, x: x * 0.5 + i, x), np.int32(4), X, grad=False)
add("scan", recur, ROW, Y[0], X)
add("scan in reverse", partial(recur, reverse=True, unroll=2), ROW, Y[0], X)
add("scan of no steps", recur, ROW, Y[0], X[:0])
add("scan that swaps", lambda x, y: lax.scan(lambda c, _: ((c[1], c[0] + c[1]), None), (x, y), length=5)[0], X, Y)
add("scan that forwards", lambda x: lax.scan(lambda c, item: (c, (item, c, x[0])), x[1], x), X)
add("scan of scans", lambda w, x: lax.scan(lambda c, items: (recur(w, c, items)[0][0], c), w, x), CUBE[0, 0], CUBE)
add("cond in scan", lambda x: lax.scan(lambda c, v: (lax.cond(v > 0, jnp.add, jnp.multiply, c, v), c), 1.0, x), ROW)
add("map", partial(lax.map, nn.softmax, batch_size=2), X)
add("piecewise", lambda x: jnp.piecewise(x, [x < -1, x > 1], [jnp.sin, 2.0, jnp.exp]), X)
add("platform_dependent", lambda x: lax.platform_dependent(x, tpu=jnp.tan, cpu=jnp.sin, default=jnp.cos), X)
add("nested jit", lambda x, y: jax.jit(lambda z: jax.jit(jnp.multiply)(z, y) + ROW)(jax.jit(jnp.sin)(x)), X, Y)
add("remat", jax.checkpoint(lambda x, y: jnp.sin(jax.ad_checkpoint.checkpoint_name(x @ y.T, "product"))), X, Y)
add("custom_jvp", with_jvp, X)
add("custom_vjp", with_vjp, X)
add("hessian", jax.hessian(lambda x: nn.logsumexp(x * x)), ROW)
add("results that are not computed", lambda x, _: (x, x, 1.5, ROW, None), X, Y)
