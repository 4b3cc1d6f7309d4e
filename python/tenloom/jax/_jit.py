"""Compiles a JAX function for each signature that it is called with."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable
from types import MethodType
from typing import Any, NamedTuple, Unpack, overload

import jax
import numpy as np

from tenloom import _core
from tenloom._kernel import Kernel, Options, check_options
from tenloom.jax._export import ClosesOverTracer, trace
from tenloom.jax._writer import Writer

_flatten = jax.tree_util.default_registry.flatten
_NUMBERS = (bool, int, float)


class _Compiled(NamedTuple):
    run: Callable[[list[Any]], tuple[Any, ...]]
    results: Any  # The tree that the outputs fill.
    casts: list[tuple[int, Any]]  # The leaves that JAX would narrow to 32 bits, with their new types.


def _find_static(function: Callable[..., Any], numbers: list[int], names: list[str]) -> tuple[set[int], set[str]]:
    """An argument is static whether it comes by position or by keyword."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    count = sum(parameter.kind <= parameter.POSITIONAL_OR_KEYWORD for parameter in parameters)
    is_closed = parameters and all(parameter.kind != parameter.VAR_POSITIONAL for parameter in parameters)
    if is_closed and any(not -count <= number < count for number in numbers):
        raise ValueError(f"static_argnums is {numbers}, but the function takes {count} positional arguments")
    both = [
        (number, parameter.name)
        for number, parameter in enumerate(parameters)
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD and (number in numbers or parameter.name in names)
    ]
    return {*numbers, *(number for number, _ in both)}, {*names, *(name for _, name in both)}


class Jitted:
    """What `jit` returns."""

    def __init__(self, function: Callable[..., Any], numbers: list[int], names: list[str], options: Options) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._static_numbers, self._static_names = _find_static(function, numbers, names)
        self._has_static = bool(numbers or names)
        self._options = options
        self._cache: dict[tuple[Any, ...], _Compiled] = {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        dynamic, static = self._split(args, kwargs) if self._has_static else ((args, kwargs), ())
        leaves, tree = _flatten(dynamic)
        signature = [tree, static, jax.enable_x64.value]
        for leaf in leaves:
            kind = type(leaf)
            if kind is np.ndarray:
                signature.append((leaf.shape, leaf.dtype))
            elif kind in _NUMBERS:
                signature.append(kind)
            elif isinstance(leaf, jax.core.Tracer):
                return self._leave_to_jax(args, kwargs)
            else:
                signature.append(getattr(leaf, "aval", None) or jax.typeof(leaf))
        key = tuple(signature)
        try:
            run, results, casts = self._cache.get(key) or self._cache.setdefault(key, self._compile(dynamic, static))
        except ClosesOverTracer:
            return self._leave_to_jax(args, kwargs)
        for position, dtype in casts:
            leaves[position] = np.asarray(leaves[position]).astype(dtype)
        return results.unflatten(run(leaves))

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        # Under a decorator the function's name leads here, and pickle would not find the function itself by it.
        module = inspect.getmodule(self._function)
        name = getattr(self._function, "__qualname__", "")
        if module and module.__name__ != "__main__" and getattr(module, name, None) is self:
            return name
        return Jitted, (self._function, list(self._static_numbers), list(self._static_names), self._options)

    def _leave_to_jax(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        numbers, names = sorted(self._static_numbers), sorted(self._static_names)
        return jax.jit(self._function, static_argnums=numbers, static_argnames=names)(*args, **kwargs)

    def _split(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, tuple[Any, ...]]:
        """Returns the arguments with None for each static one, and the place, value and type of those."""
        positional, named = list(args), dict(kwargs)
        static: list[tuple[int | str, Any, type]] = []
        for number in self._static_numbers:
            if -len(args) <= number < len(args):
                static.append((number, args[number], type(args[number])))
                positional[number] = None
        for name in self._static_names:
            if name in kwargs:
                static.append((name, kwargs[name], type(kwargs[name])))
                named[name] = None
        return (positional, named), tuple(static)

    def _compile(self, dynamic: Any, static: tuple[Any, ...]) -> _Compiled:
        def with_static(args: Any, kwargs: Any) -> Any:
            args = list(args)
            for place, value, _ in static:
                (args if isinstance(place, int) else kwargs)[place] = value
            return self._function(*args, **kwargs)

        name = re.sub(r"\W", "", getattr(self._function, "__name__", ""), flags=re.ASCII) or "function"
        with_static.__name__ = with_static.__qualname__ = name
        jaxpr, results = trace(with_static, dynamic, {})
        writer = Writer(name)
        text = writer.write(jaxpr)
        if not jaxpr.out_avals:
            return _Compiled(lambda _: (), results, [])
        program = _core.parse_jaxpr(text, name, writer.arrays, None)
        casts = [
            (position, aval.dtype)
            for position, (leaf, aval) in enumerate(zip(_flatten(dynamic)[0], jaxpr.in_avals, strict=True))
            if getattr(leaf, "dtype", aval.dtype) != aval.dtype
        ]
        return _Compiled(Kernel(program, self._options).run, results, casts)


@overload
def jit(
    function: Callable[..., Any],
    /,
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> Jitted: ...
@overload
def jit(
    *, static_argnums: int | Iterable[int] = (), static_argnames: str | Iterable[str] = (), **options: Unpack[Options]
) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> Jitted | Callable[[Callable[..., Any]], Jitted]:
    """Like `jax.jit`, but Tenloom compiles the function, and the leaves of its result are NumPy arrays.

    It is traced again for each new tree, shape, type or static value. Called with values that JAX is tracing, it is
    `jax.jit`, so this goes outermost: `jit(jax.grad(f))`.
    """
    check_options(options)
    numbers = [static_argnums] if isinstance(static_argnums, int) else list(static_argnums)
    names = [static_argnames] if isinstance(static_argnames, str) else list(static_argnames)

    def decorate(function: Callable[..., Any]) -> Jitted:
        return Jitted(function, numbers, names, options)

    return decorate if function is None else decorate(function)
