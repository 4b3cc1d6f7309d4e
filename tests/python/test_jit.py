"""`tenloom.jax.jit`: its arguments, its cache, and a whole model."""

import pickle

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tenloom.jax
from agreement import assert_agrees, assert_close

X = np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3)


@tenloom.jax.jit(static_argnames="power")
def raised(x, power=2):
    return x**power if power else {"nothing": x}


def test_pytrees_keywords_and_numbers():
    def f(tree, scale, *, shift, flag):
        return {"sum": tree["a"] * scale + tree["b"][0] + shift, "rest": [None, (jnp.where(flag, scale, 0), shift)]}

    args, kwargs = ({"a": X.T, "b": (jnp.ones(2), None)}, 0.5), {"shift": 3, "flag": True}
    assert_close(tenloom.jax.jit(f)(*args, **kwargs), jax.jit(f)(*args, **kwargs))
    assert tenloom.jax.jit(lambda x: None)(X) is None
    assert tenloom.jax.jit(lambda: jnp.arange(3))().tolist() == [0, 1, 2]


def test_traces_once_for_each_signature():
    traces = []
    jitted = tenloom.jax.jit(lambda x: traces.append(x) or jax.tree.map(lambda leaf: leaf * np.float16(2), x))
    cases = (
        X,
        X[0],
        X.astype(np.float64),
        X.astype(np.int64),
        [X],
        jnp.ones(4),
        1.5,
        1,
        np.float32(2),
        jnp.asarray(2.5),
    )
    for _ in range(2):
        for x in cases:
            assert_close(jitted(x), jax.jit(lambda x: jax.tree.map(lambda leaf: leaf * np.float16(2), x))(x))
        assert len(traces) == len(cases)
    with jax.enable_x64(True):
        assert jitted(X.astype(np.float64)).dtype == np.float64


def test_static_arguments():
    assert_close([raised(X), raised(X, 3), raised(X, power=4), raised(X, 0)], [X**2, X**3, X**4, {"nothing": X}])
    scaled = tenloom.jax.jit(lambda x, by: x * by, static_argnums=-1)
    assert [scaled(np.int32(2), by).dtype for by in (1, 1.0)] == [np.int32, np.float32]
    with pytest.raises(TypeError, match="unhashable"):
        scaled(X, [1])


def test_methods():
    class Layer:
        scale = 3

        @tenloom.jax.jit(static_argnums=0)
        def apply(self, x):
            return x * self.scale

    assert_close(Layer().apply(X), X * 3)


def test_under_transformations():
    assert_agrees(jax.vmap(jax.grad(lambda x: raised(x, 3).sum())), X)


def test_pickling():
    for jitted in (raised, tenloom.jax.jit(jax.nn.softmax, threads=1)):
        assert_close(pickle.loads(pickle.dumps(jitted))(X), jitted(X))


def test_refusals():
    with pytest.raises(tenloom.Error, match=r"effects.*debug_"):
        tenloom.jax.jit(jax.jit(lambda x: jax.debug.print("{}", x)))(X)
    with pytest.raises(tenloom.Error, match="cholesky"):
        tenloom.jax.jit(jnp.linalg.cholesky)(X @ X.T)
    with pytest.raises(tenloom.Error, match="sort"):
        tenloom.jax.jit(jnp.sort)(X)
    with pytest.raises(tenloom.Error, match="a function of its own"):
        tenloom.jax.jit(lambda x: x.at[0].apply(jnp.sin))(X)
    with pytest.raises(tenloom.Error, match="complex64"):
        tenloom.jax.jit(jnp.fft.fft)(X)
    with pytest.raises(tenloom.Error, match="key"):
        tenloom.jax.jit(jax.random.normal)(jax.random.key(0))
    with pytest.raises(tenloom.Error, match="closes over"):
        jax.jit(lambda y: tenloom.jax.export(lambda x: x + y, X))(X)
    with pytest.raises(TypeError):
        raised("text")


class Block(eqx.Module):
    attention: eqx.nn.MultiheadAttention
    mlp: eqx.nn.MLP
    norms: tuple[eqx.nn.LayerNorm, eqx.nn.RMSNorm]

    def __init__(self, width, key):
        first, second = jax.random.split(key)
        self.attention = eqx.nn.MultiheadAttention(4, width, key=first)
        self.mlp = eqx.nn.MLP(width, width, 4 * width, 1, jax.nn.gelu, key=second)
        self.norms = eqx.nn.LayerNorm(width), eqx.nn.RMSNorm(width)

    def __call__(self, x):
        normed = jax.vmap(self.norms[0])(x)
        x += self.attention(normed, normed, normed, mask=jnp.tri(len(x), dtype=bool))
        return x + jax.vmap(self.mlp)(jax.vmap(self.norms[1])(x))


class Transformer(eqx.Module):
    words: eqx.nn.Embedding
    places: eqx.nn.Embedding
    blocks: list[Block]
    head: eqx.nn.Linear

    def __init__(self, words, length, width, key):
        keys = jax.random.split(key, 5)
        self.words = eqx.nn.Embedding(words, width, key=keys[0])
        self.places = eqx.nn.Embedding(length, width, key=keys[1])
        self.blocks = [Block(width, key) for key in keys[2:4]]
        self.head = eqx.nn.Linear(width, words, key=keys[4])

    def __call__(self, tokens):
        x = jax.vmap(self.words)(tokens) + jax.vmap(self.places)(jnp.arange(len(tokens)))
        for block in self.blocks:
            x = block(x)
        return jax.vmap(self.head)(x)


def test_transformer():
    weights, rest = eqx.partition(Transformer(50, 12, 32, jax.random.key(0)), eqx.is_array)
    tokens = np.random.default_rng(0).integers(0, 50, (3, 13))

    def forward(weights, tokens):
        return jax.vmap(eqx.combine(weights, rest))(tokens[:, :-1])

    def loss(weights, tokens):
        return -jnp.take_along_axis(jax.nn.log_softmax(forward(weights, tokens)), tokens[:, 1:, None], 2).mean()

    assert_agrees(forward, weights, tokens)
    assert_agrees(jax.value_and_grad(loss), weights, tokens)


def test_what_jax_is_tracing_is_left_to_it():
    assert jax.grad(lambda w: tenloom.jax.jit(lambda a: a * w)(np.float32(2)))(3.0) == 2
    pick = tenloom.jax.jit(lambda table, i: table[i])
    assert jax.vmap(lambda i: pick(np.float32([5, 6]), i))(jnp.arange(2)).tolist() == [5, 6]


def test_a_static_argument_must_exist():
    with pytest.raises(ValueError, match="static_argnums"):
        tenloom.jax.jit(lambda x: x, static_argnums=1)


def test_edges_of_fills_and_of_the_incomplete_gamma():
    assert tenloom.jax.jit(lambda x: jnp.take(x, 9, fill_value=-1))(np.zeros(2, np.uint8)) == 255
    upper = tenloom.jax.jit(jax.lax.igammac)(np.float32([1e-20, np.inf]), np.float32([1, 0.5]))
    assert 0 <= upper[0] < 1e-7
    assert upper[1] == 1
