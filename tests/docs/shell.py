"""Runs the `sh` and `console` blocks."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from blocks import Block

# A test cannot run these, so from a line that has one to the end of its block only the syntax is checked.
CANNOT_RUN = (
    "apt-get ",
    "pip install ",
    "./dev ",
    "cmake --preset ",  # Builds Tenloom.
    "build-address/",
    "model.safetensors",  # A download.
)

# The commands that measure, and the option by which each is cut short.
TIMED = {"tenloom bench": "--seconds", "tenloom tune": "--budget"}


@dataclass(frozen=True)
class Shell:
    folder: Path
    environment: dict[str, str]

    def attempt(self, script: str) -> subprocess.CompletedProcess[str]:
        for command, option in TIMED.items():
            script = re.sub(rf"({command} .*?) {option} \S+", r"\1", script)
            script = script.replace(f"{command} ", f"{command} {option} 0.02 ")
        return subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, block: Block, script: str) -> None:
        result = self.attempt(script)
        if result.returncode != 0:
            raise block.error(f"status {result.returncode} from\n{script}\n{result.stdout}")


def environment_for(prefix: Path, cache: Path) -> dict[str, str]:
    """That of a user who has installed Tenloom where the system's tools look."""
    libraries = next(prefix.glob("lib*/**/libtenloom.so")).parent
    paths = {
        "PATH": prefix / "bin",
        "CPATH": prefix / "include",
        "LIBRARY_PATH": libraries,
        "LD_LIBRARY_PATH": libraries,
        "CMAKE_PREFIX_PATH": prefix,
    }
    longer = {name: ":".join(filter(None, [str(path), os.getenv(name)])) for name, path in paths.items()}
    return {**os.environ, **longer, "XDG_CACHE_HOME": str(cache)}


def run_script(block: Block, shell: Shell) -> None:
    syntax = subprocess.run(["bash", "-n"], input=block.text, capture_output=True, text=True)
    if syntax.returncode != 0:
        raise block.error(syntax.stderr)
    script = ""
    for line in block.text.splitlines(keepends=True):
        if any(words in line.partition(" #")[0] for words in CANNOT_RUN):
            break
        script += line
    shell.run(block, script)


def without_measures(output: str) -> str:
    """What is left of a report of timings on any machine."""
    return re.sub(r" +", " ", re.sub(r" *\b(\d[\d.e+-]*|avx512|avx2|neon|generic)\b", " #", output))


def matches(shown: str, output: str) -> bool:
    """A line of three dots stands for any lines, and three dots in a line for any part of one."""
    lines = (
        r"(.*\n)*" if line == "..." else re.escape(line).replace(re.escape("..."), ".*") + "\n"
        for line in shown.splitlines()
    )
    return re.fullmatch("".join(lines), output) is not None


def run_session(block: Block, shell: Shell) -> None:
    """Each command must print what follows it, and fail only if that is an error."""
    before, *turns = re.split(r"^\$ ((?:.*\\\n)*.*)\n", block.text, flags=re.MULTILINE)
    if before or not turns:
        raise block.error("a console block starts with `$ `")
    for command, shown in zip(turns[::2], turns[1::2], strict=True):
        result = shell.attempt(command)
        output = result.stdout
        if any(timed in command for timed in TIMED):
            shown, output = without_measures(shown), without_measures(output)
        if not matches(shown, output) or (result.returncode != 0) != ("error:" in shown):
            raise block.error(f"status {result.returncode} and this output from {command}\n{result.stdout}")
