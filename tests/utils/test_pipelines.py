"""Unwrapping scikit-learn pipelines."""

import subprocess
import sys

import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from minilib._utils.pipelines import get_final_estimator, get_pipeline_steps

SCALER = StandardScaler()
MODEL = Ridge()


class PipelineSubclass(Pipeline):
    pass


@pytest.mark.parametrize("model", [MODEL, len])
def test_non_pipeline_is_its_own_only_step(model):
    assert get_pipeline_steps(model) == [model]
    assert get_final_estimator(model) is model


@pytest.mark.parametrize("exact_type", [False, True])
def test_nested_pipelines_are_flattened_in_order(exact_type):
    second_scaler = MinMaxScaler()
    pipeline = make_pipeline(make_pipeline(SCALER), make_pipeline(second_scaler, MODEL))
    steps = get_pipeline_steps(pipeline, exact_type=exact_type)
    assert steps == [SCALER, second_scaler, MODEL]
    assert get_final_estimator(pipeline, exact_type=exact_type) is MODEL


@pytest.mark.parametrize("disabled_step", [None, "passthrough"])
def test_disabled_steps_are_skipped(disabled_step):
    assert get_pipeline_steps(make_pipeline(disabled_step, MODEL)) == [MODEL]
    assert get_final_estimator(make_pipeline(SCALER, disabled_step)) is SCALER


def test_subclass_is_unwrapped_unless_exact_type():
    subclass = PipelineSubclass([("model", MODEL)])
    pipeline = make_pipeline(SCALER, subclass)
    assert get_pipeline_steps(pipeline) == [SCALER, MODEL]
    assert get_pipeline_steps(pipeline, exact_type=True) == [SCALER, subclass]
    assert get_final_estimator(subclass, exact_type=True) is subclass


def test_unrelated_class_named_pipeline_is_not_unwrapped():
    model = type("Pipeline", (), {"steps": [("model", MODEL)]})()
    assert get_pipeline_steps(model) == [model]


def test_unwrapping_does_not_import_scikit_learn():
    program = """
import sys
from minilib._utils.pipelines import get_final_estimator
get_final_estimator(len)
print("sklearn" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"
