"""The fenced blocks of the README and the manual."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LANGUAGES = {"c", "cmake", "console", "cpp", "diff", "python", "sh", "ten", "text"}


class SnippetError(Exception):
    """A block does not do what its page says."""


@dataclass(frozen=True)
class Block:
    page: Path
    line: int  # That of the opening fence.
    language: str
    text: str

    @property
    def file_name(self) -> str | None:
        """What the first line names, if it is a comment that holds nothing else."""
        match = re.match(r"(?://|#|/\*) ([\w/-]+\.\w+)(?: \*/)?\n", self.text)
        return match[1] if match else None

    def error(self, reason: str) -> SnippetError:
        return SnippetError(f"{self.page}:{self.line}: {reason}")


def all_pages() -> list[Path]:
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def read_blocks(page: Path) -> list[Block]:
    text = page.read_text()
    blocks = []
    for match in re.finditer(r"^ *(```+|~~~+)([^\n]*)\n(.*?)(^ *\1$|\Z)", text, re.MULTILINE | re.DOTALL):
        block = Block(page, text.count("\n", 0, match.start()) + 1, match[2], textwrap.dedent(match[3]))
        if not match[4]:
            raise block.error("the fence is never closed")
        if block.language not in LANGUAGES:
            raise block.error(f"the fence must name one of {', '.join(sorted(LANGUAGES))}")
        blocks.append(block)
    return blocks


def needs_python(page: Path) -> bool:
    return any(block.language == "python" for block in read_blocks(page))
