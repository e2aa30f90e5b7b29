"""Plots with one bar per feature or player."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._utils.typing import FloatArray, IntArray
from ..explaining.explanation import Explanation
from ..style import GREY, INDIGO, INK, NEGATIVE, POSITIVE
from ..values import Values
from .formatting import (
    MAX_NAME_LENGTH,
    PLAIN_TEXT,
    format_feature_value,
    format_values,
    truncate_names,
    truncate_text,
)
from .layout import (
    DEFAULT_MAX_FEATURES,
    aggregate_smallest_columns,
    configure_value_axis,
    configure_x_ticks,
    create_axes,
    prepare_row_axes,
    validate_explanation,
)

MAX_LABELLED_PLAYERS = 20  # one row each for more would make the figure too tall
MAX_ROW_LABEL_LENGTH = 32  # of "name = value"
BAR_HEIGHT = 0.62  # as a fraction of the row
Z_SCORE_95 = 1.96  # the half-width of a 95% normal interval, in standard errors


def waterfall(
    explanation: Explanation,
    ax: Axes | None = None,
    *,
    most: int = DEFAULT_MAX_FEATURES,
) -> Axes:
    """Plot one row's values as steps from the base value to the prediction.

    Parameters
    ----------
    explanation : Explanation
        The explanation of one row. Standard errors are drawn as 95% intervals.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. By default, those of a new figure.
    most : int, default=10
        The maximum number of steps. The smallest values are summed into the last.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Examples
    --------
    >>> import minilib as ml
    >>> X = [[1, 5], [2, 0], [3, 2]]
    >>> explanation = ml.explain(lambda X: X[:, 0] * X[:, 1], X, background=X)
    >>> ax = waterfall(explanation[0])
    """
    validate_explanation(explanation)
    if len(explanation) > 1:
        raise ValueError(
            f"explanation has {len(explanation):,} rows, and a waterfall shows one; "
            "pass explanation[0], for example"
        )
    players, (steps,), labels = aggregate_smallest_columns(
        explanation.values, _format_row_labels(explanation), most
    )
    totals = [explanation.base_values[0], explanation.predictions[0]]
    levels = explanation.base_values[0] + np.cumsum([0, *steps])
    y = np.arange(len(steps) + 2)

    ax = prepare_row_axes(ax, ["base value", *labels, "prediction"])
    colors = _get_sign_colors(steps)
    for patch in ax.barh(y[1:-1], steps, BAR_HEIGHT, left=levels[:-1], color=colors):
        patch.sticky_edges.x.clear()  # or the axis would have no margin beside a bar
    ax.vlines(levels, y[:-1], y[1:], color=GREY, lw=0.8, zorder=0.9)
    ax.plot(totals, y[[0, -1]], "o", color=INK, ms=6)
    x_label = explanation.units
    if explanation.stderr is not None:
        x_label += ", with a 95% interval for each step"
        _draw_intervals(ax, levels[1:], explanation.stderr[0, players], first_row=1)
    *step_labels, base_label, prediction_label = format_values(steps, totals=totals)
    value_axis = _add_value_labels(ax, [base_label, *step_labels, prediction_label])
    for axes in (ax, value_axis):
        axes.get_yticklabels()[-1].set_fontweight("bold")
    configure_value_axis(ax, x_label)
    return ax


def bar(
    values: Explanation | Values, ax: Axes | None = None, *, most: int | None = None
) -> Axes:
    """Plot one bar per feature or player, with 95% intervals if there are any.

    Parameters
    ----------
    values : Explanation or Values
        An explanation of several rows gives mean absolute values. An explanation of
        one row, or a `~minilib.Values`, gives signed values.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. By default, those of a new figure.
    most : int, default=None
        The maximum number of bars. The smallest values are summed into the last. By
        default an explanation has 10 bars, and a `~minilib.Values` shows every player:
        up to 20 in their own order, and more in ascending order without labels.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Examples
    --------
    >>> import minilib as ml
    >>> ax = bar(ml.exact_shapley(ml.examples.trio()))
    """
    if isinstance(values, Values):
        if most is None and len(values) > MAX_LABELLED_PLAYERS:
            return _plot_sorted_values(values, ax)
        labels = truncate_names(values.names)
        return _plot_bars(ax, values.values, labels, "value", most, values.stderr)

    validate_explanation(values)
    max_bars = DEFAULT_MAX_FEATURES if most is None else most
    if len(values) == 1:
        labels = _format_row_labels(values)
        x_label = f"Shapley value ({values.units})"
        stderr = None if values.stderr is None else values.stderr[0]
        return _plot_bars(ax, values.values[0], labels, x_label, max_bars, stderr)
    means = np.abs(values.values).mean(axis=0)
    labels = truncate_names(values.names)
    x_label = f"mean |Shapley value| ({values.units})"
    return _plot_bars(ax, means, labels, x_label, max_bars, color=INDIGO)


def _plot_bars(
    ax: Axes | None,
    values: FloatArray,
    labels: list[str],
    x_label: str,
    max_bars: int | None,
    stderr: FloatArray | None = None,
    color: str | None = None,
) -> Axes:
    """Plot labelled bars, in ``color`` or else coloured by sign."""
    players: IntArray = np.arange(len(values))
    if max_bars is not None:
        players, (values,), labels = aggregate_smallest_columns(
            values[None], labels, max_bars
        )
    colors = _get_sign_colors(values) if color is None else [color] * len(values)
    if len(players) < len(values):
        colors[-1] = GREY  # the sum of the smallest values

    ax = prepare_row_axes(ax, labels)
    ax.barh(np.arange(len(values)), values, BAR_HEIGHT, color=colors)
    ax.axvline(0, color=GREY, lw=0.8)
    if stderr is not None:
        _draw_intervals(ax, values, stderr[players])
        x_label += ", with 95% intervals"
    _add_value_labels(ax, format_values(values, "+" if (values < 0).any() else "-"))
    configure_value_axis(ax, x_label)
    return ax


def _plot_sorted_values(values: Values, ax: Axes | None) -> Axes:
    """Plot all values in ascending order, naming only the first and last player."""
    ax = ax or create_axes(3.4)
    n = len(values)
    # Two vertices per player. ax.stairs would take seconds for a large table.
    players = np.argsort(values.values, kind="stable").repeat(2)
    x = np.arange(n + 1).repeat(2)[1:-1] + 0.5
    y = values.values[players]
    ax.fill_between(x, y.clip(min=0), color=POSITIVE, lw=0)
    ax.fill_between(x, y.clip(max=0), color=NEGATIVE, lw=0)
    ax.axhline(0, color=GREY, lw=0.8)
    if values.stderr is not None:
        half_width = Z_SCORE_95 * values.stderr[players]
        ax.fill_between(x, y + half_width, y - half_width, color=INK, alpha=0.25, lw=0)
    ax.use_sticky_edges = False
    ax.margins(0.01, 0.05)
    configure_x_ticks(ax, (0, n), integer=True)
    lowest = truncate_text(values.names[players[0]], max_length=16)
    highest = truncate_text(values.names[players[-1]], max_length=16)
    x_label = f"{n:,} players, from lowest ({lowest}) to highest ({highest})"
    ax.set_xlabel(fill(x_label, width=56), **PLAIN_TEXT)
    ax.set_ylabel("value" if values.stderr is None else "value, with 95% intervals")
    return ax


def _format_row_labels(explanation: Explanation) -> list[str]:
    """Return "name = value" for each player of the first row; a group has no value."""
    labels = []
    for player, name in enumerate(explanation.names):
        text = name if isinstance(name, str) else f"feature {name}"
        column = explanation.get_player_column(player)
        suffix = "" if column is None else f" = {format_feature_value(column.iloc[0])}"
        max_length = min(MAX_NAME_LENGTH, MAX_ROW_LABEL_LENGTH - len(suffix))
        labels.append(truncate_text(text, max_length) + suffix)
    return labels


def _add_value_labels(ax: Axes, labels: Sequence[str]) -> Any:
    """Return a secondary axis that shows ``labels`` where no bar can overlap them."""
    axis = ax.secondary_yaxis("right")
    axis.set_yticks(range(len(labels)), labels, ha="right", **PLAIN_TEXT)
    # The labels are right-aligned, so the padding must exceed the widest.
    character_width = 0.7 * float(axis.get_yticklabels()[0].get_fontsize())
    axis.tick_params(length=0, pad=6 + character_width * max(map(len, labels)))
    axis.spines["right"].set_visible(False)
    return axis


def _get_sign_colors(values: FloatArray) -> list[str]:
    return [NEGATIVE if value < 0 else POSITIVE for value in values]


def _draw_intervals(
    ax: Axes, centers: FloatArray, stderr: FloatArray, first_row: int = 0
) -> None:
    """Draw a 95% interval around each of the first ``len(stderr)`` centres."""
    x = centers[: len(stderr)]
    y = first_row + np.arange(len(stderr))
    ax.errorbar(x, y, xerr=Z_SCORE_95 * stderr, fmt="none", c=INK, lw=1.2, capsize=2.5)
