"""Shapley values and related solution concepts: the library of the book.

>>> import minilib as ml
>>> ml.exact_shapley(ml.examples.trio()).values.round(6)
array([70., 34., 16.])

The public names are listed in ``__init__.pyi``. Each one loads on first use,
so that importing the library does not import scikit-learn, numba or cvxpy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
