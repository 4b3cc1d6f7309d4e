"""The pages of the manual that need the package, and the runner of all pages, which is in tests/docs."""

import os
import sys
from pathlib import Path

import pytest

import tenloom
from blocks import SnippetError, all_pages, needs_python
from pages import failures_of, install


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    build = Path(tenloom.__file__).parents[2]
    return install(build, tmp_path_factory.mktemp("prefix"))


def write_page(folder, blocks):
    page = folder / "page.md"
    page.write_text("".join(f"```{block}\n```\n" for block in blocks))
    return page


def test_the_pages_with_python_run(prefix, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    pages = [page for page in all_pages() if needs_python(page)]
    assert pages
    failures = failures_of(pages, prefix)
    assert not failures, "\n".join(failures)


def test_blocks_take_turns_and_share_names(prefix, tmp_path):
    blocks = [
        "python\nword = 'one'\nprint(word, file=open('first', 'w'), flush=True)",
        "sh\ncp first second\n./dev test\nfalse",
        "python\nassert open('second').read().strip() == word",
        "console\n$ cat second; seq 3\none\n...\n3",
    ]
    assert failures_of([write_page(tmp_path, blocks)], prefix) == []


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        ("sh\nfalse\ntrue", "status 1"),
        ("sh\nfalse    # after ./dev test", "status 1"),
        ("sh\n./dev test 'open", "unexpected EOF"),
        ("console\n$ echo one\ntwo", "this output"),
        ("console\n$ false", "status 1"),
        ("console\n$ echo error:\nerror:", "status 0"),
        ("python\nmissing", "NameError"),
        ("c\nreturn 3;", "status 3"),
        ("c\n/* lost.c */", "no later block uses lost.c"),
        ("cpp\nint main() { return 3; }", "status 3"),
        ('cpp\nparse("def");', "expected the name"),
        ("cmake\nfind_package(other)", "does not have"),
    ],
)
def test_a_wrong_block_fails_its_page(prefix, tmp_path, block, reason):
    [failure] = failures_of([write_page(tmp_path, [block])], prefix)
    assert "page.md:1: " in failure
    assert reason in failure


@pytest.mark.parametrize("language", ["", "bash"])
def test_a_fence_needs_a_known_language(tmp_path, language):
    with pytest.raises(SnippetError, match="must name one of"):
        needs_python(write_page(tmp_path, [f"{language}\ntrue"]))
