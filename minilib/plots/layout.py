"""What the plots share: input validation, axes, ticks and the selection of rows."""

from collections.abc import Sequence
from math import floor, log10
from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from .._utils.typing import FloatArray, IntArray, Interval
from .._utils.validation import validate_integer
from ..explaining.explanation import Explanation
from ..style import GREY
from .formatting import MAX_FIXED_POINT, PLAIN_TEXT, truncate_text

DEFAULT_MAX_FEATURES = 10
FIGURE_WIDTH_INCHES = 6.4
MAX_TICK_INTERVALS = 7
# Axis.get_tick_space counts units of three ems, and a digit is about 2/3 em wide.
CHARACTERS_PER_TICK_SPACE = 4.5
# Enough to write large numbers in full, and too few to show floating-point error.
TICK_DIGITS = 14


def validate_explanation(explanation: Explanation) -> None:
    """Raise unless ``explanation`` is an `Explanation` with at least one row."""
    if not isinstance(explanation, Explanation):
        raise TypeError(
            "explanation must be the Explanation that explain(model, X, background) "
            f"returns, not {type(explanation).__name__}"
        )
    if len(explanation) == 0:
        raise ValueError("explanation has no rows")


def aggregate_smallest_columns(
    values: FloatArray, labels: list[str], max_columns: int
) -> tuple[IntArray, FloatArray, list[str]]:
    """Sort columns by mean magnitude, and sum the smallest to leave ``max_columns``.

    Return the indices of the columns kept separate, the new columns and their labels.
    """
    max_columns = validate_integer(max_columns, "most", 2)
    indices = np.argsort(-np.abs(values).mean(axis=0), kind="stable")
    if len(indices) <= max_columns:
        return indices, values[:, indices], [labels[i] for i in indices]
    kept, summed = np.split(indices, [max_columns - 1])
    columns = np.column_stack([values[:, kept], values[:, summed].sum(axis=1)])
    return kept, columns, [*(labels[i] for i in kept), f"{len(summed):,} others"]


def create_axes(height_inches: float) -> Axes:
    """Create a figure with one set of axes."""
    figsize = (FIGURE_WIDTH_INCHES, height_inches)
    _, ax = plt.subplots(figsize=figsize, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def prepare_row_axes(
    ax: Axes | None, labels: Sequence[str], row_height_inches: float = 0.3
) -> Axes:
    """Give ``ax``, or new axes, one row for each label, with the first at the top."""
    ax = ax or create_axes(0.8 + row_height_inches * len(labels))
    ax.set_yticks(range(len(labels)), labels, **PLAIN_TEXT)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.grid(axis="y", color=GREY, alpha=0.2, lw=0.6)
    ax.set_axisbelow(True)
    return ax


def configure_value_axis(ax: Axes, label: str) -> None:
    """Set the label and ticks of the x-axis, after the data has been drawn."""
    ax.set_xlabel(fill(truncate_text(label, max_length=80), width=42), **PLAIN_TEXT)
    configure_x_ticks(ax, ax.get_xlim())


def configure_x_ticks(ax: Axes, limits: Interval, *, integer: bool = False) -> None:
    """Set ticks for data within ``limits``, with no shared offset or multiplier."""
    span = abs(limits[1] - limits[0])
    digits = TICK_DIGITS
    if span >= MAX_FIXED_POINT:
        # Few enough digits that every label has an exponent, and no two are equal.
        digits = 6 + floor(log10(max(map(abs, limits)) / span))
    ax.xaxis.set_major_formatter(StrMethodFormatter(f"{{x:z,.{digits}g}}"))
    ax.xaxis.set_major_locator(
        NonOverlappingLocator(steps=[1, 2, 5, 10], integer=integer)
    )


class NonOverlappingLocator(MaxNLocator):
    """A ``MaxNLocator`` that reduces ``nbins`` until the tick labels fit.

    Matplotlib's ``nbins="auto"`` assumes labels of about four characters.
    """

    axis: Axis

    def __call__(self) -> Sequence[float]:
        lower, upper = sorted(self.axis.get_view_interval())
        axis_characters = self.axis.get_tick_space() * CHARACTERS_PER_TICK_SPACE
        for interval_count in range(MAX_TICK_INTERVALS, 0, -1):
            self.set_params(nbins=interval_count)
            ticks = self.tick_values(lower, upper)
            labels = self.axis.get_major_formatter().format_ticks(list(ticks))
            step_characters = axis_characters * (ticks[1] - ticks[0]) / (upper - lower)
            if max(map(len, labels)) + 1 <= step_characters:
                return ticks
        return [tick for tick in ticks if lower <= tick <= upper][:1]
