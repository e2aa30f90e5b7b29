"""Compiled code is cached, is never stale, and needs no writable directory."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import minilib

KERNEL_SOURCE = """
from minilib._utils.compilation import compile_with_cache
from .constants import FACTOR

@compile_with_cache()
def scale(x):
    return FACTOR * x
"""
REPORT_SOURCE = """
from package.kernel import scale
print(scale(10), len(scale.stats.cache_hits))
"""
COMPILED_MODULES = [
    path
    for path in sorted(Path(minilib.__file__).parent.rglob("*.py"))
    if any(word in path.read_text("utf-8") for word in ("@compile", "@njit"))
]


@pytest.fixture
def package(tmp_path):
    directory = tmp_path / "package"
    directory.mkdir()
    (directory / "kernel.py").write_text(KERNEL_SOURCE)
    (directory / "constants.py").write_text("FACTOR = 2")
    return directory


def run_kernel(package, **variables):
    """Return the kernel's result and its cache hit count, from a new process."""
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
    command = [sys.executable, "-B", "-c", REPORT_SOURCE]
    output = subprocess.check_output(command, cwd=package.parent, env=environment)
    return tuple(map(int, output.split()))


def test_cache_is_reused_until_another_file_changes(package):
    assert run_kernel(package) == (20, 0)
    assert run_kernel(package) == (20, 1)
    (package / "constants.py").write_text("FACTOR = 3")
    assert run_kernel(package) == (30, 0)


def test_function_compiles_without_a_writable_cache_directory(package):
    # A file blocks a directory of its name even for root, who ignores permissions.
    blocked_path = package / "__pycache__"
    blocked_path.touch()
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocked_path))
    assert run_kernel(package, **variables) == (20, 0)


@pytest.mark.parametrize("path", COMPILED_MODULES, ids=lambda path: path.stem)
def test_compiled_code_uses_only_source_that_the_digest_covers(path):
    module = ast.parse(path.read_text("utf-8"))
    outside_names = {
        alias.asname or alias.name
        for node in module.body
        if isinstance(node, ast.ImportFrom) and node.level > 1
        for alias in node.names
    }
    compiled_functions = [
        node
        for node in module.body
        if isinstance(node, ast.FunctionDef)
        and any(
            ast.unparse(decorator).startswith(("compile", "njit"))
            for decorator in node.decorator_list
        )
    ]
    used_names = {
        node.id
        for function in compiled_functions
        for statement in function.body
        for node in ast.walk(statement)
        if isinstance(node, ast.Name)
    }
    assert compiled_functions
    assert not used_names & outside_names
    assert "cache=True" not in ast.unparse(module)
