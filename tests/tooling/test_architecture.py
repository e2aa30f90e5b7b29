"""The reading list in docs/architecture.md states each method's length."""

import ast
import math
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
ROW_PATTERN = re.compile(r"^\| \d+ \| (.+) \| (.+) \| (\d+) \|$", re.MULTILINE)


def count_code_lines(module_name):
    """Count the lines that are not blank, comments, docstrings or imports."""
    source = (ROOT / "minilib" / f"{module_name}.py").read_text("utf-8")
    lines = source.splitlines()
    for node in ast.walk(ast.parse(source)):
        is_docstring = isinstance(node, ast.Expr) and isinstance(
            node.value, ast.Constant
        )
        if is_docstring or isinstance(node, ast.Import | ast.ImportFrom):
            for index in range(node.lineno - 1, node.end_lineno):
                lines[index] = ""
    return sum(line.strip()[:1] not in ("", "#") for line in lines)


def test_stated_line_counts_are_the_actual_ones_rounded_up():
    rows = ROW_PATTERN.findall((ROOT / "docs" / "architecture.md").read_text("utf-8"))
    stated = {method: int(line_count) for method, _, line_count in rows}
    actual = {}
    for method, files, _ in rows:
        line_count = sum(map(count_code_lines, re.findall(r"`(.+?)`", files)))
        actual[method] = 10 * math.ceil(line_count / 10)
    assert len(rows) >= 14
    assert stated == actual
