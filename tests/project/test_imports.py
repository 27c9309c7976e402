"""The package's modules form no circle."""

import ast
from graphlib import TopologicalSorter

from helpers import ROOT

TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text())
    for path in (ROOT / "orchestrator").rglob("*.py")
    if path.name != "__init__.py"
}


def imported(tree):
    """Also inside functions, and for type checking alone."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{each.name}" for each in node.names))
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: set(imported(tree)) & set(TREES) for name, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(TREES)
