"""docs/method.md against the code that it points to, and the papers' own numbering."""

import ast
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "method.md").read_text()
# How many each paper has.
NUMBERED = {
    "Fault risk": {"Eq. ": 21, "Algorithm ": 1, "Table ": 9, "Figure ": 9},
    "Load severity": {"Eq. ": 2, "Table ": 6, "Figure ": 9, "C": 9},
}


def defined(body, prefix=""):
    """The names of functions, constants, classes and their methods."""
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield prefix + node.name
        if isinstance(node, ast.ClassDef):
            yield from defined(node.body, f"{node.name}.")
        if isinstance(node, ast.Assign | ast.AnnAssign):
            yield prefix + ast.unparse(getattr(node, "target", None) or node.targets[0])


def test_each_name_is_defined_in_the_file_that_it_links_to():
    links = re.findall(r"\[`([\w.]+)`\]\(([^)]+\.py)\)", PAGE)
    assert len(links) == PAGE.count(".py)") > 0
    names = {file: set(defined(ast.parse((DOCS / file).read_text()).body)) for _, file in links}
    assert [(name, file) for name, file in links if name not in names[file]] == []


@pytest.mark.parametrize("paper", NUMBERED)
def test_each_numbered_part_of_a_paper_has_one_row(paper):
    tables = PAGE.split(f"\n## {paper}\n")[1].split("\n### Departures\n")[0]
    first_cells = " ".join(re.findall(r"^\| ([^|]+) \|", tables, re.MULTILINE))
    for kind, count in NUMBERED[paper].items():
        numbers = re.findall(rf"\b{re.escape(kind)}(\d+)", first_cells)
        assert sorted(map(int, numbers)) == list(range(1, count + 1)), kind
