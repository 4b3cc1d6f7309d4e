"""usage: pages.py BUILD

Runs the pages of the manual that need no Python package, with the Tenloom that is built in BUILD. The others are left
to tests/python/test_manual.py. docs/testing.md gives the rules, and snippets_test.cpp checks `ten` and `diff` blocks.
"""

import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from blocks import ROOT, Block, SnippetError, all_pages, needs_python, read_blocks
from shell import Shell, environment_for, run_script, run_session
from statements import advance, c_program, cpp_program, is_statements, python_program, start

# These build the file `source` into `program`.
COMPILERS = {
    "c": "cc -std=c99 -Werror=implicit-function-declaration -I. -x c {source} -o {program} -lm",
    "cpp": "c++ -std=c++20 -I. -x c++ {source} -o {program} -ltenloom -ltenloom_runtime",
}


def install(build: Path, prefix: Path) -> Path:
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)
    return prefix


def statements_in(language: str, blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if block.language == language and is_statements(block)]


def check_cmake(block: Block) -> None:
    project = (ROOT / "tests/install/CMakeLists.txt").read_text()
    if missing := set(block.text.splitlines()) - {line.strip() for line in project.splitlines()}:
        raise block.error(f"tests/install/CMakeLists.txt does not have the lines {sorted(missing)}")


def write_file(block: Block, later: list[Block], folder: Path) -> None:
    assert block.file_name
    path = folder / block.file_name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(block.text)
    use = "cmake " if path.name == "CMakeLists.txt" else path.stem if block.language == "python" else path.name
    if block.language != "ten" and not any(re.search(rf"\b{re.escape(use)}", other.text) for other in later):
        raise block.error(f"no later block uses {path.name}")


def run_program(block: Block, shell: Shell) -> None:
    (shell.folder / ".source").write_text(c_program(block) if is_statements(block) else block.text)
    shell.run(block, COMPILERS[block.language].format(source=".source", program=".program") + "\n./.program")


def run_page(blocks: list[Block], shell: Shell, cpp_statements: Path) -> None:
    commands: dict[str, list[str | Path]] = {
        "cpp": [cpp_statements, blocks[0].page],
        "python": [sys.executable, "-c", python_program(statements_in("python", blocks))],
    }
    with ExitStack() as stack:
        processes = {}
        for position, block in enumerate(blocks):
            if block.file_name:
                write_file(block, blocks[position + 1 :], shell.folder)
            elif block.language in commands and is_statements(block):
                if block.language not in processes:
                    processes[block.language] = stack.enter_context(start(commands[block.language], shell))
                    stack.callback(processes[block.language].kill)
                advance(processes[block.language], block)
            elif block.language in COMPILERS:
                run_program(block, shell)
            elif block.language == "sh":
                run_script(block, shell)
            elif block.language == "console":
                run_session(block, shell)
            elif block.language == "cmake":
                check_cmake(block)


def failures_of(pages: list[Path], prefix: Path) -> list[str]:
    """Runs each page in an empty folder, as far as its first failure."""
    contents = [blocks for page in pages if (blocks := read_blocks(page))]
    failures = []
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        environment = environment_for(prefix, work / "cache")
        if cpp := statements_in("cpp", [block for blocks in contents for block in blocks]):
            (work / "all.cpp").write_text(cpp_program(cpp))
            built = Shell(work, environment).attempt(COMPILERS["cpp"].format(source="all.cpp", program="all"))
            if built.returncode != 0:
                return [built.stdout]
        for blocks in contents:
            try:
                run_page(blocks, Shell(Path(tempfile.mkdtemp(dir=work)), environment), work / "all")
            except SnippetError as error:
                failures.append(str(error))
    return failures


def main(build: Path) -> int:
    pages = [page for page in all_pages() if not needs_python(page)]
    with tempfile.TemporaryDirectory() as prefix:
        failures = failures_of(pages, install(build, Path(prefix)))
    print(*failures, f"{len(pages)} pages, {len(failures)} failures", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
