"""The least core's linear program and its dual."""

import cvxpy as cp
import numpy as np
import pytest
from helpers.known_games import build_core_constraints
from numpy.testing import assert_allclose

import minilib as ml
from minilib import programs


def test_program_solved_directly_gives_the_majority_game_subsidy():
    constraints = build_core_constraints(ml.games.voting([1, 1, 1], 2))
    program, x, e, stability = programs.build_least_core_program(*constraints)
    program.solve()
    assert_allclose([*x.value, e.value], 1 / 3, atol=1e-6)
    assert stability.dual_value.sum() == pytest.approx(1)


def test_dual_weights_are_balanced_and_attain_the_subsidy():
    rows, gains, total = build_core_constraints(ml.games.random_game(5, seed=0))
    _, e, weights = programs.smallest_subsidy(rows, gains, total)
    player_weights = weights @ rows
    assert_allclose(player_weights, player_weights[0])
    assert_allclose(weights.sum(), 1)
    assert_allclose(weights @ gains - player_weights[0] * total, e)


def test_unbounded_program_raises():
    with pytest.raises(cp.SolverError, match="unbounded"):
        programs.smallest_subsidy(np.array([[True, False]]), np.array([1.0]), 1.0)


def test_fallback_solver_runs_after_a_solver_error():
    constraints = build_core_constraints(ml.games.voting([1, 1, 1], 2))
    program, _, e, _ = programs.build_least_core_program(*constraints)
    missing_solver = {"solver": "MISSING"}
    programs.solve_program(program, [missing_solver, programs.FALLBACK_SOLVER_OPTIONS])
    assert e.value == pytest.approx(1 / 3)
    with pytest.raises(cp.SolverError, match="no optimum was found.*MISSING"):
        programs.solve_program(program, [missing_solver])
