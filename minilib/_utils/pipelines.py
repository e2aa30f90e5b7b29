"""Unwrapping scikit-learn pipelines, without importing scikit-learn."""

from .typing import Estimator


def get_pipeline_steps(
    model: Estimator, *, exact_type: bool = False
) -> list[Estimator]:
    """Return the estimators that ``model`` applies in turn, with nesting flattened.

    A model that is not a pipeline is its own only step. With ``exact_type``, so is a
    subclass of ``Pipeline``, which may do more than apply its steps.
    """
    classes = [type(model)] if exact_type else type(model).__mro__
    names = {f"{cls.__module__}.{cls.__name__}" for cls in classes}
    if "sklearn.pipeline.Pipeline" not in names:
        return [model]
    return [
        inner_step
        for _, step in model.steps
        if step not in (None, "passthrough")
        for inner_step in get_pipeline_steps(step, exact_type=exact_type)
    ]


def get_final_estimator(model: Estimator, *, exact_type: bool = False) -> Estimator:
    """Return the last of `get_pipeline_steps`."""
    return get_pipeline_steps(model, exact_type=exact_type)[-1]


def get_best_estimator(model: Estimator) -> Estimator:
    """Return the estimator that a fitted search selected, or any other model as is."""
    return getattr(model, "best_estimator_", model)
