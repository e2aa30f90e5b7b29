"""Plots of Shapley values. Each function accepts and returns a Matplotlib ``Axes``."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
