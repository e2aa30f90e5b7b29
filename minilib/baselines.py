"""Baselines that score each label with a model that was not fitted on its row.

Neither is the value of a game, and each takes only a few fits. A low value marks a row
whose label is inconsistent with the other data. A high value marks a row that is easy
to predict, which does not imply that it is useful for training.
"""

import numpy as np
from numpy.typing import ArrayLike

from ._utils.typing import Estimator, FloatArray, Seed, Table
from ._utils.validation import validate_integer
from .learners.cross_validation import (
    MIN_PROBABILITY,
    fit_and_predict,
    predict_out_of_fold,
)
from .learners.inputs import (
    TrainValData,
    get_row_names,
    validate_model_and_data,
    validate_nonconstant_targets,
)
from .learners.scoring import compute_squared_errors
from .values import Values


def cv_loss(
    model: Estimator, X: Table, y: ArrayLike, folds: int = 5, seed: Seed = None
) -> Values:
    """Compute minus each row's loss under the model fitted on the other folds.

    Parameters
    ----------
    model : estimator
        A scikit-learn classifier, regressor or pipeline. The loss is log loss for a
        classifier, and squared error for a regressor.
    X : array-like, DataFrame or sparse matrix of shape (n_rows, n_features)
        The features.
    y : array-like of shape (n_rows,) or (n_rows, n_targets)
        The labels, or the targets of a regressor.
    folds : int, default=5
        The number of folds, at least 2. It is limited to ``n_rows``.
    seed : int, Generator or None, default=None
        Determines the folds, and every ``random_state=None`` in ``model``.

    Returns
    -------
    Values
        One value for each row, named by the index of ``X``.

    Notes
    -----
    Derived in :ref:`sec-baselines`.
    """
    data = validate_model_and_data(model, X, y)
    validate_nonconstant_targets(data.y_train)
    rng = np.random.default_rng(seed)
    n = len(data.y_train)
    fold_count = min(validate_integer(folds, "folds", 2), n)
    predictions = predict_out_of_fold(
        model, data, fold_count, is_trusted=np.ones(n, bool), max_rows=n, rng=rng
    )
    scores = _score_training_labels(data, predictions)
    if data.classes is not None:
        scores = np.log(scores.clip(min=MIN_PROBABILITY))
    return Values(scores, names=get_row_names(X), evaluations=fold_count)


def one_model(
    model: Estimator,
    X_train: Table,
    y_train: ArrayLike,
    X_val: Table,
    y_val: ArrayLike,
    seed: Seed = None,
) -> Values:
    """Score each training label with one model, fitted on the validation set.

    Parameters
    ----------
    model : estimator
        A scikit-learn classifier, regressor or pipeline.
    X_train : array-like, DataFrame or sparse matrix of shape (n_rows, n_features)
        The features of the rows to score.
    y_train : array-like of shape (n_rows,) or (n_rows, n_targets)
        Their labels, or the targets of a regressor.
    X_val : array-like, DataFrame or sparse matrix of shape (n_val, n_features)
        The features on which ``model`` is fitted.
    y_val : array-like of shape (n_val,) or (n_val, n_targets)
        Their labels or targets, which are assumed to be correct.
    seed : int, Generator or None, default=None
        Determines every ``random_state=None`` in ``model``.

    Returns
    -------
    Values
        The predicted probability of each training label or, for a regressor, minus
        the squared error.

    Notes
    -----
    Derived in :ref:`sec-baselines`.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X_val, y_val = [[0], [1], [8], [9]], ["a", "a", "b", "b"]
    >>> one_model(KNeighborsClassifier(2), [[0], [1]], ["a", "b"], X_val, y_val).values
    array([1., 0.])
    """
    data = validate_model_and_data(
        model, X_train, y_train, X_val, y_val, require_val=True
    )
    rng = np.random.default_rng(seed)
    swapped_data = TrainValData(
        data.X_val, data.y_val, data.X_train, data.y_train, data.classes
    )
    predictions = fit_and_predict(model, swapped_data, np.arange(len(data.y_val)), rng)
    scores = _score_training_labels(data, predictions)
    return Values(scores, names=get_row_names(X_train), evaluations=1)


def _score_training_labels(data: TrainValData, predictions: FloatArray) -> FloatArray:
    """Return the probability of each training label, or minus its squared error."""
    if data.classes is None:
        return -compute_squared_errors(predictions, data.y_train)
    return predictions[np.arange(len(predictions)), data.train_codes]
