"""Fitting a classifier to rows that lack some of the classes it was configured for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.pipelines import get_final_estimator
from .._utils.typing import Estimator, Table
from .estimators import has_base_class, iter_nested_estimators, iter_predictors
from .labels import sort_unique_labels
from .scoring import ClassifierWrapper

# These pass their members the indices of the labels that are present.
ENCODING_ENSEMBLES = ("VotingClassifier", "StackingClassifier", "BaggingClassifier")
# These pass their members binary labels, whichever classes are present.
BINARY_REDUCTIONS = (
    "OneVsRestClassifier",
    "OneVsOneClassifier",
    "OutputCodeClassifier",
)
PRIOR_PARAMETERS = ("priors", "class_prior")  # one probability for each class


class LabelDecoder(ClassifierWrapper):
    """A classifier that was fitted on indices into ``classes``."""

    def predict(self, X: Table) -> NDArray[Any]:
        return self.classes[self.model.predict(X)]


def requires_label_indices(model: Estimator) -> bool:
    """Return whether ``model`` accepts only the labels 0 to k - 1, as XGBoost does."""
    return any(has_base_class(p, "XGBClassifier") for p in iter_predictors(model))


def fit_present_classes(
    model: Estimator, X: Table, y: NDArray[Any], classes: NDArray[Any], encode: bool
) -> Estimator:
    """Fit the clone ``model``, configured for ``classes``, to the classes in ``y``.

    With ``encode``, it is fitted on label indices. The result predicts the labels.
    """
    present_classes = sort_unique_labels(y)
    if not encode and len(present_classes) == len(classes):
        return model.fit(X, y)
    new_labels = np.arange(len(present_classes)) if encode else present_classes
    label_map = dict(zip(present_classes.tolist(), new_labels.tolist()))
    _restrict_parameters(model, classes.tolist(), label_map)
    if not encode:
        return model.fit(X, y)
    indices = np.searchsorted(present_classes, y)
    return LabelDecoder(model.fit(X, indices), present_classes)


def _restrict_parameters(
    model: Estimator, labels: list[Any], label_map: dict[Any, Any]
) -> None:
    """Rewrite the parameters that refer to ``labels``, in place and at any depth.

    ``label_map`` maps each label that is present to the one that ``model`` will see.
    """
    estimator = get_final_estimator(model)
    if not hasattr(estimator, "predict") or has_base_class(
        estimator, *BINARY_REDUCTIONS
    ):
        return
    present_indices = [i for i, label in enumerate(labels) if label in label_map]
    parameters = estimator.get_params(deep=False)
    updates = {}
    for name, value in parameters.items():
        if name == "class_weight":
            updates[name] = _restrict_class_weight(value, label_map)
        elif name in ("param_grid", "param_distributions"):
            updates[name] = _restrict_search_space(value, label_map)
        elif name in PRIOR_PARAMETERS and np.shape(value) == (len(labels),):
            priors = np.take(value, present_indices)
            updates[name] = priors / priors.sum()
    if len(label_map) < len(labels):
        updates |= _restrict_objective(estimator, parameters, len(label_map))
    if updates:
        estimator.set_params(**updates)

    if has_base_class(estimator, *ENCODING_ENSEMBLES):
        labels = list(range(len(labels)))
        label_map = {old: new for new, old in enumerate(present_indices)}
    for nested_estimator in iter_nested_estimators(estimator):
        _restrict_parameters(nested_estimator, labels, label_map)


def _restrict_class_weight(class_weight: Any, label_map: dict[Any, Any]) -> Any:
    if not isinstance(class_weight, dict):
        return class_weight
    present_weights = {
        label_map.get(label, label): weight
        for label, weight in class_weight.items()
        if label in label_map or str(label) in label_map  # scikit-learn reads "1" as 1
    }
    return present_weights or None


def _restrict_search_space(space: Any, label_map: dict[Any, Any]) -> Any:
    """Apply `_restrict_class_weight` to each candidate of a search."""
    if not isinstance(space, dict):
        return [_restrict_search_space(subspace, label_map) for subspace in space]
    return space | {
        name: [_restrict_class_weight(value, label_map) for value in candidates]
        for name, candidates in space.items()
        if name.split("__")[-1] == "class_weight"
    }


def _restrict_objective(
    estimator: Estimator, parameters: dict[str, Any], class_count: int
) -> dict[str, Any]:
    """Return the parameters that set a booster's multiclass objective to fewer classes.

    XGBoost stores that objective during a fit, so the clone of a fitted model has it.
    """
    if not has_base_class(estimator, "XGBClassifier", "LGBMClassifier"):
        return {}
    objective = str(parameters["objective"])
    if objective.startswith("multi:") and class_count == 2:
        return {"objective": "binary:logistic", "num_class": None}
    is_multiclass = objective.startswith("multi") or objective in ("softmax", "ova")
    if is_multiclass:
        return {"num_class": class_count}
    return {"num_class": None} if "num_class" in parameters else {}
