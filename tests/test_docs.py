"""Runs the examples of README.md and docs/, each page in an empty folder and in order.

Blocks marked python share one namespace a page, and those marked sh run in a shell. A toml or c
block whose first line is a comment that names a file is written to that file.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from quick import need, posix_only

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:# |/\* )([\w.-]+\.(?:toml|c))(?: \*/)?\n")
COMPILER_OR_SIMULATOR = re.compile(r"^(cc|gcc|avr-\w+|simavr) ", re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:|#)([^)#\s]+)")


def blocks(page):
    """Each block's language, code, and the number of the line above its first."""
    text = page.read_text(encoding="utf-8")
    for match in BLOCK.finditer(text):
        indent, language, code = match.groups()
        yield language, re.sub(f"(?m)^{indent}", "", code), text.count("\n", 0, match.start()) + 1


@posix_only
@every_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {"__name__": "__main__"}
    for language, code, line in blocks(page):
        if language == "python":
            exec(compile("\n" * line + code, page, "exec"), namespace)
        elif language == "sh":
            need(*COMPILER_OR_SIMULATOR.findall(code))
            result = subprocess.run(["bash", "-euc", code], capture_output=True, text=True)
            assert result.returncode == 0, f"{page.name}:{line}\n{result.stdout}{result.stderr}"
        elif language in ("toml", "c") and (name := FILE_NAME.match(code)):
            Path(name[1]).write_text(code, encoding="utf-8")


@every_page
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    assert [link for link in LINK.findall(prose) if not (page.parent / link).exists()] == []
