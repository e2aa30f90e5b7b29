"""A Gaussian prior over the odd part of a game (chapter 7).

A coalition is written as signs: x[i] is 1 if player i is in it, and -1 if not. The
odd part, y(x) = (v(x) - v(-x)) / 2, has the same Shapley values as v, and is a sum of
products of one, three, five, ... signs. The prior draws the coefficient of each
product independently, with a variance that has one factor for each of its players.
"""

from dataclasses import dataclass

import numpy as np

from ._utils.typing import FloatArray

MAX_QUADRATURE_NODES = 64  # exact up to 128 players, and to rounding error beyond


@dataclass(frozen=True, eq=False)
class Prior:
    """A Gaussian process: an additive game, plus layers of interactions, plus noise.

    Attributes
    ----------
    linear : ndarray of shape (n_players,)
        The variance of each player's coefficient in the additive game.
    reach : ndarray of shape (n_layers, n_players)
        The inverse length scales. In a layer, the coefficient of the product over a
        set of players has a variance proportional to the product of their
        ``tanh(reach)``.
    strength : ndarray of shape (n_layers,)
        The variance of each layer.
    noise : float
        The variance of an observation's error.

    Notes
    -----
    Derived in :ref:`sec-surrogate-prior`.
    """

    linear: FloatArray
    reach: FloatArray
    strength: FloatArray
    noise: float

    def covariance(self, X: FloatArray, Z: FloatArray) -> FloatArray:
        """Compute the covariance of the odd part between two sets of coalitions.

        Parameters
        ----------
        X : ndarray of shape (n_rows_x, n_players)
            Coalitions as signs.
        Z : ndarray of shape (n_rows_z, n_players)
            Coalitions as signs.

        Returns
        -------
        ndarray of shape (n_rows_x, n_rows_z)
            The covariance of ``y(x)`` with ``y(z)``, without noise.
        """
        covariance = (X * self.linear) @ Z.T
        for reach, strength in zip(self.reach, self.strength):
            kernel, complement_kernel = compute_product_kernel(X, Z, reach)
            covariance += strength * (kernel - complement_kernel)
        return covariance

    def value_covariance(self, X: FloatArray) -> FloatArray:
        """Compute the covariance of the odd part with the Shapley values.

        Parameters
        ----------
        X : ndarray of shape (n_rows, n_players)
            Coalitions as signs.

        Returns
        -------
        ndarray of shape (n_rows, n_players)
            The covariance of ``y(x)`` with each player's value.

        Notes
        -----
        A value is the integral of a partial derivative of y along the diagonal
        t(1, ..., 1), from t = -1 to 1. That is a polynomial, so quadrature is exact.
        Derived in :ref:`sec-surrogate-values`.
        """
        node_count = min(X.shape[1] // 2 + 1, MAX_QUADRATURE_NODES)
        t, weights = np.polynomial.legendre.leggauss(node_count)
        is_member = X > 0
        covariance = 2 * X * self.linear
        for theta, strength in zip(np.tanh(self.reach), self.strength):
            # 1. Each player's factor at each node, as a member and as a non-member.
            present = 1 + np.outer(t, theta)
            absent = 1 - np.outer(t, theta)
            # 2. The product over all players, times the weight of the node.
            logs = is_member @ np.log(present.T) + ~is_member @ np.log(absent.T)
            products = 2 * strength * weights * np.exp(logs - np.log1p(theta).sum())
            # 3. Replace the player's factor by its derivative, and sum over the nodes.
            covariance += np.where(
                is_member, products @ (theta / present), -products @ (theta / absent)
            )
        return covariance


def compute_product_kernel(
    X: FloatArray, Z: FloatArray, reach: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the kernel, from 0 to 1, of each x with each z and with its complement.

    The kernel is the product over players of (1 + theta x z) / (1 + theta), where
    theta is ``tanh(reach)``. As x z is 1 or -1, it takes only one matrix product.
    """
    inner_products = (X * reach) @ Z.T
    return np.exp(inner_products - reach.sum()), np.exp(-inner_products - reach.sum())
