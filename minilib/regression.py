"""Shapley values as a least-squares fit: KernelSHAP and Leverage SHAP (chapters 5, 6).

The two methods solve the same regression, and differ in how they draw its rows.
"""

import numpy as np

from ._utils.typing import CoalitionMatrix, FloatArray, Seed
from .exact import MAX_LABELLED_PLAYERS
from .games.base import Game
from .games.validation import validate_enumerable
from .rows import RowSample, draw_rows, kernel_sizes, leverage_sizes
from .samples.pooling import validate_sample_type
from .samples.statistics import estimate_rounding_error
from .values import Values

# Below either minimum, a few equations dominate the error and intervals undercover.
MIN_EQUATIONS_PER_PLAYER = 4
MIN_UNDRAWN_EQUATIONS = 30

MIN_PIVOT_RATIO = 1e-8  # smallest to largest Cholesky pivot of an invertible matrix
SINGULAR_VALUE_CUTOFF = 1e-10  # relative; discards the null direction of centred rows
MIN_RESIDUAL_FRACTION = 1e-9  # lower bound on 1 - leverage, which is a divisor
RELATIVE_ROUNDING_ERROR = 1e-14  # of a worth, after the arithmetic of the fit


def kernel_shap(
    game: Game,
    budget: int,
    *,
    paired: bool = True,
    replace: bool = False,
    seed: Seed = None,
) -> Values:
    """Estimate Shapley values from rows drawn in proportion to their kernel weight.

    Parameters
    ----------
    game : Game
        The game to value.
    budget : int
        The maximum number of evaluations, at least `minilib.rows.least_budget`.
    paired : bool, default=True
        Whether each coalition is drawn with its complement.
    replace : bool, default=False
        Whether a coalition may be drawn twice. If not, a budget of
        ``2**n_players`` gives the exact values.
    seed : int, Generator or None, default=None
        The source of randomness.

    Returns
    -------
    Values
        Efficient estimates. See `minilib.regression.estimate` for ``stderr``.

    Notes
    -----
    Derived in :ref:`sec-kernel-shap`. ``paired=False, replace=True`` is the basic
    form, with independent rows.

    References
    ----------
    Lundberg and Lee (2017). A unified approach to interpreting model predictions.

    Covert and Lee (2021). Improving KernelSHAP: practical Shapley value estimation
    using linear regression.

    Examples
    --------
    >>> game = Game(lambda S: (S @ np.arange(1, 7)) ** 2 / 21, 6)
    >>> kernel_shap(game, budget=30, seed=0).values.round(6)
    array([1., 2., 3., 4., 5., 6.])
    """
    # 1. Give size s a probability proportional to 1 / (s (n - s)).
    sizes = kernel_sizes(game.n_players)
    # 2. Draw, weight and evaluate the coalitions.
    sample = draw_rows(game, budget, sizes, paired=paired, replace=replace, seed=seed)
    # 3. Solve the weighted regression.
    return estimate(sample)


def leverage_shap(
    game: Game,
    budget: int,
    *,
    paired: bool = True,
    replace: bool = False,
    seed: Seed = None,
) -> Values:
    """Estimate Shapley values from rows drawn in proportion to their leverage.

    Parameters
    ----------
    game : Game
        The game to value.
    budget : int
        The maximum number of evaluations, at least `minilib.rows.least_budget`.
    paired : bool, default=True
        Whether each coalition is drawn with its complement.
    replace : bool, default=False
        Whether a coalition may be drawn twice. If not, a budget of
        ``2**n_players`` gives the exact values.
    seed : int, Generator or None, default=None
        The source of randomness.

    Returns
    -------
    Values
        Efficient estimates. See `minilib.regression.estimate` for ``stderr``.

    Notes
    -----
    Derived in :ref:`sec-leverage-shap`.

    References
    ----------
    Musco and Witter (2025). Provably accurate Shapley value estimation via leverage
    score sampling.

    Examples
    --------
    >>> game = Game(lambda S: (S @ np.arange(1, 7)) ** 2 / 21, 6)
    >>> leverage_shap(game, budget=30, seed=0).values.round(6)
    array([1., 2., 3., 4., 5., 6.])
    """
    # 1. Give every size the probability 1 / (n - 1).
    sizes = leverage_sizes(game.n_players)
    # 2. Draw, weight and evaluate the coalitions.
    sample = draw_rows(game, budget, sizes, paired=paired, replace=replace, seed=seed)
    # 3. Solve the weighted regression.
    return estimate(sample)


def build_centred_regression(
    coalitions: CoalitionMatrix, gains: FloatArray, total: float, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the rows A and targets b, for ``gains`` of v(S) - v(empty)."""
    fractions = coalitions.sum(axis=1) / coalitions.shape[1]
    # 1. Centre each row, so that the minimum-norm solution sums to zero.
    A = coalitions - fractions[:, None]
    # 2. The target is what an equal split of the total leaves unexplained.
    b = gains - fractions * total
    # 3. Scale each equation by the square root of its weight.
    scales = np.sqrt(weights)
    A *= scales[:, None]
    b *= scales
    return A, b


def estimate(sample: RowSample) -> Values:
    """Estimate Shapley values as an equal split plus the least-squares correction.

    Parameters
    ----------
    sample : RowSample
        Weighted rows, from `minilib.rows.draw_rows` or `all_rows`.

    Returns
    -------
    Values
        Efficient estimates. ``stderr`` is None with fewer than 4 equations for each
        player, with fewer than 30 left undrawn, if the sample is rank-deficient, or if
        the fit has no residual: an undrawn coalition may still have one.

    Notes
    -----
    Derived in :ref:`sec-unconstrained-regression`.
    """
    # 1. Build the regression.
    A, b = problem(sample)
    failures = sample.failure_log.validate_rate()
    coverage = sample.coverage
    # 2. Complements have opposite rows, so a pair reduces to one equation.
    if sample.paired:
        A = A[0::2]
        b = (b[0::2] - b[1::2]) / 2
        coverage = coverage[0::2]
    # 3. Solve for the deviations from an equal split.
    beta = solve_least_squares(A, b)
    equal_share = (sample.full - sample.empty) / len(sample.names)
    residuals = b - A @ beta
    stderr = None
    if _has_residual(sample, residuals):
        stderr = compute_stderr(A, residuals, coverage)
    return Values(
        equal_share + beta, stderr, sample.names, sample.evaluations, failures=failures
    )


def problem(sample: RowSample) -> tuple[FloatArray, FloatArray]:
    """Build the weighted regression of a sample, without the efficiency constraint.

    The values are an equal split plus the minimum-norm ``beta`` that minimises
    ``|A @ beta - b|``. The rows are centred, so that ``beta`` sums to zero.

    Parameters
    ----------
    sample : RowSample
        Weighted rows, from `minilib.rows.draw_rows` or `all_rows`.

    Returns
    -------
    A : ndarray of shape (n_coalitions, n_players)
        The weighted, centred rows.
    b : ndarray of shape (n_coalitions,)
        The weighted residuals of an equal split.

    Notes
    -----
    Derived in :ref:`sec-unconstrained-regression`.
    """
    validate_sample_type(sample, RowSample, "draw_rows")
    gains = sample.worths - sample.empty
    total = sample.full - sample.empty
    return build_centred_regression(sample.coalitions, gains, total, sample.weights)


def solve_least_squares(A: FloatArray, b: FloatArray) -> FloatArray:
    """Return the minimum-norm minimiser of ``|A @ beta - b|``, for centred rows."""
    gram = _compute_gram_matrix(A)
    if _is_invertible(gram):
        beta = np.linalg.solve(gram, A.T @ b)
    else:  # the sample does not distinguish some players
        beta = np.linalg.lstsq(A, b, rcond=SINGULAR_VALUE_CUTOFF)[0]
    return beta.astype(float)


def compute_stderr(
    A: FloatArray, residuals: FloatArray, coverage: FloatArray
) -> FloatArray | None:
    """Return the sandwich standard errors, or None where they are unreliable."""
    equation_count, n = A.shape
    if equation_count < MIN_EQUATIONS_PER_PLAYER * n:
        return None
    undrawn_count = np.sum(1 / coverage - 1) if coverage.all() else np.inf
    if undrawn_count < MIN_UNDRAWN_EQUATIONS:
        return None
    gram = _compute_gram_matrix(A)
    if not _is_invertible(gram):
        return None
    influences = A @ np.linalg.inv(gram)  # the derivative of beta in each target
    leverages = np.einsum("ij,ij->i", influences, A)
    # The fit shrinks each squared residual by the factor 1 - leverage.
    variances = residuals**2 / (1 - leverages).clip(MIN_RESIDUAL_FRACTION)
    # Finite population correction: an enumerated size adds no error.
    variances *= (1 - coverage).clip(0)
    return np.sqrt(np.einsum("i,ij,ij->j", variances, influences, influences))


def full_problem(game: Game) -> tuple[FloatArray, FloatArray]:
    """Build the regression with every row, smallest coalitions first.

    Parameters
    ----------
    game : Game
        A game small enough to enumerate.

    Returns
    -------
    A : ndarray of shape (2**n_players - 2, n_players)
        The weighted, centred rows, as in `problem`.
    b : ndarray of shape (2**n_players - 2,)
        The targets.

    Notes
    -----
    Derived in :ref:`sec-unconstrained-regression`.
    """
    return problem(all_rows(game))


def all_rows(game: Game) -> RowSample:
    """Evaluate every row of the regression.

    Parameters
    ----------
    game : Game
        A game small enough to enumerate.

    Returns
    -------
    RowSample
        The ``2**n_players - 2`` proper coalitions, each with its kernel weight.

    Notes
    -----
    Derived in :ref:`sec-shapley-regression`.
    """
    n = game.n_players
    validate_enumerable(n, MAX_LABELLED_PLAYERS)
    return draw_rows(game, 2**n, leverage_sizes(n), paired=False, seed=0)


def gamma(game: Game) -> float:
    """Compute the residual over the explained sum of squares of the full regression.

    Parameters
    ----------
    game : Game
        A game small enough to enumerate.

    Returns
    -------
    float
        0 for an additive game. Infinite if the game is not additive and all its
        Shapley values are equal.

    Notes
    -----
    Derived in :ref:`sec-value-error-bound`.

    References
    ----------
    Musco and Witter (2025). Provably accurate Shapley value estimation via leverage
    score sampling.

    Examples
    --------
    >>> round(gamma(Game(lambda S: S @ [1, 2, 3], 3)), 12)
    0.0
    """
    sample = all_rows(game)
    A, b = problem(sample)
    fitted = A @ solve_least_squares(A, b)
    explained = np.sum(fitted**2)
    residual = np.sum((fitted - b) ** 2)
    max_worth = np.abs([sample.empty, sample.full, *sample.worths]).max()
    tolerance = (RELATIVE_ROUNDING_ERROR * max_worth) ** 2
    if residual <= tolerance:
        return 0.0
    return float(residual / explained) if explained > tolerance else np.inf


def _has_residual(sample: RowSample, residuals: FloatArray) -> bool:
    """Return whether a weighted residual exceeds the rounding error of the worths."""
    weights = sample.weights[0::2] if sample.paired else sample.weights
    rounding_error = estimate_rounding_error(sample.worths, sample.empty, sample.full)
    return bool((np.abs(residuals) > rounding_error * np.sqrt(weights)).any())


def _compute_gram_matrix(A: FloatArray) -> FloatArray:
    # The all-ones vector is in the null space of A'A and orthogonal to A'b. Adding a
    # constant to A'A therefore makes it invertible without changing the solution.
    return A.T @ A + 1 / A.shape[1] ** 2


def _is_invertible(gram: FloatArray) -> bool:
    try:
        pivots = np.linalg.cholesky(gram).diagonal() ** 2
    except np.linalg.LinAlgError:
        return False
    return bool(pivots.min() > MIN_PIVOT_RATIO * pivots.max())
