"""Times calls that add two vectors of four elements, so nearly all is overhead.

usage: ./dev python bench/python_calls.py
"""

import importlib.util
import timeit

import numpy as np

import tenloom


def report(name: str, statement: str, **names: object) -> None:
    best = min(timeit.repeat(statement, globals=names, number=1000, repeat=100)) / 1000
    print(f"{name:40}{best * 1e6:6.2f} us")


def main() -> None:
    kernel = tenloom.compile("def add(a: f32[n], b: f32[n]) -> c { c = a + b }")
    x = np.ones(4, np.float32)
    report("numpy.add", "f(x, x)", f=np.add, x=x)
    report("kernel, NumPy arrays", "f(x, x)", f=kernel, x=x)
    report("kernel.into, NumPy arrays", "f((x, x), (y,))", f=kernel.into, x=x, y=x.copy())
    if importlib.util.find_spec("torch"):
        import torch

        report("kernel, PyTorch tensors", "f(x, x)", f=kernel, x=torch.ones(4))
    if importlib.util.find_spec("jax"):
        import jax

        from tenloom.jax import jit

        report("kernel, JAX arrays", "f(x, x)", f=kernel, x=jax.numpy.ones(4))
        for kind, array in (("NumPy", x), ("JAX", jax.numpy.ones(4))):
            report(f"tenloom.jax.jit, {kind} arrays", "f(x, x)", f=jit(jax.lax.add), x=array)
            report(f"jax.jit, {kind} arrays", "f(x, x).block_until_ready()", f=jax.jit(jax.lax.add), x=array)


if __name__ == "__main__":
    main()
