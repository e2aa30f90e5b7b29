"""Conversion, lookup and display of `Values`."""

import numpy as np
import pytest

import minilib as ml


def test_conversions_preserve_values_names_and_stderr():
    values = ml.Values([3, 1], np.array([0.5, 0.25]), [7, 0], evaluations=9)
    assert np.asarray(values).tolist() == list(values) == [3, 1]
    assert values[0] == 1
    assert values.to_frame().loc[7].to_dict() == {"value": 3, "stderr": 0.5}


def test_lookup_of_duplicate_name_raises_key_error():
    with pytest.raises(KeyError, match="several players"):
        ml.Values([1, 2], names=["a", "a"])["a"]


def test_html_escapes_names_and_disables_mathjax():
    html = ml.Values([1, 2], names=["<script>alert(1)</script>", "$a$"])._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" in html
    assert "mathjax_ignore" in html


def test_repr_keeps_small_values_and_shows_rounding_error_as_zero():
    lines = repr(ml.Values([2e-9, 1e-25])).splitlines()
    assert [line.split()[1] for line in lines[1:3]] == ["2e-09", "0"]


def test_stderr_is_converted_to_an_array_of_the_same_shape():
    values = ml.Values([1, 2], [0.1, 0.1])
    assert values.stderr.tolist() == [0.1, 0.1]
    assert len(values.plot().patches) == 2
    with pytest.raises(ValueError, match=r"stderr must have shape \(2,\), not \(3,\)"):
        ml.Values([1, 2], [0.1, 0.1, 0.1])


def test_footer_shows_only_a_positive_failure_count():
    assert repr(ml.Values([1], evaluations=9)).endswith("9 evaluations")
    assert repr(ml.Values([1], failures=1200)).endswith(", 1,200 failed fits")
