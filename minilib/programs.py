"""The programs behind the least core and the nucleolus (chapter 11).

Each row S of ``coalitions`` has a gain, v(S) - v(empty), and ``total`` is the grand
coalition's. A coalition's excess is its gain less the payments x of its members.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.linalg import null_space

from ._utils.typing import CoalitionMatrix, FloatArray, IntArray

type SolverOptions = dict[str, Any]
type Solution = tuple[FloatArray, float]  # the payments x and the subsidy e

# Tolerances are in units of the largest gain.
TOLERANCE = 1e-9
ACTIVE_TOLERANCE = 100 * TOLERANCE  # a constraint with less slack is an equality
MAX_REFINEMENT_VIOLATION = TOLERANCE / 10  # refinement must not raise the subsidy
MAX_REFINEMENT_STEP = 1e-3  # a longer step leads to a different optimum
# The unit of a correction: far above the solvers' error, and small enough that the
# correction's own error is rounding.
CORRECTION_UNIT = 1e-6
MAX_CORRECTED_SUBSIDY = 1e6 * TOLERANCE  # a larger one already has six correct digits

# Lower bounds on row counts, so that a game of few players needs few solver calls.
MIN_INITIAL_CONSTRAINTS = 300
MIN_ADDED_CONSTRAINTS = 100
MIN_REFINEMENT_CANDIDATES = 10_000

# About half of all entries are ones, for which a sparse solver is ten times slower.
DENSE_SOLVER_OPTIONS: SolverOptions = {
    "solver": "PIQP",
    "backend": "dense",
    "max_iter": 100,
    "eps_abs": 1e-10,
    "eps_rel": 1e-11,
    "eps_duality_gap_abs": 1e-10,
    "eps_duality_gap_rel": 1e-10,
}
# Slower, for nearly degenerate programs on which the dense solver does not converge.
FALLBACK_SOLVER_OPTIONS: SolverOptions = {
    "solver": "CLARABEL",
    "tol_feas": 1e-9,
    "tol_gap_abs": 1e-9,
    "tol_gap_rel": 1e-9,
}
# The simplex method ends on a vertex, where a zero dual weight is unambiguous.
SIMPLEX_SOLVER_OPTIONS: SolverOptions = {
    "solver": "HIGHS",
    "presolve": "off",
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
}


def build_least_core_program(
    coalitions: CoalitionMatrix, gains: FloatArray, total: float
) -> tuple[cp.Problem, cp.Variable, cp.Variable, cp.Constraint]:
    """Return the linear program, its variables and its stability constraints."""
    x = cp.Variable(coalitions.shape[1])  # the payments
    e = cp.Variable()  # the subsidy
    efficiency = cp.sum(x) == total
    stability = coalitions @ x + e >= gains
    program = cp.Problem(cp.Minimize(e), [efficiency, stability])
    return program, x, e, stability


def smallest_subsidy(
    coalitions: CoalitionMatrix, gains: FloatArray, total: float
) -> tuple[FloatArray, float, FloatArray]:
    """Solve the linear program of the least core.

    Parameters
    ----------
    coalitions : ndarray of bool, of shape (n_coalitions, n_players)
        The coalitions that are constraints.
    gains : ndarray of shape (n_coalitions,)
        ``v(S) - v(empty)`` for each coalition.
    total : float
        The gain of the grand coalition, to which the payments sum.

    Returns
    -------
    x : ndarray of shape (n_players,)
        Optimal payments, which need not be unique.
    e : float
        The subsidy: the minimum over all payments of the maximum excess.
    weights : ndarray of shape (n_coalitions,)
        The dual weight of each constraint.

    Raises
    ------
    cvxpy.SolverError
        If no optimum is found, as when the program is unbounded.

    Notes
    -----
    Derived in :ref:`sec-least-core`.
    """
    program, x, e, stability = build_least_core_program(coalitions, gains, total)
    solve_program(program)
    return np.array(x.value), np.array(e.value).item(), stability.dual_value


def solve_least_norm_payments(
    coalitions: CoalitionMatrix,
    gains: FloatArray,
    total: float,
    e: float,
    offset: FloatArray | float = 0.0,
) -> FloatArray:
    """Minimise the norm of ``offset + x`` for payments x with no excess above ``e``."""
    x = cp.Variable(coalitions.shape[1])
    efficiency = cp.sum(x) == total
    stability = coalitions @ x + e >= gains
    # Without the constant term, and rescaled, since offset may be far larger than x.
    squared_norm = cp.sum_squares(x) + 2 * cp.sum(cp.multiply(offset, x))
    objective = squared_norm / max(1, np.abs(offset).max())
    solve_program(cp.Problem(cp.Minimize(objective), [efficiency, stability]))
    return np.array(x.value)


def solve_program(
    program: cp.Problem,
    solvers: Sequence[SolverOptions] = (DENSE_SOLVER_OPTIONS, FALLBACK_SOLVER_OPTIONS),
) -> None:
    """Try ``solvers`` in turn, and raise ``SolverError`` if none finds an optimum."""
    failures = []
    for options in solvers:
        try:
            with warnings.catch_warnings(action="ignore"):  # they repeat the status
                program.solve(**options)
        except cp.SolverError as error:
            failures.append(str(error))
            continue
        if program.status == cp.OPTIMAL:
            return
        failures.append(f"the status of {options['solver']} is {program.status}")
    raise cp.SolverError(f"no optimum was found: {'; '.join(failures)}")


def compute_excesses(
    coalitions: CoalitionMatrix, gains: FloatArray, x: FloatArray
) -> FloatArray:
    """Return each coalition's gain less the payments ``x`` of its members."""
    return gains - np.einsum("si,i->s", coalitions, x)  # @ would copy them as floats


def solve_by_constraint_generation(
    solve_relaxation: Callable[[IntArray], Solution],
    coalitions: CoalitionMatrix,
    gains: FloatArray,
    indices: IntArray,
) -> Solution:
    """Add the most violated rows to ``indices`` until none exceeds `TOLERANCE`."""
    batch_size = max(coalitions.shape[1], MIN_ADDED_CONSTRAINTS)
    while True:
        x, e = solve_relaxation(indices)
        violations = compute_excesses(coalitions, gains, x) - e
        violations[indices] = 0
        most_violated_indices = _find_largest_indices(violations, batch_size)
        is_violated = violations[most_violated_indices] > TOLERANCE
        if not is_violated.any():
            return x, e
        indices = np.append(indices, most_violated_indices[is_violated])


def minimise_subsidy(
    coalitions: CoalitionMatrix, gains: FloatArray, min_subsidy: float
) -> Solution:
    """Minimise the subsidy, for a total of 0. ``min_subsidy`` keeps it bounded."""
    n = coalitions.shape[1]

    def solve_relaxation(indices: IntArray) -> Solution:
        rows = np.vstack([coalitions[indices], np.zeros(n, bool)])
        x, e, _ = smallest_subsidy(rows, np.append(gains[indices], min_subsidy), 0)
        return x, e

    indices = _find_largest_indices(gains, max(3 * n, MIN_INITIAL_CONSTRAINTS))
    return solve_by_constraint_generation(solve_relaxation, coalitions, gains, indices)


def minimise_subsidy_and_norm(
    coalitions: CoalitionMatrix, gains: FloatArray, offset: FloatArray | float = 0.0
) -> Solution:
    """Minimise the subsidy and then the norm of ``offset + x``, for a total of 0."""
    # 1. Minimise the subsidy. By duality a finite optimum is an average of gains, so
    # the lower bound changes no finite optimum.
    x, _ = minimise_subsidy(coalitions, gains, min_subsidy=gains.min())
    excesses = compute_excesses(coalitions, gains, x)
    subsidy = max(excesses.max(), gains.min())  # x attains it, so step 2 is feasible

    def solve_relaxation(indices: IntArray) -> Solution:
        # An interior-point solver needs a feasible set with a non-empty interior.
        e = subsidy + TOLERANCE
        rows = coalitions[indices]
        return solve_least_norm_payments(rows, gains[indices], 0, e, offset), e

    # 2. Minimise the norm of the payments, at that subsidy.
    indices = _find_largest_indices(excesses, max(2 * len(x), MIN_INITIAL_CONSTRAINTS))
    x, _ = solve_by_constraint_generation(solve_relaxation, coalitions, gains, indices)
    return x - x.mean(), subsidy


def solve_least_norm_optimum(
    coalitions: CoalitionMatrix, gains: FloatArray, rounding_error: float
) -> Solution:
    """Return the least core for gains of about 1 and a total of 0.

    A small subsidy is accurate to the gains' ``rounding_error``. If the program is
    unbounded it is ``-inf``, and x has the least norm with no excess above any gain.
    """
    # 1. Solve both programs, and improve on the solver's eight digits.
    x, e = minimise_subsidy_and_norm(coalitions, gains)
    x, residual = refine_solution(coalitions, gains, x, e)
    if e < gains.min() + ACTIVE_TOLERANCE and is_unbounded(coalitions, gains):
        return x, -np.inf
    # 2. Correct a small subsidy, if a residual shows structure below those digits.
    if abs(e) < MAX_CORRECTED_SUBSIDY and residual > rounding_error:
        excesses = compute_excesses(coalitions, gains, x)
        step, _ = minimise_subsidy_and_norm(
            coalitions, rescale_excesses(excesses), offset=x / CORRECTION_UNIT
        )
        x = x + CORRECTION_UNIT * step
    return x, float(compute_excesses(coalitions, gains, x).max())


def is_unbounded(coalitions: CoalitionMatrix, gains: FloatArray) -> bool:
    """Return whether every subsidy is feasible. No finite optimum is below a gain."""
    _, e = minimise_subsidy(coalitions, gains, min_subsidy=gains.min() - 1)
    return bool(e < gains.min() - 0.5)


def rescale_excesses(excesses: FloatArray) -> FloatArray:
    """Return the gains of the program for a correction, in `CORRECTION_UNIT`.

    Clipping tightens only constraints that are far from active, and keeps the program
    well scaled.
    """
    return np.maximum((excesses - excesses.max()) / CORRECTION_UNIT, -1)


def refine_solution(
    coalitions: CoalitionMatrix, gains: FloatArray, x: FloatArray, e: float
) -> tuple[FloatArray, float]:
    """Solve the active constraints as equations; keep ``x`` if the result is worse.

    Also return the residual: the largest slack of an active constraint.
    """
    n = len(x)
    excesses = compute_excesses(coalitions, gains, x)
    candidates = _find_largest_indices(excesses, max(4 * n, MIN_REFINEMENT_CANDIDATES))
    active = candidates[excesses[candidates] > e - ACTIVE_TOLERANCE]
    # The unknowns are x and then e. The last equation is sum(x) = 0.
    equations = np.ones((len(active) + 1, n + 1))
    equations[:-1, :-1] = coalitions[active]
    equations[-1, -1] = 0
    refined_x = np.linalg.lstsq(equations, np.append(gains[active], 0))[0][:-1]
    refined_x -= refined_x.mean()
    refined_excesses = compute_excesses(coalitions, gains, refined_x)
    is_optimal = refined_excesses.max() <= e + MAX_REFINEMENT_VIOLATION
    if is_optimal and np.abs(refined_x - x).max() < MAX_REFINEMENT_STEP:
        x = refined_x
        excesses = refined_excesses
    return x, excesses.max() - excesses[active].min(initial=excesses.max())


def solve_lexicographic_optimum(
    coalitions: CoalitionMatrix,
    gains: FloatArray,
    rounding_error: float,
    min_payment: float | None = None,
) -> FloatArray:
    """Minimise the largest excess, fix the coalitions that attain it, and repeat.

    The payments sum to 0, and none is below ``min_payment``. Each iteration removes at
    least one degree of freedom, so there are fewer iterations than players.
    """
    n = coalitions.shape[1]
    x = np.zeros(n)
    fixed_rows = np.ones((1, n))
    directions = null_space(fixed_rows)
    while directions.size:
        # 1. Drop the coalitions in the span of fixed_rows, whose excess is constant.
        projections = coalitions @ directions
        is_free = np.abs(projections).max(axis=1) > TOLERANCE
        coalitions = coalitions[is_free]
        gains = gains[is_free]
        # 2. Minimise the largest excess of the others.
        x, weights = minimise_along_directions(
            coalitions, gains, x, directions, rounding_error, min_payment
        )
        # 3. Fix the coalitions that are active at every optimum, not only at this
        # one. A positive dual weight proves that.
        fixed_rows = np.vstack([fixed_rows, coalitions[weights > TOLERANCE]])
        directions = null_space(fixed_rows)
    return x


def minimise_along_directions(
    coalitions: CoalitionMatrix,
    gains: FloatArray,
    x: FloatArray,
    directions: FloatArray,
    rounding_error: float,
    min_payment: float | None,
) -> tuple[FloatArray, FloatArray]:
    """Move ``x`` to minimise the largest excess; return it and the dual weights.

    A second solve corrects any violation within the solver's tolerance.
    """
    step = cp.Variable(directions.shape[1])
    e = cp.Variable()
    projections = coalitions @ directions
    excesses = compute_excesses(coalitions, gains, x)
    if min_payment is not None:
        # The margin keeps x strictly feasible, even if the bounds allow no other point.
        min_payments = np.minimum(min_payment, x) - rounding_error / len(x)
    for unit in (1, CORRECTION_UNIT):
        stability = projections @ step + e >= excesses
        constraints = [stability]
        if min_payment is not None:
            constraints.append(directions @ step >= (min_payments - x) / unit)
        solve_program(cp.Problem(cp.Minimize(e), constraints), [SIMPLEX_SOLVER_OPTIONS])
        x = x + unit * directions @ np.array(step.value)
        if max(np.max(row.violation()) for row in constraints) <= rounding_error:
            break
        excesses = rescale_excesses(compute_excesses(coalitions, gains, x))
    return x, stability.dual_value


def _find_largest_indices(numbers: FloatArray, count: int) -> IntArray:
    """Return the indices of the ``count`` largest numbers, in descending order."""
    return np.argsort(-numbers, kind="stable")[:count]
