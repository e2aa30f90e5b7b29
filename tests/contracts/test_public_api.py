"""Every released name stays at its path, with its parameters and members."""

import inspect
import pkgutil
from functools import reduce
from pathlib import Path

import pytest

import minilib

LINES = Path(__file__).with_name("public_api.txt").read_text().splitlines()[1:]

MEMBERS = {
    "Game": "set_players worth from_sets from_table worth_of ends prefixes grow",
    "DataGame": "class_scores class_prefixes classes player_classes fast failures",
    "Values": "to_series to_frame plot",
    "Explanation": "index predictions to_frame importance row",
    "auditing.Audit": "flagged suspects ranked to_frame",
    "classwise.RoundSample": "head evaluations",
    "datasets.Dataset": "frame split",
    "exercises.Lab": "check solved summary",
    "experiments.Results": "settings values curves wad auc precision_recall costs "
    "summary",
    "prior.Prior": "covariance value_covariance",
    "samples.CoalitionSample": "sizes head evaluations",
    "samples.OrderSample": "marginals head truncated evaluations",
    "strata.StratifiedSample": "blocks evaluations",
}


def get_attribute(dotted_name):
    return reduce(getattr, dotted_name.removeprefix("minilib.").split("."), minilib)


@pytest.mark.parametrize("line", LINES, ids=lambda line: line.partition("(")[0])
def test_released_name_keeps_path_and_parameters(line):
    dotted_name, parenthesis, signature = line.removesuffix(")").partition("(")
    target = pkgutil.resolve_name(dotted_name)
    assert get_attribute(dotted_name) is target
    if not parenthesis:
        return

    positional, _, keyword_only = signature.replace(",", " ").partition("*")
    expected_positional = positional.split()
    parameters = inspect.signature(target).parameters
    actual_positional = [
        name for name, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD
    ]
    assert actual_positional[: len(expected_positional)] == expected_positional
    released = {*expected_positional, *keyword_only.split()}
    assert released <= set(parameters)
    for name in set(parameters) - released:
        assert parameters[name].default is not inspect.Parameter.empty


@pytest.mark.parametrize("class_name", MEMBERS)
def test_released_class_keeps_documented_members(class_name):
    assert set(MEMBERS[class_name].split()) <= set(dir(get_attribute(class_name)))
