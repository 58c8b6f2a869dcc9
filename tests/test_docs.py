"""Every example in the docs is run."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import oddsmith
from oddsmith.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PUZZLES = ROOT / "examples/puzzles"
GALLERY = re.findall(
    r"\| `(\w+ \w+\.py.*?)` \| `?(.*?)`? \|$", (ROOT / "docs/puzzles.md").read_text("utf-8"), re.M
)


def blocks(language):
    return [
        pytest.param(block, id=f"{page.name}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        )
    ]


@pytest.mark.parametrize("block", blocks("console"))
def test_command(block):
    line, expected = block.split("\n", 1)
    command = [sys.executable, "-m", *shlex.split(line.removeprefix("$ "))]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=ROOT)
    printed = done.stdout or done.stderr.splitlines(keepends=True)[-1]
    assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize(
    "line", re.findall(r"^oddsmith play [^#\n]*", (ROOT / "docs/table.md").read_text("utf-8"), re.M)
)
def test_game_starts(line):
    command = [sys.executable, "-m", *line.split()]
    done = subprocess.run(command, input="", capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, "Saved." in done.stdout) == (0, True), done.stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>>" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_python(page):
    assert not doctest.testfile(
        str(page), module_relative=False, encoding="utf-8", optionflags=doctest.ELLIPSIS
    ).failed


@pytest.mark.parametrize(("line", "answer"), GALLERY, ids=[line for line, _ in GALLERY])
def test_puzzle(line, answer, monkeypatch):
    monkeypatch.chdir(PUZZLES)
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    pattern = r"\d*".join(map(re.escape, answer.split("...")))
    assert re.search(rf"\s{pattern}\s", done.stdout), done.stdout


def test_the_gallery_has_every_puzzle():
    shown = [line.split()[1] for line, _ in GALLERY]
    assert sorted(shown) == sorted(file.name for file in PUZZLES.glob("*.py"))


@pytest.mark.parametrize("block", blocks("toml"))
def test_rule_file(block, tmp_path):
    (tmp_path / "example.toml").write_text(block)
    assert oddsmith.load(tmp_path / "example.toml").name


@pytest.mark.parametrize("game", ["marbles", "cash-king"])
def test_strategy_file(game, tmp_path):
    (block,) = blocks(f"toml strategy for {game}")
    (tmp_path / "example.toml").write_text(block.values[0])
    assert oddsmith.simulate(game, [tmp_path / "example.toml"], 1000, 1, check=True).agrees


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in (
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            )
