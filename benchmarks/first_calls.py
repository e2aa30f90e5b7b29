"""Jobs that are timed in a new process, imports included.

Every import is inside a function, so that a job loads only the modules that it uses.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from minilib import Game
    from minilib._utils.typing import Estimator

BUDGET = 99


def do_nothing() -> None:
    """The baseline of an import: the interpreter's start-up time."""


def import_minilib() -> None:
    import minilib  # noqa: F401


def import_shap() -> None:
    import shap  # noqa: F401


def import_pandas() -> None:
    import pandas  # noqa: F401


def import_pandas_and_cvxpy() -> None:
    import cvxpy  # noqa: F401
    import pandas  # noqa: F401


def import_pandas_and_pylab() -> None:
    import pandas  # noqa: F401
    import pylab  # noqa: F401


def import_pandas_and_sklearn() -> None:
    import pandas  # noqa: F401
    import sklearn  # noqa: F401


def build_airport_game() -> Game:
    from minilib import games

    return games.airport(range(12))


def call_exact_shapley() -> None:
    from minilib import exact_shapley

    exact_shapley(build_airport_game())


def call_leverage_shap() -> None:
    from minilib import leverage_shap

    leverage_shap(build_airport_game(), BUDGET)


def call_stratified_shapley() -> None:
    from minilib import stratified_shapley

    stratified_shapley(build_airport_game(), BUDGET)


def call_surrogate_shapley() -> None:
    from minilib import surrogate_shapley

    surrogate_shapley(build_airport_game(), BUDGET)


def call_least_core() -> None:
    from minilib import least_core

    least_core(build_airport_game())


def call_plot() -> None:
    from minilib import exact_shapley

    exact_shapley(build_airport_game()).plot()


def call_wad() -> None:
    from minilib import tasks

    tasks.wad([1, 0])


def call_explain() -> None:
    from minilib import examples, explain

    X, *_ = examples.dozen()
    explain(lambda rows: rows[:, 0], X, X)


def call_knn_shapley() -> None:
    from minilib import examples, knn_shapley

    knn_shapley(*examples.dozen())


def call_tree_shap() -> None:
    from sklearn.tree import DecisionTreeRegressor

    from minilib import examples, tree_shap

    X, y, X_val, _ = examples.dozen()
    tree_shap(DecisionTreeRegressor().fit(X, y), X_val, X)


def call_kernel_shap() -> None:
    from minilib import Game, kernel_shap

    kernel_shap(Game(lambda S: S.sum(1) ** 2, 10), 100)


def call_shap_kernel_explainer() -> None:
    import numpy as np
    import shap

    explainer = shap.KernelExplainer(lambda S: S.sum(1) ** 2, np.zeros((1, 10)))
    explainer.shap_values(np.ones(10), nsamples=98, l1_reg=0)


def evaluate_data_game(model: Estimator) -> None:
    from minilib import DataGame, examples

    DataGame(model, *examples.dozen()).ends()


def fit_logistic() -> None:
    from minilib import models

    evaluate_data_game(models.logistic())


def fit_svm() -> None:
    from minilib import models

    evaluate_data_game(models.paper_svm())


def fit_boosting() -> None:
    from minilib import models

    evaluate_data_game(models.paper_boosting())


def fit_knn() -> None:
    from minilib import models

    evaluate_data_game(models.paper_knn())


def fit_scaled_knn() -> None:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from minilib import models

    evaluate_data_game(make_pipeline(StandardScaler(), models.paper_knn()))
