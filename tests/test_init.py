"""The package loads its public names lazily."""

import subprocess
import sys

import minilib as ml


def test_exact_shapley_imports_no_slow_module():
    program = """
import sys
import minilib as ml
ml.exact_shapley(ml.games.glove(1, 2))
slow_modules = {"cvxpy", "numba", "matplotlib", "ipywidgets", "sklearn", "scipy.stats"}
print(slow_modules & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"


def test_every_public_name_loads():
    assert all(getattr(ml, name) is not None for name in ml.__all__)
