"""Compiles JAX functions with Tenloom, or writes them as JSON for it."""

from tenloom.jax._export import export
from tenloom.jax._jit import Jitted, jit

__all__ = ["Jitted", "export", "jit"]
