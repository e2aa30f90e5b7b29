"""Check what book/other-libraries.md says about shap, shapiq and pyDVL.

Run with ``.venv-shap/bin/python benchmarks/conventions.py``. Each claim is that two
results on a tiny input are equal, or that they differ. The table gives the largest
gap between them, and the script fails if a claim does not hold.
"""

import sys
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shap
import shapiq
from harness import Row, report_table, run_pydvl_script
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn import ensemble
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import minilib as ml
from minilib._utils.typing import Estimator, FloatArray
from minilib.samples import CoalitionSample, OrderSample

SOLVER_TOLERANCE = 2e-3  # pyDVL solves for the least core to about this accuracy
MIN_DIFFERENCE_FACTOR = 10  # results differ if their gap is this many tolerances


class Claim(NamedTuple):
    """The claim that a peer's result equals the expected one, or differs from it."""

    text: str
    actual: Any
    expected: Any
    equal: bool = True
    tolerance: float = 1e-6


def evaluate_claim(claim: Claim) -> Row:
    actual = np.asarray(claim.actual, float).ravel()
    expected = np.asarray(claim.expected, float).ravel()
    gap = np.abs(actual - expected).max()
    if claim.equal:
        holds = gap <= claim.tolerance
    else:
        holds = gap > MIN_DIFFERENCE_FACTOR * claim.tolerance
    relation = "equal" if claim.equal else "differs"
    return {"claim": claim.text, "relation": relation, "gap": gap, "holds": holds}


def predict_nonlinear(X: FloatArray) -> FloatArray:
    """A model in which up to four features interact."""
    X = X.astype(float)  # shapiq's baseline imputer passes an array of objects
    return X[:, 0] * X[:, 1] * X[:, 2] + np.sin(X.sum(axis=1)) + 2 * X[:, 3]


X_ALL = np.random.default_rng(0).normal(size=(150, 4)).round(2)
x = X_ALL[0]
Z = X_ALL[1:9]
TARGETS = predict_nonlinear(X_ALL)
LABELS = (TARGETS > 0).astype(int)
GAME = ml.FeatureGame(predict_nonlinear, x, Z)
EXACT = ml.explain(predict_nonlinear, x, Z)
BOOSTING = ensemble.GradientBoostingRegressor(n_estimators=10, random_state=0)
BOOSTING.fit(X_ALL, TARGETS)
LOGISTIC = LogisticRegression().fit(X_ALL, LABELS)


def halve_off_diagonal(interactions: pd.DataFrame) -> ArrayLike:
    """Return the matrix with every entry off its diagonal halved."""
    return interactions * (1 + np.eye(len(interactions))) / 2


def iter_shap_explainer_claims() -> Iterator[Claim]:
    actual = shap.ExactExplainer(predict_nonlinear, Z)(x[None])
    yield Claim("ExactExplainer is explain", actual.values, EXACT)
    yield Claim("base_values", actual.base_values, EXACT.base_values)
    actual = shap.KernelExplainer(predict_nonlinear, Z).shap_values(x)
    yield Claim("KernelExplainer on 4 features is explain", actual, EXACT)

    def predict_quadratic(X: FloatArray) -> FloatArray:
        return X.sum(axis=1) ** 2

    actual = shap.PermutationExplainer(predict_quadratic, Z, seed=0)(
        x[None], max_evals=9
    ).values
    expected: Any = ml.permutation_shapley(
        ml.FeatureGame(predict_quadratic, x, Z), 8, antithetic=True
    )
    yield Claim(
        "PermutationExplainer at 2n + 1 is one antithetic pair", actual, expected
    )

    linear = LinearRegression().fit(X_ALL, TARGETS)
    actual = shap.LinearExplainer(linear, Z).shap_values(x)
    yield Claim("LinearExplainer is explain", actual, ml.explain(linear, x, Z))

    expected = ml.explain(predict_nonlinear, x, X_ALL)
    actual = shap.Explainer(predict_nonlinear, X_ALL)(x[None]).values
    yield Claim("Explainer with 150 background rows", actual, expected, equal=False)
    subsampled = ml.explain(predict_nonlinear, x, shap.utils.sample(X_ALL, 100))
    yield Claim("... is explain with a sample of 100", actual, subsampled)
    full_masker = shap.maskers.Independent(X_ALL, max_samples=len(X_ALL))
    actual = shap.Explainer(predict_nonlinear, full_masker)(x[None]).values
    yield Claim("... and with max_samples=150", actual, expected)
    actual = shap.KernelExplainer(predict_nonlinear, X_ALL).shap_values(x)
    yield Claim("KernelExplainer keeps all 150", actual, expected)

    slopes = np.arange(1.0, 13)
    ones = np.ones(12)
    zeros = np.zeros((1, 12))
    kernel = shap.KernelExplainer(lambda X: X @ slopes, zeros)
    expected = ml.explain(lambda X: X @ slopes, ones, zeros, method="kernel", seed=0)
    actual = kernel.shap_values(ones)
    yield Claim("KernelExplainer on 12 features", actual, expected, equal=False)
    yield Claim("... pays 10 of them", np.count_nonzero(actual), 10)
    yield Claim("... from 2n + 2048 coalitions", kernel.nsamples, 2 * 12 + 2048)
    yield Claim(
        "... and with l1_reg=False", kernel.shap_values(ones, l1_reg=False), expected
    )


def iter_shap_output_claims() -> Iterator[Claim]:
    def predict_probability(X: FloatArray) -> FloatArray:
        return LOGISTIC.predict_proba(X)[:, 1]

    actual = shap.Explainer(LOGISTIC.predict_proba, Z)(x[None]).values[..., 1]
    expected = ml.explain(LOGISTIC, x, Z, output=1)
    yield Claim("predict_proba's column 1 is output=1", actual, expected)
    expected = ml.explain(LOGISTIC, x, Z, output="log-odds")
    actual = shap.Explainer(LOGISTIC, Z)(x[None]).values
    yield Claim("Explainer of a logistic regression is log-odds", actual, expected)
    actual = shap.KernelExplainer(predict_probability, Z, link="logit").shap_values(x)
    yield Claim("link='logit' against output='log-odds'", actual, expected, equal=False)
    game = ml.FeatureGame(predict_probability, x, Z)
    logit_values = ml.exact_shapley(ml.Game(lambda S: logit(game(S)), 4))
    yield Claim("... is the logit of the mean probability", actual, logit_values)
    actual = shap.KernelExplainer(predict_probability, Z[:1], link="logit").shap_values(
        x
    )
    expected = ml.explain(LOGISTIC, x, Z[:1], output="log-odds")
    yield Claim("... and with one background row", actual, expected)


def iter_shap_tree_claims() -> Iterator[Claim]:
    expected: Any = ml.tree_shap(BOOSTING, x, Z)
    actual = shap.TreeExplainer(BOOSTING, Z).shap_values(x)
    yield Claim("TreeExplainer with data is tree_shap", actual, expected)
    full_background_values = ml.tree_shap(BOOSTING, x, X_ALL)
    actual = shap.TreeExplainer(BOOSTING).shap_values(x)
    yield Claim(
        "TreeExplainer without data", actual, full_background_values, equal=False
    )
    actual = shap.TreeExplainer(BOOSTING, X_ALL).shap_values(x)
    subsampled = ml.tree_shap(BOOSTING, x, shap.utils.sample(X_ALL, 100))
    yield Claim("TreeExplainer keeps 100 background rows", actual, subsampled)

    forest = ensemble.RandomForestClassifier(5, max_depth=3, random_state=0)
    actual = shap.TreeExplainer(forest.fit(X_ALL, LABELS), Z).shap_values(x)[..., 1]
    yield Claim("a forest's is a probability", actual, ml.tree_shap(forest, x, Z, 1))
    boosting = ensemble.GradientBoostingClassifier(n_estimators=20, random_state=0)
    actual = shap.TreeExplainer(boosting.fit(X_ALL, LABELS), Z).shap_values(x)
    expected = ml.tree_shap(boosting, x, Z, "log-odds")
    yield Claim("a boosted classifier's is log-odds", actual, expected)
    actual = shap.TreeExplainer(boosting, Z, "probability").shap_values(x)
    expected = ml.explain(boosting, x, Z, output=1)
    yield Claim(
        "model_output='probability' against output=1", actual, expected, equal=False
    )
    log_odds_values = [ml.tree_shap(boosting, x, z, "log-odds").values[0] for z in Z]
    changes = boosting.predict_proba([x])[0, 1] - boosting.predict_proba(Z)[:, 1]
    rescaled = [
        phi * change / phi.sum() for phi, change in zip(log_odds_values, changes)
    ]
    yield Claim("... rescales log-odds values", actual, np.mean(rescaled, axis=0))

    # On a full grid the features are independent, so both of shap's games are ours.
    grid = ml.exact.all_coalitions(4).astype(float)
    tree = ensemble.ExtraTreesRegressor(1, random_state=0).fit(
        grid, predict_nonlinear(grid)
    )
    actual = shap.TreeExplainer(tree).shap_interaction_values(grid[-1:])
    expected = ml.shapley_interactions(ml.FeatureGame(tree.predict, grid[-1], grid))
    yield Claim(
        "shap_interaction_values halves each pair", actual, halve_off_diagonal(expected)
    )
    actual = shap.ExactExplainer(predict_nonlinear, Z)(x[None], interactions=2).values[
        0
    ]
    expected = ml.shapley_interactions(GAME)
    yield Claim(
        "ExactExplainer's interactions",
        actual,
        halve_off_diagonal(expected),
        equal=False,
    )
    taylor = shapiq.ExactComputer(GAME, 4)("STII", 2)
    pairs = taylor.get_n_order_values(2) / 2 + np.diag(taylor.get_n_order_values(1))
    yield Claim("... are Shapley-Taylor's, halved", actual, pairs)


def get_first_order_values(values: shapiq.InteractionValues) -> list[float]:
    return [values[(i,)] for i in range(values.n_players)]


def iter_shapiq_game_claims() -> Iterator[Claim]:
    computer = shapiq.ExactComputer(GAME, n_players=4)
    yield Claim("SV is exact_shapley", get_first_order_values(computer("SV", 1)), EXACT)
    expected: Any = ml.exact_semivalue(GAME, ml.weights.banzhaf(4))
    yield Claim(
        "BV is the Banzhaf value", get_first_order_values(computer("BV", 1)), expected
    )
    dividends = ml.harsanyi_dividends(GAME)
    moebius = computer("Moebius")
    actual = [moebius[members] for members in dividends.index]
    yield Claim("Moebius is harsanyi_dividends", actual, dividends)

    matrix = ml.shapley_interactions(GAME).to_numpy()
    pairs = list(combinations(range(4), 2))
    for index, diagonal in {"SII": EXACT, "k-SII": np.diag(matrix)}.items():
        result = computer(index, 2)
        actual = [result[pair] for pair in pairs]
        expected = [matrix[pair] for pair in pairs]
        yield Claim(f"{index}'s pairs are shapley_interactions", actual, expected)
        yield Claim(
            f"{index}'s single players", get_first_order_values(result), diagonal
        )

    for name in ["KernelSHAP", "LeverageSHAP"]:
        actual = getattr(shapiq, name)(4).approximate(16, GAME)
        yield Claim(f"{name} at a full budget", get_first_order_values(actual), EXACT)
    sampler = shapiq.PermutationSamplingSV(4, random_state=0)
    actual = sampler.approximate(3000, lambda S: GAME(np.atleast_2d(S)))
    expected = ml.permutation_shapley(GAME, 3000, seed=0)
    yield Claim(
        "PermutationSamplingSV is permutation_shapley",
        get_first_order_values(actual),
        expected,
        tolerance=0.05,
    )
    quadratic_game = ml.Game(lambda S: (S @ np.arange(1, 9)) ** 2 / 36, 8)
    expected = ml.kernel_shap(quadratic_game, 80, seed=0)
    for options in [{}, {"pairing_trick": True}]:
        actual = shapiq.KernelSHAP(8, random_state=0, **options).approximate(
            80, quadratic_game
        )
        text = f"KernelSHAP({options}) on a game of degree 2"
        yield Claim(
            text,
            get_first_order_values(actual),
            expected,
            equal=bool(options),
            tolerance=1e-4,
        )
    actual = shapiq.LeverageSHAP(8, random_state=0).approximate(80, quadratic_game)
    expected = ml.leverage_shap(quadratic_game, 80, seed=0)
    yield Claim(
        "LeverageSHAP on a game of degree 2", get_first_order_values(actual), expected
    )

    trio = ml.examples.trio()
    actual = get_first_order_values(shapiq.ExactComputer(trio, 3)("ELC"))
    expected = ml.least_core(trio)
    yield Claim(
        "ELC of the trio", actual, expected, equal=False, tolerance=SOLVER_TOLERANCE
    )
    yield Claim("... is outside its core", actual, [66, 39, 15], tolerance=0.1)


def iter_shapiq_explainer_claims() -> Iterator[Claim]:
    def run_tabular_explainer(
        model: Estimator, data: FloatArray, **options: Any
    ) -> Any:
        return shapiq.TabularExplainer(model, data, **options).explain(x, budget=16)

    actual = run_tabular_explainer(predict_nonlinear, Z)
    yield Claim("TabularExplainer is explain", get_first_order_values(actual), EXACT)
    yield Claim("baseline_value", actual.baseline_value, EXACT.base_values)
    actual = run_tabular_explainer(predict_nonlinear, Z, imputer="baseline")
    expected: Any = ml.explain(predict_nonlinear, x, Z.mean(0))
    yield Claim(
        "imputer='baseline' is the mean row", get_first_order_values(actual), expected
    )
    expected = ml.explain(predict_nonlinear, x, X_ALL)
    actual = run_tabular_explainer(predict_nonlinear, X_ALL, random_state=0)
    yield Claim(
        "150 background rows", get_first_order_values(actual), expected, equal=False
    )
    actual = run_tabular_explainer(predict_nonlinear, X_ALL, sample_size=None)
    yield Claim(
        "... and with sample_size=None", get_first_order_values(actual), expected
    )
    expected = ml.explain(LOGISTIC, x, Z, output=1)
    yield Claim(
        "a classifier gives output=1",
        get_first_order_values(run_tabular_explainer(LOGISTIC, Z)),
        expected,
    )

    imputer = shapiq.MarginalImputer(predict_nonlinear, Z, x=x)
    coalitions = ml.exact.all_coalitions(4)
    expected = GAME(coalitions) - EXACT.base_values
    yield Claim(
        "MarginalImputer is FeatureGame less the base", imputer(coalitions), expected
    )
    expected = ml.exact_shapley(ml.Game(imputer, 4))
    yield Claim("... and can be a Game", expected, EXACT)

    tree = shapiq.TreeExplainer(BOOSTING, mode="interventional", reference_dataset=Z)
    expected = ml.tree_shap(BOOSTING, x, Z)
    yield Claim(
        "interventional TreeExplainer",
        get_first_order_values(tree.explain(x)),
        expected,
    )
    actual = get_first_order_values(shapiq.TreeExplainer(BOOSTING).explain(x))
    shap_values = shap.TreeExplainer(BOOSTING).shap_values(x)
    yield Claim("default TreeExplainer is shap's without data", actual, shap_values)
    knn = KNeighborsClassifier(3).fit(X_ALL[1:], LABELS[1:])
    actual = shapiq.Explainer(knn, class_index=1).explain(x)
    expected = ml.knn_shapley(X_ALL[1:], LABELS[1:], [x], [1], k=3)
    yield Claim(
        "Explainer of k-NN is knn_shapley", get_first_order_values(actual), expected
    )


def iter_pydvl_claims() -> Iterator[Claim]:
    X, y, X_val, y_val = ml.examples.dozen()
    indices = [0, 3, 5, 6, 7, 9]
    groups = [0, 0, 1, 1, 2, 2]
    n = len(indices)
    data: dict[str, Any] = {
        "X_train": X[indices],
        "y_train": y[indices],
        "X_val": X_val[::5],
        "y_val": y_val[::5],
    }
    trio = ml.examples.trio()
    pydvl = run_pydvl_script(
        "conventions.py",
        **data,
        groups=groups,
        sample_count=30,
        trio=ml.exact.all_worths(trio),
        X_all=X,
        y_all=y,
    )
    model = KNeighborsClassifier(1)
    game = ml.DataGame(model, **data, empty=0.0, fast=False)
    default_game = ml.DataGame(model, **data, fast=False)

    yield Claim("default=0 is empty=0", pydvl["shapley"], ml.exact_shapley(game))
    expected: Any = ml.exact_shapley(default_game)
    yield Claim(
        "default=0 against our default", pydvl["shapley"], expected, equal=False
    )
    yield Claim("default=0.5 is our default here", pydvl["shapley_half"], expected)
    logistic_game = ml.DataGame(LogisticRegression(), **data, empty=0.0, fast=False)
    worths = [pydvl["one_class"], logistic_game.worth_of({0, 1, 2})]
    yield Claim("one class: their default, our constant guess", worths, [0, 0.5])
    grouped_game = ml.DataGame(model, **data, empty=0.0, groups=groups, fast=False)
    expected = ml.exact_shapley(grouped_game)
    yield Claim("GroupedDataset is groups", pydvl["grouped"], expected)
    yield Claim("LOOValuation is leave_one_out", pydvl["loo"], ml.leave_one_out(game))
    expected = ml.exact_semivalue(game, ml.weights.banzhaf(n))
    yield Claim("BanzhafValuation", pydvl["banzhaf"], expected)
    expected = ml.exact_semivalue(game, ml.weights.beta(n, 16, 1))
    yield Claim("BetaShapleyValuation(alpha=16, beta=1)", pydvl["beta"], expected)

    orders = np.array(pydvl["orders"])
    order_sample = OrderSample(orders, game.prefixes(orders), game.names)
    expected = ml.permutation.estimate(order_sample)
    yield Claim("the same orders", pydvl["permutation"], expected)
    expected = ml.permutation.estimate(order_sample.truncated(0.1))
    yield Claim("... and RelativeTruncation(0.1)", pydvl["truncated"], expected)
    yield Claim(
        "TMC's default tolerance and burn-in", pydvl["tmc_defaults"], [0.01, 0.4]
    )
    subsets = np.array([np.isin(range(n), S) for S in pydvl["subsets"]])
    subset_sample = CoalitionSample(subsets, game(subsets), *game.ends(), game.names)
    expected = ml.semivalues.estimate_banzhaf(subset_sample)
    yield Claim("MSRBanzhafValuation on the same subsets", pydvl["msr"], expected)
    yield Claim("KNNShapleyValuation", pydvl["knn"], ml.knn_shapley(**data, k=3))
    expected = ml.data_oob(model, X, y, 400, seed=0)
    yield Claim(
        "DataOOBValuation, on other bags", pydvl["oob"], expected, tolerance=0.15
    )

    yield from iter_pydvl_classwise_claims(pydvl, game)
    yield from iter_pydvl_core_claims(pydvl, game, default_game)


def iter_pydvl_classwise_claims(
    pydvl: dict[str, Any], game: ml.DataGame
) -> Iterator[Claim]:
    n = game.n_players
    values = np.zeros(n)
    for label in (0, 1):
        in_class = game.player_classes == label
        contexts = [C for C in ml.exact.all_coalitions(n)[1:] if not C[in_class].any()]
        games = [ml.classwise.conditional_game(game, label, C) for C in contexts]
        values[in_class] = np.mean(list(map(ml.exact_shapley, games)), axis=0)
    actual = pydvl["classwise"]
    yield Claim("classwise: the mean over non-empty contexts", actual, values)
    yield Claim("... against cs_shapley", actual, ml.cs_shapley(game), equal=False)
    class_accuracies = game.class_scores(np.ones((1, n), bool))[0] / game.n_val
    rescaled = ml.classwise.normalize_marginals(
        values[None], game.player_classes, class_accuracies
    )
    yield Claim(
        "normalize_values is normalize", pydvl["classwise_normalized"], rescaled
    )


def solve_least_core(game: ml.Game) -> list[float]:
    """Return the payoffs, followed by the subsidy."""
    payoffs = ml.least_core(game)
    return [*payoffs.values, payoffs.subsidy]


def iter_pydvl_core_claims(
    pydvl: dict[str, Any], game: ml.DataGame, default_game: ml.DataGame
) -> Iterator[Claim]:
    core = solve_least_core(game)
    default_core = solve_least_core(default_game)
    trio_core = solve_least_core(ml.examples.trio())
    for text, key, expected, equal, tolerance in [
        ("least core and subsidy", "core", core, True, SOLVER_TOLERANCE),
        ("... from 1,000 uniform draws", "core_sampled", core, True, SOLVER_TOLERANCE),
        ("... of the trio", "trio", trio_core, True, 0.05),
        (
            "... with non_negative_subsidy",
            "trio_non_negative",
            [72, 36, 12, 0],
            True,
            0.05,
        ),
        (
            "default=0.5 against ours",
            "core_half",
            default_core,
            False,
            SOLVER_TOLERANCE,
        ),
        ("... is empty=0", "core_half", core, True, SOLVER_TOLERANCE),
    ]:
        yield Claim(text, pydvl[key], expected, equal, tolerance)


def main() -> None:
    claims_by_library = {
        "shap": [
            *iter_shap_explainer_claims(),
            *iter_shap_output_claims(),
            *iter_shap_tree_claims(),
        ],
        "shapiq": [*iter_shapiq_game_claims(), *iter_shapiq_explainer_claims()],
        "pyDVL": [*iter_pydvl_claims()],
    }
    table = pd.DataFrame(
        {"library": library} | evaluate_claim(claim)
        for library, claims in claims_by_library.items()
        for claim in claims
    )
    report_table("conventions", table)
    failed_claims = table.claim[~table.holds].tolist()
    if failed_claims:
        sys.exit(f"these claims do not hold: {failed_claims}")


if __name__ == "__main__":
    main()
