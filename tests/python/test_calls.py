"""Each call gives what JAX does, as do its gradient and its batched form."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from agreement import assert_agrees
from calls import CALLS


def is_float(value):
    return jnp.issubdtype(jnp.result_type(value), jnp.floating)


def has_gradient(call):
    return call.grad and any(map(is_float, call.args))


@pytest.mark.parametrize("name", CALLS)
def test_value(name):
    call = CALLS[name]
    with jax.enable_x64(call.x64):
        assert_agrees(call.function, *call.args)


@pytest.mark.parametrize("name", [name for name, call in CALLS.items() if has_gradient(call)])
def test_grad(name):
    call = CALLS[name]

    def loss(*args):
        # Unequal weights show a gradient that lands in the wrong place.
        random = np.random.default_rng(1)
        results = map(jnp.asarray, filter(is_float, jax.tree.leaves(call.function(*args))))
        return sum((jnp.sum(y * random.uniform(0.5, 1.5, y.shape).astype(y.dtype)) for y in results), start=0.0)

    with jax.enable_x64(call.x64):
        assert_agrees(jax.grad(loss, [place for place, arg in enumerate(call.args) if is_float(arg)]), *call.args)


@pytest.mark.parametrize("name", [name for name, call in CALLS.items() if call.vmap])
def test_vmap(name):
    call = CALLS[name]

    def other(arg):
        if arg.ndim > 0:
            return np.flip(arg)
        return ~arg if arg.dtype == bool else arg + arg.dtype.type(1)

    with jax.enable_x64(call.x64):
        assert_agrees(jax.vmap(call.function, -1), *(np.stack([arg, other(arg)], -1) for arg in call.args))
