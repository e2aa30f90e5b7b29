"""The paper's benchmarks as a grid of stored cells.

``python -m minilib.experiments quick`` runs a small grid, and `read` turns a directory
of results into tidy tables.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
