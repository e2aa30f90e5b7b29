from . import beyond, budgets, figures, legends, panels
from .grid import PRESETS, Grid
from .results import Results, read
from .runner import run

__all__ = [
    "Grid",
    "PRESETS",
    "Results",
    "beyond",
    "budgets",
    "figures",
    "legends",
    "panels",
    "read",
    "run",
]
