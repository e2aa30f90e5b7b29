"""The least core and the nucleolus, against known answers and optimality conditions."""

from functools import partial

import numpy as np
import pytest
from helpers import oracles
from helpers.known_games import build_core_constraints
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn.neighbors import KNeighborsClassifier

import minilib as ml
from minilib import core
from minilib._utils.failures import record_fits
from minilib.samples import CoalitionSample, draw_subsets

SAMPLINGS = ["sizes", "uniform", "halves"]
EXACT_METHODS = [ml.least_core, ml.nucleolus]


def assert_least_core(values, rows, gains, total):
    """Assert that the subsidy is minimal, and that no optimum has a smaller norm."""
    x = values.values
    n = len(x)
    rows_with_subsidy = np.column_stack([rows, np.ones(len(rows))])
    options = {"bounds": (None, None), "b_eq": [total]}
    cost = np.eye(n + 1)[n]
    e = linprog(cost, -rows_with_subsidy, -gains, [[1] * n + [0]], **options).fun
    assert_allclose([values.subsidy, max(gains - rows @ x)], e, atol=1e-7)
    assert_allclose(x.sum(), total, atol=1e-12)
    min_projection = linprog(x, -rows, e - gains + 1e-10, [[1] * n], **options).fun
    assert min_projection > x @ x - 1e-6


def assert_kohlberg_criterion(x, rows, gains, players_at_bound=()):
    """Assert that the coalitions above each level of excess are balanced."""
    excesses = gains - rows @ x
    n = len(x)
    singletons = np.eye(n)[list(players_at_bound)]
    for level in np.unique(excesses.round(7))[::-1]:
        top_rows = rows[excesses > level - 1e-6]
        columns = np.vstack([top_rows, singletons, -np.ones(n)]).T
        bounds = [(1, None)] * len(top_rows) + [(0, None)] * (len(singletons) + 1)
        cost = np.zeros(len(bounds))
        assert linprog(cost, A_eq=columns, b_eq=np.zeros(n), bounds=bounds).success
        if np.linalg.matrix_rank(np.vstack([top_rows, np.ones(n)])) == n:
            return


@st.composite
def draw_degenerate_game(draw):
    """Draw a game with few distinct worths, whose programs are highly degenerate."""
    n = draw(st.integers(2, 6))
    level_count = draw(st.sampled_from([2, 3, 100]))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    return ml.Game.from_table(rng.integers(level_count, size=2**n) / level_count)


def build_bankruptcy_game(estate, claims):
    return ml.Game(lambda S: np.maximum(0, estate - ~S @ claims), len(claims))


@given(draw_degenerate_game())
def test_least_core_is_the_optimum_of_least_norm(game):
    assert_least_core(ml.least_core(game), *build_core_constraints(game))


@given(draw_degenerate_game())
def test_nucleolus_meets_kohlbergs_criterion_and_is_in_the_least_core(game):
    values = ml.nucleolus(game)
    rows, gains, total = build_core_constraints(game)
    assert_kohlberg_criterion(values.values, rows, gains)
    assert_allclose(sum(values), total, atol=1e-12)
    assert_allclose(values.subsidy, ml.least_core(game).subsidy, atol=1e-8)


@given(draw_degenerate_game())
def test_individual_rationality_is_satisfied_or_raises(game):
    rows, gains, total = build_core_constraints(game)
    singleton_gains = gains[: game.n_players]
    if singleton_gains.sum() > total + 1e-9:
        with pytest.raises(ValueError, match="individually_rational cannot be met"):
            ml.nucleolus(game, individually_rational=True)
    else:
        x = ml.nucleolus(game, individually_rational=True).values
        assert (x > singleton_gains - 1e-9).all()
        assert_kohlberg_criterion(
            x, rows, gains, np.flatnonzero(x < singleton_gains + 1e-9)
        )


def test_prenucleolus_can_violate_individual_rationality():
    game = ml.Game.from_sets(
        lambda S: {(0, 1): 10, (0, 1, 2): 2}.get(tuple(sorted(S)), 0), 3
    )
    assert_allclose(ml.nucleolus(game), [3, 3, -4])
    assert_allclose(
        ml.nucleolus(game, individually_rational=True), [1, 1, 0], atol=1e-12
    )


@pytest.mark.parametrize(
    ("estate", "expected"),
    [(100, [100 / 3] * 3), (200, [50, 75, 75]), (300, [50, 100, 150])],
)
def test_nucleolus_follows_the_talmud_rule_with_three_claims(estate, expected):
    assert_allclose(
        ml.nucleolus(build_bankruptcy_game(estate, [100, 200, 300])), expected
    )


def test_nucleolus_follows_the_talmud_rule_with_nine_claims():
    claims = np.array([2, 4, 4, 10, 30, 30, 50, 90, 200])
    awards = np.minimum(claims / 2, 20)
    assert_allclose(ml.nucleolus(build_bankruptcy_game(awards.sum(), claims)), awards)
    assert_allclose(
        ml.nucleolus(build_bankruptcy_game(420 - awards.sum(), claims)), claims - awards
    )


@pytest.mark.parametrize("class_count", [2, 3])
def test_data_game_solutions_satisfy_the_optimality_conditions(class_count):
    rng = np.random.default_rng(0)
    y = np.arange(48) % class_count
    X = rng.normal(size=(48, 2)) + y[:, None]
    labels = np.array(list("cab"))[y]
    game = ml.DataGame(KNeighborsClassifier(3), X[:8], labels[:8], X[8:], labels[8:])
    rows, gains, total = build_core_constraints(game)
    assert_least_core(ml.least_core(game), rows, gains, total)
    assert_kohlberg_criterion(ml.nucleolus(game).values, rows, gains)


@pytest.mark.parametrize("method", EXACT_METHODS)
def test_classic_games_match_known_solutions(method):
    squares = method(ml.Game(lambda S: S.sum(axis=1) ** 2, 3))
    assert_allclose([*squares, squares.subsidy], [3, 3, 3, -2])
    gloves = method(ml.games.glove(2, 3))
    assert_allclose([*gloves, gloves.subsidy], [1, 1, 0, 0, 0, 0], atol=1e-13)
    assert gloves.subsidy == 0
    majority = method(ml.games.voting([1, 1, 1], 2))
    assert_allclose([*majority, majority.subsidy], 1 / 3)
    assert_array_equal(method(ml.Game(lambda S: np.full(len(S), 7), 4)), 0)


@pytest.mark.parametrize("method", EXACT_METHODS)
def test_one_and_two_player_games_match_known_solutions(method):
    assert list(method(ml.Game(lambda S: 2 + 3 * S[:, 0], 1))) == [3]
    pair = method(ml.Game.from_sets({"a": 1, "b": 2, ("a", "b"): 5}, ["a", "b"]))
    assert_allclose([pair["a"], pair["b"], pair.subsidy], [2, 3, -1])


@pytest.mark.parametrize("scale", [1, 1e-6, 1e12])
@pytest.mark.parametrize(
    "method", [*EXACT_METHODS, lambda g: ml.least_core(g, 200, seed=0)]
)
def test_scaling_the_game_scales_the_values(method, scale):
    weights = np.arange(1, 13) * scale
    assert_allclose(method(ml.games.additive(weights)), weights)
    game = ml.games.random_game(8, seed=0)
    unscaled = method(game)
    scaled = method(game * scale)
    assert_allclose(
        np.divide([*scaled, scaled.subsidy], scale), [*unscaled, unscaled.subsidy]
    )


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_constraint_generation_reaches_the_optimum_of_the_whole_sample(sampling):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=30)
    game = ml.Game(
        lambda S: 1 + np.tanh(S @ weights / 4) + rng.normal(0, 0.1, len(S)), 30
    )
    sample = core.draw(game, 2000, sampling, seed=0)
    gains = sample.worths - sample.empty
    total = sample.full - sample.empty
    assert_least_core(core.solve(sample), sample.coalitions.astype(float), gains, total)


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("budget", [4, 17, 1023])
def test_few_constraints_give_finite_values_within_the_budget(sampling, budget):
    game, evaluated = oracles.record_coalitions(ml.games.random_game(10, seed=1))
    values = ml.least_core(game, budget, sampling, seed=0)
    assert len(evaluated) == values.evaluations == budget
    assert sampling != "sizes" or len(set(evaluated)) == budget
    assert np.abs([*values, values.max_excess]).max() < 50
    assert_array_equal(ml.least_core(game, budget, sampling, seed=0), values)


@given(st.integers(4, 70), st.sampled_from(SAMPLINGS), st.integers(0, 99))
def test_sampled_subsidy_is_a_lower_bound(budget, sampling, seed):
    game = ml.games.random_game(6, seed) + ml.games.additive(np.arange(6) * 9)
    sampled = ml.least_core(game, budget, sampling, seed)
    assert sampled.subsidy <= ml.least_core(game).subsidy + 1e-7
    assert sampled.is_lower_bound == (budget < 2**6)
    assert sampling != "sizes" or np.isfinite(sampled.subsidy)


def test_sampled_subsidy_is_displayed_as_a_lower_bound():
    game = ml.games.voting([1] * 15, 8)
    sampled = ml.least_core(game, 30, seed=0)
    assert repr(sampled).endswith("subsidy at least 0")
    assert "subsidy at least 0" in sampled._repr_html_()
    assert repr(ml.least_core(game)).endswith("subsidy 0.46667")


@pytest.mark.parametrize("sampling", ["uniform", "halves"])
def test_unbounded_sample_reports_no_finite_subsidy(sampling):
    game = ml.games.voting([1] * 15, 8)
    sample = core.draw(game, 10, sampling, seed=0)
    values = core.solve(sample)
    assert values.subsidy == -np.inf
    assert "subsidy unknown" in repr(values)
    assert_allclose(values.max_excess, max(sample.worths - sample.coalitions @ values))


def test_finite_subsidy_may_equal_the_smallest_sampled_excess():
    values = ml.least_core(ml.games.voting([1] * 15, 8), 300, "halves", seed=0)
    assert_allclose([values.subsidy, values.max_excess], -7 / 15)


def test_repeated_coalitions_do_not_make_a_sample_complete():
    sample = core.draw(ml.examples.trio())
    assert not core.solve([sample, sample]).is_lower_bound
    assert core.solve([sample.head(5), sample.head(5)]).is_lower_bound


@pytest.mark.parametrize("method", EXACT_METHODS)
@pytest.mark.parametrize("unit", [1e8, 1e11])
def test_small_claim_beside_huge_claims_determines_the_subsidy(method, unit):
    values = method(build_bankruptcy_game(8 * unit, [1, 3 * unit, unit, 10 * unit]))
    assert_allclose([values[0], values.subsidy], [0.5, -0.5], atol=1e-14 * unit)


@given(
    st.lists(st.integers(0, 11), min_size=2, max_size=6),
    st.floats(0.01, 0.99),
    st.sampled_from([1e-20, 1, 1e20]),
)
def test_subsidy_equals_that_of_the_nucleolus_at_any_scale(exponents, fraction, unit):
    claims = unit * 10.0 ** np.array(exponents)
    game = build_bankruptcy_game(fraction * claims.sum(), claims)
    actual = ml.least_core(game).subsidy
    assert actual <= 0
    assert_allclose(actual, ml.nucleolus(game).subsidy, atol=1e-14 * claims.sum())


@pytest.mark.parametrize("method", EXACT_METHODS)
@given(game=draw_degenerate_game(), exponent=st.integers(6, 11))
def test_additive_shift_does_not_change_the_subsidy(method, game, exponent):
    weights = 10.0**exponent * np.arange(game.n_players)
    values = method(game + ml.games.additive(weights))
    rows, gains, _ = build_core_constraints(game)
    max_excess = max(gains - rows @ (values.values - weights))
    expected = method(game).subsidy
    assert_allclose([values.subsidy, max_excess], expected, atol=1e-14 * weights.sum())


@pytest.mark.parametrize("method", EXACT_METHODS)
def test_rounding_in_a_large_constant_does_not_empty_the_core(method):
    game = ml.Game(lambda S: 1e9 + S @ [0.1, 0.2, 0.3, 0.7], 4)
    assert method(game).subsidy == 0


@pytest.mark.parametrize("surplus", [0, 1e-13, 1e-11])
def test_individual_rationality_holds_with_a_surplus_below_solver_tolerance(surplus):
    for seed in range(8):
        worths = np.random.default_rng(seed).integers(3, size=16).astype(float)
        worths[0] = 0
        singleton_gains = worths[[1, 2, 4, 8]]
        worths[-1] = singleton_gains.sum() + surplus
        values = ml.nucleolus(ml.Game.from_table(worths), individually_rational=True)
        assert (values.values > singleton_gains - 1e-13).all()


def test_solve_concatenates_a_stream():
    game = ml.games.random_game(8, seed=0)
    expected = core.solve(draw_subsets(game, 100, seed=0))
    stream = ml.samples.stream_subsets(game, 100, seed=0)
    assert repr(core.solve(stream)) == repr(expected)
    with pytest.raises(ValueError, match="only once"):
        core.solve(stream)
    with pytest.raises(ValueError, match="different players"):
        core.solve([core.draw(game), core.draw(ml.examples.trio())])


@pytest.mark.parametrize(
    "method",
    [
        *EXACT_METHODS,
        *(partial(ml.least_core, budget=30, sampling=s, seed=0) for s in SAMPLINGS),
    ],
)
def test_each_result_counts_its_own_failed_fits(method):
    failure_counts = []

    def compute_worths(S):
        errors = ["ValueError: invalid subset"] * S[:, :2].all(axis=1).sum()
        failure_counts.append(len(errors))
        record_fits(len(S), errors)
        return S.sum(axis=1) ** 2

    game = ml.Game(compute_worths, 6)
    for _ in range(2):
        failure_counts.clear()
        assert method(game).failures == sum(failure_counts) > 0


def test_budget_above_the_coalition_count_is_exact():
    game, evaluated = oracles.record_coalitions(ml.games.random_game(4, seed=0))
    values = ml.least_core(game, 1e6)
    assert len(set(evaluated)) == len(evaluated) == values.evaluations == 16
    assert_array_equal(values, ml.least_core(game))


def test_solve_accepts_a_sample_with_repeated_and_empty_coalitions():
    game = ml.games.unanimity([0, 1, 2], 4) + ml.games.random_game(4, seed=0)
    values = core.solve(draw_subsets(game, 300, seed=0))
    assert_least_core(values, *build_core_constraints(game))


def test_halves_sampling_splits_a_constant_game_equally():
    constant = ml.Game(lambda S: S.any(axis=1), 41)
    assert_allclose(ml.least_core(constant, 400, "halves", seed=0), 1 / 41)


def test_values_are_finite_and_efficient_with_1100_players():
    weights = np.linspace(1, 2, 1100)
    values = ml.least_core(ml.games.additive(weights), 50, seed=0)
    assert np.isfinite(values).all()
    assert_allclose(sum(values), weights.sum())


def test_nearly_degenerate_programs_converge():
    for seed in range(12):
        game = ml.games.additive(np.arange(8)) + ml.games.random_game(8, seed) * 1e-8
        assert abs(ml.least_core(game, 8 + seed, seed=seed).subsidy) < 1e-6


@pytest.mark.parametrize(
    ("n", "method", "message"),
    [
        (40, ml.least_core, r"2\^40 \(1,099.*least_core\(game, budget\)"),
        (17, ml.nucleolus, "limit is 16 players"),
        (5000, lambda g: ml.least_core(g, 10**4), "limit is 1,200"),
        (500, lambda g: ml.least_core(g, 10**7), "budget must be at most 300,002"),
        (5, lambda g: ml.least_core(g, 3), "budget must be at least 4"),
        (5, lambda g: ml.least_core(g, sampling="all"), "sampling must be"),
    ],
)
def test_invalid_arguments_raise_before_any_evaluation(n, method, message):
    game, evaluated = oracles.record_coalitions(ml.games.additive(np.ones(n)))
    with pytest.raises(ValueError, match=message):
        method(game)
    assert not evaluated


def test_solve_raises_for_a_sample_without_constraints():
    game = ml.examples.trio()
    with pytest.raises(ValueError, match="sample holds no coalition"):
        core.solve(CoalitionSample(np.ones((1, 3), bool), np.ones(1), 0, 1, game.names))
    with pytest.raises(TypeError, match="sample must be a CoalitionSample"):
        core.solve(ml.samples.draw_orders(game, 10))
