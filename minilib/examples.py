"""The three examples that run through the book, each small enough to enumerate."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from . import datasets
from ._utils.typing import Estimator, FloatArray, IntArray
from .games.base import Game


def trio() -> Game:
    """Build the game of three street musicians.

    Returns
    -------
    Game
        The players are ``"singer"``, ``"guitarist"`` and ``"drummer"``. A coalition's
        worth is its earnings in one evening, in euros.

    Examples
    --------
    >>> trio().worth_of({"singer", "drummer"})
    84.0
    """
    earnings = {
        ("singer",): 24,
        ("guitarist",): 12,
        ("drummer",): 0,
        ("singer", "guitarist"): 108,
        ("singer", "drummer"): 84,
        ("guitarist", "drummer"): 24,
        ("singer", "guitarist", "drummer"): 120,
    }
    return Game.from_sets(earnings, ["singer", "guitarist", "drummer"])


class Houses(NamedTuple):
    """A fitted model of house prices, with held-out districts and a background.

    Attributes
    ----------
    model : GradientBoostingRegressor
        Fitted on 3,000 districts.
    X : DataFrame of shape (1000, 8)
        Districts that are not in the training set.
    y : Series of shape (1000,)
        Their median house values, in thousands of dollars.
    background : DataFrame of shape (50, 8)
        Districts from the training set.
    """

    model: Estimator
    X: pd.DataFrame
    y: pd.Series
    background: pd.DataFrame


def houses() -> Houses:
    """Fit boosted trees to the house prices of Californian districts in 1990.

    ``income`` is the median in thousands of dollars, ``age`` is the houses' median age,
    and ``rooms``, ``bedrooms`` and ``occupants`` are averages per household.

    Returns
    -------
    Houses
        The model, which predicts the median house value in thousands of dollars, and
        rows to explain.
    """
    from sklearn.ensemble import GradientBoostingRegressor  # slow to import

    data = datasets.load("california")
    columns = "income age rooms bedrooms population occupants latitude longitude"
    scales = [10, 1, 1, 1, 1, 1, 1, 1]  # the source's income is in units of $10,000
    X = pd.DataFrame(data.X * scales, columns=columns.split()).round(2)
    y = pd.Series(100 * data.y, name="price").round(1)
    rows = np.random.default_rng(0).permutation(len(X))
    train_rows = rows[:3000]
    test_rows = rows[3000:4000]
    model = GradientBoostingRegressor(max_depth=4, random_state=0)
    model.fit(X.iloc[train_rows], y.iloc[train_rows])
    return Houses(model, X.iloc[test_rows], y.iloc[test_rows], X.iloc[train_rows[:50]])


class Dozen(NamedTuple):
    """Training and validation points, in the order that `~minilib.DataGame` takes them.

    Attributes
    ----------
    X_train, X_val : ndarray of shape (n_points, 2)
        The 12 training points and the 200 validation points.
    y_train, y_val : ndarray of shape (n_points,)
        Their labels, 0 or 1.
    """

    X_train: FloatArray
    y_train: IntArray
    X_val: FloatArray
    y_val: IntArray


def dozen() -> Dozen:
    """Build twelve training points in the plane, and 200 validation points.

    Class 0 is normally distributed around (-1, -0.5), and class 1 around (1, 0.5).

    Returns
    -------
    Dozen
        Points 0 to 5 are labelled 0 and points 6 to 11 are labelled 1. Point 5 is
        mislabelled, and points 10 and 11 are duplicates.

    Examples
    --------
    >>> dozen().y_train
    array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1])
    """
    class_0 = [(-2, 0.4), (-1.5, -1.3), (-1, 0.9), (-0.7, -0.4), (0.1, -1.5)]
    mislabelled_point = (1.9, 1.3)
    class_1 = [(0.3, 1.4), (0.6, 0.2), (1.2, 0.9), (2.2, 0.1), (1.3, -0.9), (1.3, -0.9)]
    y_val = np.repeat([0, 1], 100)
    means = np.array([(-1, -0.5), (1, 0.5)])
    X_val = means[y_val] + np.random.default_rng(0).normal(0, 0.85, size=(200, 2))
    X_train = np.array([*class_0, mislabelled_point, *class_1])
    return Dozen(X_train, np.repeat([0, 1], 6), X_val, y_val)
