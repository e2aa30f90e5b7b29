"""Benchmark tasks that measure how useful data values are (chapters 12 and 13)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
