"""Compiling, and pickling what was compiled."""

import os
import tempfile
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from tenloom import _core

_PICKLED_TEXT = "program.ten"


class Options(TypedDict, total=False):
    """How to compile. Each means what the command's option of that name does."""

    backend: Literal["llvm", "cpp"]
    target: str
    threads: int
    strict: bool
    cache: bool


def check_options(options: Options) -> None:
    for name in options.keys() - Options.__optional_keys__:
        raise TypeError(f"there is no option named {name}; there are: {', '.join(Options.__annotations__)}")


class Kernel(_core.Kernel):
    """A compiled function, from `compile`.

    A call takes the inputs in order, and by keyword any dimensions that their shapes do not fix. It returns a NumPy
    array, or a tuple of them if there are several outputs.
    """

    def __init__(self, program: _core.Program, options: Options) -> None:
        check_options(options)
        super().__init__(
            program,
            options.get("backend", "llvm"),
            options.get("target", "native"),
            options.get("threads", 0),
            options.get("strict", False),
            options.get("cache", True),
        )
        self._program = program
        self._options = options
        self.name = program.name
        self.inputs = tuple(program.inputs)
        self.outputs = tuple(program.outputs)
        self.dimensions = tuple(program.dimensions)

    def __repr__(self) -> str:
        return f"<tenloom.Kernel {self.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # The receiver compiles the text again, so its CPU need not be the sender's.
        with tempfile.TemporaryDirectory() as folder:
            self._program.save_text(Path(folder, _PICKLED_TEXT))
            files = {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}
        return _unpickle, (files, self._options)


def _unpickle(files: dict[str, bytes], options: Options) -> Kernel:
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in files.items():
            Path(folder, name).write_bytes(contents)
        return compile(Path(folder, _PICKLED_TEXT), **options)


def compile(source: str | os.PathLike[str], *, fn: str | None = None, **options: Unpack[Options]) -> Kernel:
    """Compiles `.ten` text, a jaxpr in JSON, or the file of either.

    A string is a path if it is one line with no `{`. `fn` names the function, which by default is the last.
    """
    if not isinstance(source, str) or not ("{" in source or "\n" in source):
        program = _core.load(os.fspath(source), fn)
    elif source.removeprefix("\ufeff").lstrip().startswith("{"):
        program = _core.parse_jaxpr(source, "jaxpr", {}, fn)
    else:
        program = _core.parse(source, fn)
    return Kernel(program, options)
