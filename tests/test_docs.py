"""A block of commands is run here if the comment `<!-- quick -->` stands before it."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from helpers import BIN, ROOT
from typer.main import get_command

from irl_nodes.cli.commands import app

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def each_page(wanted=""):
    pages = [page for page in PAGES if wanted in page.read_text()]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@each_page("<!-- quick -->")
def test_quick_commands_run(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    for block in re.findall(r"<!-- quick -->\n```sh\n(.*?)```", page.read_text(), re.DOTALL):
        done = subprocess.run(
            ["bash", "-ec", block], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, block + done.stderr
    assert len(list(tmp_path.iterdir())) > 1


@each_page("irl ")
def test_every_command_and_flag_that_is_named_exists(page):
    commands = get_command(app).commands
    for line in re.findall(r"(?:^|`)irl ([a-z][^`\n]*)", page.read_text(), re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        flags = {flag for one in commands[name].params for flag in one.opts + one.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= flags, line


@each_page()
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_benchmark_imports():
    """But for the peer's side, which has an environment of its own."""
    folder = ROOT / "benchmarks"
    names = ", ".join(sorted({script.stem for script in folder.rglob("*.py")} - {"peer"}))
    program = f"import sys; sys.path.append('speed'); import {names}"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
