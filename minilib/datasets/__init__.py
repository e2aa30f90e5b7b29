"""Datasets. All but Click are bundled, and need no download.

>>> import minilib as ml
>>> data = ml.datasets.load("cpu")
>>> data.X.shape, data.split(seed=0).X_train.shape
((8192, 21), (500, 21))
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
