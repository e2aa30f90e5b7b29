"""Validation of integer arguments."""

import numpy as np
import pytest

from minilib._utils.validation import validate_integer


@pytest.mark.parametrize("value", [2**53 + 1, np.uint64(2**64 - 1), 10**400, 1e4])
def test_integer_is_returned_exactly(value):
    actual = validate_integer(value, "seed")
    assert type(actual) is int
    assert actual == int(value)


@pytest.mark.parametrize("value", [True, 1.5, np.inf, np.nan, "1", None])
def test_non_integer_is_rejected(value):
    with pytest.raises(TypeError, match="seed must be an integer"):
        validate_integer(value, "seed")
