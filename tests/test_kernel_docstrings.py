import ast
from pathlib import Path

import textknn

PACKAGE = Path(textknn.__file__).parent


def is_kernel(node):
    decorators = getattr(node, "decorator_list", [])
    return any(ast.unparse(each).split(".")[-1] in ("kernel", "inner") for each in decorators)


def test_every_kernel_has_a_docstring():
    docstrings = {
        f"{file.relative_to(PACKAGE)}: {node.name}": ast.get_docstring(node)
        for file in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if is_kernel(node)
    }
    assert "text/cutting.py: cut" in docstrings
    assert [name for name, docstring in docstrings.items() if not docstring] == []
