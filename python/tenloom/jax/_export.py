"""Traces a JAX function, and writes it as JSON."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tenloom._core import Error
from tenloom.jax._writer import Writer


class ClosesOverTracer(Error):
    """The function reads a value that an outer transformation is tracing, or a mutable array."""


def trace(function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """Returns a closed jaxpr whose inputs are the arguments' leaves, and the tree of its results."""
    # `lojax` expands the composite primitives, such as that of `searchsorted`, into those of `lax`.
    # JAX remembers a function's trace, with the old values of what it closes over, so it gets a new function.
    traced = jax.jit(functools.partial(function)).trace(*args, **kwargs).lojax
    if len(traced.jaxpr.in_avals) != len(jax.tree.leaves((args, kwargs))):
        raise ClosesOverTracer("cannot compile a function that closes over a traced value or a mutable array")
    return traced.jaxpr, traced.out_tree


def export(
    function: Callable[..., Any], /, *args: Any, path: str | os.PathLike[str] | None = None, **kwargs: Any
) -> str:
    """Returns the jaxpr of `function(*args, **kwargs)` as JSON, whose inputs and outputs are the pytrees' leaves.

    An argument may be a `jax.ShapeDtypeStruct`, with extents from `jax.export.symbolic_shape`. Given a `path`, this
    also writes the JSON there, and large constants go in `.npy` files beside it.
    """
    file = None if path is None else Path(path)
    if file and file.suffix != ".json":
        raise ValueError(f"the path of a jaxpr must end in .json, but is {file}")
    writer = Writer(file.stem if file else None)
    text = writer.write(trace(function, args, kwargs)[0])
    if file:
        for name, array in writer.arrays.items():
            np.save(file.with_name(name), array)
        file.write_text(text + "\n", encoding="utf-8")
    return text
