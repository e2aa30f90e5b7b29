"""Formatting the names and numbers that label a plot."""

from collections.abc import Iterable, Sequence
from math import floor, log10
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import Formatter

from .._utils.typing import FloatArray

# Text properties for anything that comes from the user, in which "$" is not markup.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}

MAX_NAME_LENGTH = 24
# Outside this range, fixed-point notation is too long for a label.
MIN_FIXED_POINT = 1e-4
MAX_FIXED_POINT = 1e9
# Feature values in this range are written as integers. Four significant digits would
# give them an exponent.
MIN_INTEGER_FORMAT = 9999.5
MAX_INTEGER_FORMAT = 1e10
# Relative differences below 10 ** -MAX_SIGNIFICANT_DIGITS are rounding error.
MAX_SIGNIFICANT_DIGITS = 12


def truncate_text(value: object, max_length: int = MAX_NAME_LENGTH) -> str:
    """Return ``value`` on one line, keeping its end, where long names often differ.

    >>> truncate_text("mean radius of the largest nucleus", max_length=20)
    'mean radiu…t nucleus'
    """
    text = " ".join(str(value).split())
    if len(text) <= max_length:
        return text
    return f"{text[: max_length // 2]}…{text[-((max_length - 1) // 2) :]}"


def truncate_names(names: Iterable[object]) -> list[str]:
    """Apply `truncate_text` to each name."""
    return [truncate_text(name) for name in names]


def format_feature_value(value: Any) -> str:
    """Format one cell of a table, of any dtype.

    >>> list(map(format_feature_value, [2024, 1234567.8, 0.123456, None, True]))
    ['2024', '1,234,568', '0.1235', 'missing', 'True']
    """
    if pd.isna(value) is True:  # for a list, isna returns an array
        return "missing"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    if isinstance(value, bool) or not isinstance(value, Real):
        return truncate_text(value, max_length=14)
    number = float(value)
    if MIN_INTEGER_FORMAT <= abs(number) < MAX_INTEGER_FORMAT:
        return Formatter.fix_minus(f"{number:,.0f}")
    return Formatter.fix_minus(f"{number:.4g}")


def format_values(
    values: FloatArray, sign: str = "+", totals: Sequence[float] = ()
) -> list[str]:
    """Format ``values``, then ``totals``, with a common number of decimals.

    ``sign`` is the sign option of `format` for ``values``.

    >>> format_values(np.array([12.34, -0.5, 0.0]), totals=[1000.0])
    ['+12.3', '−0.5', '0', '1,000.0']
    """
    magnitudes = np.abs(values)
    scale = magnitudes.max() or max(map(abs, totals), default=0) or 1.0
    is_nonzero = magnitudes > 10.0**-MAX_SIGNIFICANT_DIGITS * scale
    # Three significant digits for the largest value; four if the smallest needs more.
    decimals = 2 - floor(log10(scale))
    if (magnitudes[is_nonzero] < 10.0**-decimals).any():
        decimals += 1

    def format_number(number: float, sign: str) -> str:
        if MIN_FIXED_POINT <= scale < MAX_FIXED_POINT:
            return Formatter.fix_minus(f"{number:{sign},.{max(decimals, 0)}f}")
        digits = decimals + 1 + floor(log10(abs(number) or scale))
        digits = min(max(digits, 2), MAX_SIGNIFICANT_DIGITS)
        return Formatter.fix_minus(f"{number:{sign}.{digits}g}")

    labels = [
        format_number(value, sign) if nonzero else "0"
        for value, nonzero in zip(values, is_nonzero)
    ]
    return labels + [format_number(total, "-") for total in totals]
