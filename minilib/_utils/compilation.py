"""Compiling with numba, through a disk cache that is never stale and never required."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit


def compile_with_cache[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Return a decorator like ``numba.njit(cache=True, **options)``.

    numba invalidates a cached function only when that function's own file changes.
    Here a change to any source file in or below its directory does so, and compiled
    code must therefore use no function or constant from elsewhere in minilib.
    """

    def compile_function(function: F) -> F:
        directory = Path(inspect.getfile(function)).parent
        # numba names its cache files after the function.
        function.__qualname__ += f"_{compute_source_digest(directory)}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # no cache directory is writable: compile in each process
            return njit(**options)(function)

    return compile_function


@cache
def compute_source_digest(directory: Path) -> str:
    """Hash the contents of the Python files in and below ``directory``."""
    digest = hashlib.sha256()
    for path in sorted(directory.rglob("[!.]*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
