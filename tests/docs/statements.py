"""Runs blocks that are lists of statements.

Those of one page and language are one process, so that a block can use an earlier one's names. It waits for a line of
input before each block and prints DONE after it, which lets the page's other blocks take their turns in between.
"""

import re
import subprocess
from pathlib import Path

from blocks import Block
from shell import Shell

DONE = "-- the block has ended --"
INCLUDE = re.compile(r"^#include .*", re.MULTILINE)


def is_statements(block: Block) -> bool:
    return not block.file_name and not re.search(r"^int main\(", block.text, re.MULTILINE)


def includes_of(blocks: list[Block]) -> str:
    return "".join(f"{line}\n" for block in blocks for line in INCLUDE.findall(block.text))


def body_of(block: Block) -> str:
    return f'#line {block.line + 1} "{block.page}"\n{INCLUDE.sub("", block.text)}'


def c_program(block: Block) -> str:
    return f"{includes_of([block])}int main(void) {{\n{body_of(block)}}}\n"


def cpp_program(blocks: list[Block]) -> str:
    """One source for all pages, since the headers take most of the time. Its argument is the page to run."""
    source = f"#include <cstdio>\n#include <iostream>\n#include <tenloom/tenloom.hpp>\n{includes_of(blocks)}"
    source += "using namespace tenloom;\nint main(int, char** arguments) {\n"
    for page in dict.fromkeys(block.page for block in blocks):
        own = [block for block in blocks if block.page == page]
        source += f'if (std::string_view(arguments[1]) == "{page}") {{\n'
        # Each block is a scope within the last, and so may declare a name again.
        for block in own:
            source += f'std::getchar(); {{\n{body_of(block)}std::cout << "{DONE}" << std::endl;\n'
        source += "}" * len(own) + "}\n"
    return source + "}\n"


def python_program(blocks: list[Block]) -> str:
    source = ""
    for block in blocks:
        text = "\n" * block.line + block.text
        source += f"input()\nexec(compile({text!r}, {str(block.page)!r}, 'exec'))\nprint({DONE!r}, flush=True)\n"
    return source


def start(command: list[str | Path], shell: Shell) -> subprocess.Popen[str]:
    return subprocess.Popen(
        command,
        cwd=shell.folder,
        env=shell.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def advance(process: subprocess.Popen[str], block: Block) -> None:
    """Lets the process run its next block, which is `block`."""
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    output = ""
    for line in process.stdout:
        if DONE in line:
            return
        output += line
    raise block.error(f"status {process.wait()}\n{output}")
