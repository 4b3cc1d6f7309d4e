"""`tenloom.jax.export`: the format, constants and symbolic shapes."""

import json
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tenloom.jax
from agreement import assert_close

random = np.random.default_rng(0)
WEIGHTS = random.uniform(-1, 1, (4, 40)).astype(np.float32)


def test_scan_has_the_same_parameters_under_every_release():
    def f(scale, xs):
        return lax.scan(lambda carry, x: ((carry[1] * scale, carry[0] + x), jnp.sin(x)), (xs[0], xs[1]), xs)

    equations = json.loads(tenloom.jax.export(f, 2.0, np.ones(3)))["jaxpr"]["eqns"]
    (parameters,) = (equation["params"] for equation in equations if equation["primitive"] == "scan")
    assert parameters.pop("jaxpr").keys() == {"jaxpr", "consts"}
    assert parameters == {"length": 3, "num_carry": 2, "num_consts": 1, "reverse": False, "unroll": 1}


def test_constants(tmp_path):
    halves = WEIGHTS.astype(jnp.bfloat16)

    def f(x, *, bias):
        return x @ WEIGHTS + jax.jit(lambda x: x @ halves)(x) + bias, x + np.array([np.inf, -np.inf, np.nan, -0.0])

    x, bias = WEIGHTS[:, :4], WEIGHTS[0]
    path = tmp_path / "layer.json"
    tenloom.jax.export(f, x, bias=bias, path=path)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["layer.0.npy", "layer.1.npy", "layer.json"]
    kernel = tenloom.compile(path)
    for file in list(tmp_path.iterdir()):
        file.unlink()
    for each in (kernel, pickle.loads(pickle.dumps(kernel)), tenloom.compile(tenloom.jax.export(f, x, bias=bias))):
        assert_close(each(x, bias), jax.jit(f)(x, bias=bias))


def test_effects_write_nothing(tmp_path):
    with pytest.raises(tenloom.Error, match="effects"):
        tenloom.jax.export(lambda x: jax.debug.callback(print, x), 1.0, path=tmp_path / "f.json")
    assert not list(tmp_path.iterdir())


def pool(x):
    return lax.reduce_window(x, -np.inf, lax.max, (2, 1), (2, 1), "SAME")


SYMBOLIC = {
    "layer": ("b, 4", lambda x: jax.nn.softmax(x @ WEIGHTS)),
    "mean": ("b, c", lambda x: (x.mean(0), x.var(), x.argmax(0), x * x.shape[0])),
    "reshape": ("b, c", lambda x: (x.reshape(-1), x.T.reshape(x.shape), jnp.tile(x, (2, 1)))),
    "halves": ("2*b, 4", lambda x: x.reshape(-1, 2, 4).sum(1)),
    "concatenate": ("b, c", lambda x: jnp.concatenate([x, x[:1], -x])),
    "slices": ("b, c", lambda x: (x[1:], x[::2], x[::-1], x[-1], x[: x.shape[0] // 2], x[:3])),
    "pad": ("b, c", lambda x: (jnp.pad(x, ((1, 2), (0, x.shape[0]))), lax.pad(x, 0.0, [(0, 0, 1), (1, 0, 0)]))),
    "iota": ("b, c", lambda x: jnp.tril(x) + jnp.arange(x.shape[1])),
    "cumsum": ("b, 4", lambda x: jnp.cumsum(x, 0)),
    "scan": ("b, 4", lambda x: lax.scan(lambda c, row: (jnp.tanh(c + row), c), x[0], x)),
    "gather": ("b, c", lambda x: (x[x.argmax(0)], x.at[x.argmin(0)].add(1))),
    "pool": ("b, 4", pool),
    "conv": ("b, 4", lambda x: lax.conv(x[None, None], WEIGHTS[None, None, :3, :3], (2, 1), "SAME")),
    "gradient": ("b, 4", jax.grad(lambda x: jnp.tanh(pool(x) @ WEIGHTS).mean())),
}


@pytest.mark.parametrize("name", SYMBOLIC)
def test_symbolic_shapes(name):
    shape, function = SYMBOLIC[name]
    kernel = tenloom.compile(tenloom.jax.export(function, jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape), "f4")))
    for b, c in ((1, 3), (7, 18)):
        extents = {"b": b, "2*b": 2 * b, "c": c, "4": 4}
        x = random.uniform(-1, 1, [extents[extent] for extent in shape.split(", ")]).astype(np.float32)
        expected = jax.tree.leaves(jax.jit(function)(x))
        assert_close(list(kernel.run([x])), expected)
        assert_close(list(pickle.loads(pickle.dumps(kernel)).run([x])), expected)


def test_each_export_sees_the_present_weights():
    weights = {"scale": 1.0}

    def model(x):
        return x * weights["scale"]

    for scale in (1.0, 2.0):
        weights["scale"] = scale
        assert tenloom.compile(tenloom.jax.export(model, np.float32(0)))(1.0) == scale


def test_a_call_must_meet_the_constraints():
    shape = jax.export.symbolic_shape("b", constraints=("b >= 4", "mod(b, 2) == 0"))
    kernel = tenloom.compile(tenloom.jax.export(lambda x: x.at[:4].set(1), jax.ShapeDtypeStruct(shape, "f4")))
    assert kernel(np.zeros(6, "f4")).tolist() == [1, 1, 1, 1, 0, 0]
    for size in (0, 2, 5):
        for each in (kernel, pickle.loads(pickle.dumps(kernel))):
            with pytest.raises(tenloom.Error, match="traced for"):
                each(np.zeros(size, "f4"))


def test_a_path_must_be_that_of_json(tmp_path):
    with pytest.raises(ValueError, match="must end in"):
        tenloom.jax.export(lambda x: x, 1.0, path=tmp_path / "model.bak")
