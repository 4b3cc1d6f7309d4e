"""Compares Tenloom's results with JAX's."""

import jax
import jax.numpy as jnp
import numpy as np

import tenloom.jax

# Relative to each element, plus as much of the largest magnitude up to 1. For the half types it is two roundings.
TOLERANCES = {"float64": 1e-12, "float32": 1e-5, "float16": 2.0**-9, "bfloat16": 2.0**-6}


def assert_close(actual, expected):
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for got, wanted in zip(jax.tree.leaves(actual), map(np.asarray, jax.tree.leaves(expected)), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if jnp.issubdtype(wanted.dtype, jnp.floating):
            tolerance = TOLERANCES[wanted.dtype.name]
            got, wanted = got.astype(np.float64), wanted.astype(np.float64)
            scale = min(1, np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance * scale)
        else:
            np.testing.assert_array_equal(got, wanted)


def assert_agrees(function, *args):
    assert_close(tenloom.jax.jit(function)(*args), jax.jit(function)(*args))
