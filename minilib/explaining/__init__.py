"""Feature attribution: from a fitted model and a table to Shapley values."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
