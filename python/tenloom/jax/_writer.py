"""Writes a jaxpr as JSON, with the parameter names of JAX 0.10.2 whichever release traced it."""

import enum
import json
import math
import re
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.extend import core
from numpy.typing import NDArray

from tenloom._arrays import TYPE_NAMES
from tenloom._core import Error

# A constant of more elements than this goes in an array of its own.
_LARGEST_WRITTEN_OUT = 64

# Parameters with no bearing on values. So are all whose values are functions, such as derivative rules.
_IGNORED = frozenset(
    {"sharding", "out_sharding", "in_shardings", "out_shardings", "in_layouts", "out_layouts", "ctx_mesh"}
    | {"devices", "srcs", "copy_semantics", "donated_invars", "keep_unused", "inline", "compiler_options_kvs"}
    | {"precision", "accuracy", "policy", "jvp_jaxpr_fun", "fwd_jaxpr_thunk", "bwd", "symbolic_zeros"}
)

_DIMENSION = re.compile(r"\b[A-Za-z_]\w*\b(?!\()")

# Open jaxprs whose constants are in another parameter.
_CONSTANTS_OF = {"update_jaxpr": "update_consts", "jaxpr": "consts"}


def _type_name(dtype: Any) -> str:
    # The tangent of an integer holds nothing. XLA too makes it a bool.
    if dtype == jax.dtypes.float0:
        return "bool"
    if dtype not in TYPE_NAMES:
        raise Error(f"Tenloom has no element type for {dtype}")
    return TYPE_NAMES[dtype]


def _spell_numbers(value: Any) -> Any:
    if isinstance(value, list):
        return [_spell_numbers(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _stable_parameters(equation: Any) -> dict[str, Any]:
    parameters = {name: value for name, value in equation.params.items() if name not in _IGNORED}
    if equation.primitive.name == "scan" and "ft_in" in parameters:
        # Newer releases group a scan's operands and results in trees, where older ones count them.
        constants, carries, _ = parameters.pop("ft_in").unpack()
        del parameters["ft_out"]
        parameters.update(num_consts=len(constants), num_carry=len(carries))
    if equation.primitive.name == "gather" and parameters.get("fill_value") is not None:
        # JAX converts this only when it compiles.
        parameters["fill_value"] = np.asarray(parameters["fill_value"]).astype(equation.outvars[0].aval.dtype)
    return parameters


def _find_effect(jaxpr: Any) -> str:
    """Names the innermost primitive that has an effect."""
    for equation in jaxpr.eqns:
        if equation.effects:
            inner = [body for body in core.jaxprs_in_params(equation.params) if body.effects]
            return _find_effect(inner[0]) if inner else str(equation.primitive.name)
    return "a mutable array"


def _constraints(avals: Sequence[Any]) -> list[str]:
    """The sizes that JAX took to be at least 0 as it traced. It takes each named dimension to be at least 1."""
    extents = [extent for aval in avals for extent in aval.shape if jax.export.is_symbolic_dim(extent)]
    names = sorted({name for extent in extents for name in _DIMENSION.findall(str(extent))})
    sizes = [f"{name} - 1" for name in names]
    for constraint in extents[0].scope._explicit_constraints if extents else ():
        # The difference of the sides would be simplified by the constraint itself.
        left, right = constraint.e1, constraint.e2
        if set(_DIMENSION.findall(f"{left} {right}")) <= set(names):
            sizes.append(f"({left}) - ({right})")
            if constraint.cmp.name == "EQ":
                sizes.append(f"({right}) - ({left})")
    return sizes


class Writer:
    """Large constants are left in `arrays`, under file names that start with `stem`. With none, all are written out."""

    def __init__(self, stem: str | None) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._stem = stem
        self._variables: dict[Any, dict[str, Any]] = {}
        # Each entry keeps its constant, whose id could otherwise be reused.
        self._files: dict[tuple[int, Any], tuple[str, Any]] = {}

    def write(self, closed: Any) -> str:
        if closed.effects:
            raise Error(f"cannot compile a function with effects, such as that of {_find_effect(closed.jaxpr)}")
        document = self._jaxpr(closed.jaxpr, closed.consts)
        if constraints := _constraints(closed.in_avals):
            document["jaxpr"]["constraints"] = constraints
        return json.dumps(document, separators=(",", ":"), allow_nan=False)

    def _jaxpr(self, jaxpr: Any, constants: Sequence[Any]) -> dict[str, Any]:
        return {
            "jaxpr": {
                "invars": [self._variable(variable) for variable in jaxpr.invars],
                "constvars": [self._variable(variable) for variable in jaxpr.constvars],
                "eqns": [self._equation(equation) for equation in jaxpr.eqns],
                "outvars": [self._atom(atom) for atom in jaxpr.outvars],
            },
            "consts": [self._value(value, var.aval) for var, value in zip(jaxpr.constvars, constants, strict=True)],
        }

    def _equation(self, equation: Any) -> dict[str, Any]:
        parameters = _stable_parameters(equation)
        written: dict[str, Any] = {}
        for name, value in parameters.items():
            if name in _CONSTANTS_OF.values():
                written[name] = []
            elif value is not None and _CONSTANTS_OF.get(name) in parameters and not hasattr(value, "consts"):
                written[name] = self._jaxpr(value, parameters[_CONSTANTS_OF[name]])
            elif not callable(value) or isinstance(value, type):
                written[name] = self._parameter(value)
        return {
            "primitive": equation.primitive.name,
            "params": written,
            "invars": [self._atom(atom) for atom in equation.invars],
            "outvars": [self._variable(variable) for variable in equation.outvars],
        }

    def _parameter(self, value: Any) -> Any:
        # Newer releases have no class for closed jaxprs, since every jaxpr holds its constants.
        if hasattr(value, "consts"):
            return self._jaxpr(value.jaxpr, value.consts)
        if isinstance(value, core.Jaxpr):
            return self._jaxpr(value, [])
        if isinstance(value, enum.Enum | core.Primitive):
            return value.name
        if isinstance(value, np.dtype | type):
            return _type_name(np.dtype(value))
        if hasattr(value, "_asdict"):
            return {name: self._parameter(field) for name, field in value._asdict().items()}
        if isinstance(value, tuple | list):
            return [self._parameter(item) for item in value]
        if isinstance(value, np.generic | np.ndarray | jax.Array):
            return _spell_numbers(np.asarray(value).tolist())
        if value is None or isinstance(value, int | float | str):
            return _spell_numbers(value)
        # A symbolic extent, or else a parameter of a primitive that the importer will refuse by name.
        return str(value)

    def _type(self, aval: Any) -> dict[str, Any]:
        if not hasattr(aval, "dtype"):
            raise Error(f"Tenloom has no type for {aval}")
        return {"shape": self._parameter(aval.shape), "dtype": _type_name(aval.dtype)}

    def _variable(self, variable: Any) -> dict[str, Any]:
        if variable not in self._variables:
            number = len(self._variables)
            self._variables[variable] = {"name": number, "count": number, "suffix": "", "ty": self._type(variable.aval)}
        return self._variables[variable]

    def _atom(self, atom: Any) -> dict[str, Any]:
        if isinstance(atom, core.Literal):
            return {"lit": {"ty": self._type(atom.aval), "val": self._value(atom.val, atom.aval)}}
        return {"var": self._variable(atom)}

    def _value(self, value: Any, aval: Any) -> Any:
        is_void = aval.dtype == jax.dtypes.float0
        array = np.zeros(aval.shape, bool) if is_void else np.asarray(value).astype(aval.dtype, copy=False)
        if self._stem is None or array.size <= _LARGEST_WRITTEN_OUT:
            return _spell_numbers(array.tolist())
        name, _ = self._files.setdefault((id(value), aval.dtype), (f"{self._stem}.{len(self._files)}.npy", value))
        self.arrays[name] = array
        return {"npy": name}
