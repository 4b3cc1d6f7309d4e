"""Writes tests/cases/operators/*.txt: programs, seeded inputs, and the outputs of NumPy or PyTorch.

Run it with a Python that has both. The tests only read the files; cases.hpp describes their format.
"""

import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch

from programs import FAMILIES, SIZES, Case

Array = np.ndarray[Any, np.dtype[Any]]

FOLDER = Path(__file__).resolve().parent.parent / "cases" / "operators"
PARAMETER = re.compile(r"\w+: (\w+)\[([^]]*)\]")
STRING_OR_DIMENSION = re.compile(r'"[^"]*"|\b[A-Z]\b')
KINDS = {"f": "float", "i": "int", "u": "uint"}


def dtype_named(name: str) -> np.dtype[Any]:
    return np.dtype(name if name == "bool" else KINDS[name[0]] + name[1:])


def name_of(dtype: np.dtype[Any]) -> str:
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{dtype.itemsize * 8}"


def with_fixed_sizes(text: str, sizes: dict[str, int]) -> str:
    return STRING_OR_DIMENSION.sub(lambda match: str(sizes.get(match[0], match[0])), text)


def extent_of(text: str) -> int:
    """The value of a sum of products of numbers."""
    return sum(int(np.prod([int(factor) for factor in term.split("*")])) for term in text.split("+"))


def draw(random: np.random.Generator, dtype: np.dtype[Any], shape: list[int], below: int | None) -> Array:
    """Floats lie within 2 of 0, and apart from it and from one another, so that no result is at a kink or a tie."""
    if dtype.kind == "b":
        return random.random(shape) < 0.7
    if dtype.kind == "f":
        places = random.choice(800, int(np.prod(shape)), replace=False) - 400
        return ((places + (places >= 0)) / 200).reshape(shape).astype(dtype)
    limits = np.iinfo(dtype)
    least, end = (0, below) if below else (max(limits.min, -999), min(limits.max, 999) + 1)
    return np.asarray(random.integers(least, end, shape), dtype)


def expected_outputs(case: Case, inputs: list[Array]) -> list[Array]:
    """Floats are worked out in f64, and then rounded to the type of the program's."""
    floats = [array.dtype for array in inputs if array.dtype.kind == "f"]
    wide = [torch.from_numpy(array.astype(np.float64) if array.dtype.kind == "f" else array) for array in inputs]
    results = case.expected(*wide)
    arrays = [np.asarray(result) for result in (results if isinstance(results, tuple | list) else [results])]
    return [array.astype(floats[0]) if floats and array.dtype == np.float64 else array for array in arrays]


def line_for(word: str, array: Array) -> str:
    values = array.astype(np.uint8) if array.dtype.kind == "b" else array
    numbers = [str(value).removesuffix(".0") for value in values.flat]
    return " ".join([word, name_of(array.dtype), *map(str, array.shape), ":", *numbers])


def text_of(case: Case) -> str:
    sizes = SIZES | case.sizes
    random = np.random.default_rng(zlib.crc32(case.name.encode()))
    inputs = [
        draw(random, dtype_named(name), [extent_of(text) for text in shape.split(",") if text], case.below)
        for name, shape in PARAMETER.findall(with_fixed_sizes(case.parameters, sizes))
    ]
    outputs = expected_outputs(case, inputs)
    names = "y" if len(outputs) == 1 else ", ".join(f"y{i}" for i in range(len(outputs)))
    program = f"def f({case.parameters}) -> {names} {{ {names} = {case.expression} }}"
    lines = [f"case {case.name}", f"fixed {with_fixed_sizes(program, sizes)}", f"symbolic {program}"]
    lines += [line_for("in", array) for array in inputs] + [line_for("out", array) for array in outputs]
    return "\n".join(lines) + "\n"


def main() -> None:
    header = f"# Written by tests/operators/generate.py, with NumPy {np.__version__} and PyTorch {torch.__version__}.\n"
    for family, cases in FAMILIES.items():
        (FOLDER / f"{family}.txt").write_text("\n".join([header, *map(text_of, cases)]))


if __name__ == "__main__":
    main()
