"""A tensor-expression compiler. `compile` makes a kernel of a program, and `tenloom.jax` of a JAX function."""

from tenloom._core import Error, __version__
from tenloom._kernel import Kernel, Options, compile

__all__ = ["Error", "Kernel", "Options", "__version__", "compile"]
