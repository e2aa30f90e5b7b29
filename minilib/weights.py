"""The weights over coalition sizes that define a semivalue (chapters 1 and 9).

Each function returns n numbers that sum to 1. Entry s is the total weight of the
coalitions of size s that a player can join; those coalitions share it equally.
"""

import numpy as np
from numpy.typing import ArrayLike

from ._utils.typing import FloatArray
from ._utils.validation import validate_inclusion_probability, validate_integer


def shapley(n: int) -> FloatArray:
    """Return the Shapley weights, which are uniform over sizes.

    Parameters
    ----------
    n : int
        The number of players.

    Returns
    -------
    ndarray of shape (n,)
        The weight of each size from 0 to n - 1.

    Notes
    -----
    Derived in :ref:`sec-coalition-formula`.

    Examples
    --------
    >>> shapley(4)
    array([0.25, 0.25, 0.25, 0.25])
    """
    n = validate_integer(n, "n")
    return np.full(n, 1 / n)


def banzhaf(n: int, p: float = 0.5) -> FloatArray:
    """Return the Banzhaf weights, which are binomial over sizes.

    Parameters
    ----------
    n : int
        The number of players.
    p : float, default=0.5
        The inclusion probability of each other player, strictly between 0 and 1.

    Returns
    -------
    ndarray of shape (n,)
        The weight of each size from 0 to n - 1.

    Notes
    -----
    Derived in :ref:`sec-semivalues`.

    Examples
    --------
    >>> banzhaf(3)
    array([0.25, 0.5 , 0.25])
    """
    from scipy.stats import binom  # slow to import, and Shapley values do not need it

    validate_inclusion_probability(p)
    n = validate_integer(n, "n")
    return binom.pmf(np.arange(n), n - 1, p)


def beta(n: int, alpha: float, beta: float) -> FloatArray:
    """Return the Beta Shapley weights, which are beta-binomial over sizes.

    Parameters
    ----------
    n : int
        The number of players.
    alpha : float
        A positive shape parameter. ``alpha > beta`` favours small coalitions.
    beta : float
        A positive shape parameter. ``beta > alpha`` favours large coalitions.

    Returns
    -------
    ndarray of shape (n,)
        The weight of each size from 0 to n - 1.

    Notes
    -----
    Derived in :ref:`sec-semivalues`. Accuracy falls when both parameters are very
    large: the relative error is about 1e-5 at ``alpha = beta = 1e9``.

    Examples
    --------
    >>> beta(3, alpha=2, beta=1).round(4)
    array([0.5   , 0.3333, 0.1667])
    """
    from scipy.stats import betabinom  # slow to import, as in banzhaf

    if not (0 < alpha < np.inf and 0 < beta < np.inf):
        raise ValueError(f"alpha and beta must be positive, not {alpha} and {beta}")
    n = validate_integer(n, "n")
    # SciPy's a favours large sizes, which is the role of beta here.
    weights = betabinom.pmf(np.arange(n), n - 1, a=beta, b=alpha)
    return weights / weights.sum()  # rounding error grows with n, alpha and beta


def validate_weights(weights: ArrayLike, n: int) -> FloatArray:
    """Return ``weights`` as a probability distribution over the sizes 0 to n - 1."""
    w = np.asarray(weights, dtype=float)
    if w.shape != (n,):
        raise ValueError(
            f"weights must have {n} entries, one for each size from 0 to {n - 1}, "
            f"not shape {w.shape}"
        )
    if not (w.min() >= 0 and np.isclose(w.sum(), 1)):
        raise ValueError(
            "weights must be non-negative and sum to 1, but the minimum is "
            f"{w.min():.4g} and the sum is {w.sum():.4g}: entry s is the weight of all "
            "coalitions of size s together"
        )
    return w
