"""Plots with one point per explained row."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D

from .._utils.indexes import format_names
from .._utils.typing import BoolArray, FloatArray, IntArray
from ..explaining.explanation import Explanation
from ..style import BLUE, GREEN, GREY, INDIGO, INK, ORANGE, PINK, SKY
from .formatting import PLAIN_TEXT, format_feature_value, truncate_names, truncate_text
from .layout import (
    DEFAULT_MAX_FEATURES,
    aggregate_smallest_columns,
    configure_value_axis,
    configure_x_ticks,
    create_axes,
    prepare_row_axes,
    validate_explanation,
)

# Distinct from the sign colours, because a high feature value can lower the prediction.
RANK_COLORMAP = LinearSegmentedColormap.from_list("rank", [INDIGO, PINK, ORANGE])
CATEGORY_STYLES = ((BLUE, "o"), (ORANGE, "s"), (GREEN, "^"), (PINK, "D"), (SKY, "v"))

MAX_AXIS_CATEGORIES = 12  # the labels of more would overlap, even when rotated
MAX_UNROTATED_CHARACTERS = 36  # in all the category labels of an axis
MAX_VECTOR_POINTS = 300  # more are rasterised, to keep PDF and SVG files small

SWARM_BIN_COUNT = 60  # across the axis, so that a bin is about one marker wide
MAX_SWARM_OFFSET = 0.4  # below 0.5, so that adjacent swarms do not touch
MIN_SWARM_LAYERS = 4  # so that a sparse swarm stays close to its centre line


def beeswarm(
    explanation: Explanation,
    ax: Axes | None = None,
    *,
    most: int = DEFAULT_MAX_FEATURES,
) -> Axes:
    """Plot every Shapley value, coloured by the rank of the feature's value.

    Unordered features (text, groups and the sum of the smallest features) are grey,
    and missing values are crosses.

    Parameters
    ----------
    explanation : Explanation
        The explanation of one or more rows.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. By default, those of a new figure.
    most : int, default=10
        The maximum number of swarms. The smallest features are summed into the last.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Examples
    --------
    >>> import minilib as ml
    >>> X = [[1, 5], [2, 0], [3, 2]]
    >>> explanation = ml.explain(lambda X: X[:, 0] * X[:, 1], X, background=X)
    >>> ax = beeswarm(explanation)
    """
    validate_explanation(explanation)
    players, values, labels = aggregate_smallest_columns(
        explanation.values, truncate_names(explanation.names), most
    )
    ax = prepare_row_axes(ax, labels, row_height_inches=0.36)
    ax.axvline(0, color=GREY, lw=0.8, zorder=0.9)
    # The last entry is for the sum of the smallest features, which has no data.
    columns = [*map(explanation.get_player_column, players), None]
    for row, (x, column) in enumerate(zip(values.T, columns)):
        y = row + _compute_swarm_offsets(x, np.ptp(values))
        _draw_ranked_points(ax, x, y, column)
    if any(column is not None and _is_ordered(column) for column in columns):
        _add_colorbar(ax, "feature value", ["low", "high"])
    if any(column is not None and column.hasnans for column in columns):
        _add_missing_legend(ax)
    configure_value_axis(ax, f"Shapley value ({explanation.units})")
    return ax


def dependence(
    explanation: Explanation,
    feature: Hashable,
    ax: Axes | None = None,
    *,
    color: Hashable | None = None,
) -> Axes:
    """Plot one feature's Shapley value against its value, with one point per row.

    Parameters
    ----------
    explanation : Explanation
        The explanation of one or more rows.
    feature : hashable
        The name of the feature on the x-axis.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. By default, those of a new figure.
    color : hashable, default=None
        The name of a second feature, which colours the points. Vertical spread that
        follows the colour is an interaction between the two.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Examples
    --------
    >>> import minilib as ml
    >>> X = [[1, 5], [2, 0], [3, 2]]
    >>> explanation = ml.explain(lambda X: X[:, 0] * X[:, 1], X, background=X)
    >>> ax = dependence(explanation, explanation.names[0])
    """
    validate_explanation(explanation)
    column = _get_column(explanation, feature, "feature")
    color_column = None if color is None else _get_column(explanation, color, "color")
    y = explanation.values[:, explanation.names.get_loc(feature)]
    ax = ax or create_axes(3.6)
    ax.axhline(0, color=GREY, lw=0.8, zorder=0.9)
    if _is_continuous(column):
        x = _prepare_continuous_axis(ax, column)
    else:
        x = _prepare_categorical_axis(ax, column, y)

    if color_column is None:
        ax.scatter(x, y, color=INDIGO, **_get_marker_style(len(y)))
    elif _is_continuous(color_column):
        _draw_ranked_points(ax, x, y, color_column)
        quantiles = color_column.quantile([0, 0.5, 1], interpolation="nearest")
        tick_labels = [format_feature_value(value) for value in quantiles]
        _add_colorbar(ax, truncate_text(color), tick_labels)
        if color_column.hasnans:
            _add_missing_legend(ax)
    else:
        title = truncate_text(color, max_length=16)
        _draw_category_points(ax, x, y, color_column, title)
    units = truncate_text(explanation.units, max_length=32)
    ax.set_xlabel(truncate_text(feature, max_length=50), **PLAIN_TEXT)
    ax.set_ylabel(f"Shapley value\n({units})", **PLAIN_TEXT)
    return ax


def _get_column(explanation: Explanation, name: Hashable, parameter: str) -> pd.Series:
    """Return the data of the feature ``name``, which was passed as ``parameter``."""
    if name not in explanation.names:
        names = format_names(explanation.names, 12)
        raise ValueError(f"{parameter} must be one of {names}, not {name!r}")
    column = explanation.get_player_column(explanation.names.get_loc(name))
    if column is None:
        raise ValueError(f"{parameter} {name!r} is a group, which has no single value")
    return column


def _is_ordered(column: pd.Series) -> bool:
    return column.dtype.kind in "biufmM" or getattr(column.dtype, "ordered", False)


def _is_continuous(column: pd.Series) -> bool:
    """Return whether ``column`` holds numbers or dates, and is not binary."""
    return column.dtype.kind in "iufM" and column.nunique() > 2


def _compute_scaled_ranks(column: pd.Series) -> FloatArray:
    """Return ranks scaled to [0, 1], which unlike values are robust to outliers."""
    if column.nunique() < 2:
        return np.full(len(column), 0.5)
    ranks = column.rank().to_numpy(float, na_value=np.nan)
    return (ranks - np.nanmin(ranks)) / (np.nanmax(ranks) - np.nanmin(ranks))


def _encode_categories(
    column: pd.Series, max_categories: int
) -> tuple[IntArray, list[str]]:
    """Return each row's code and each code's label; the rarest share the last code."""
    codes, categories = pd.factorize(column, sort=True, use_na_sentinel=False)
    labels = [format_feature_value(category) for category in categories]
    if len(categories) <= max_categories:
        return codes, labels
    kept_count = max_categories - 1
    kept_codes = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:kept_count])
    new_codes = np.full(len(categories), kept_count)
    new_codes[kept_codes] = np.arange(kept_count)
    last_label = f"{len(categories) - kept_count:,} others"
    return new_codes[codes], [*(labels[code] for code in kept_codes), last_label]


def _compute_swarm_offsets(values: FloatArray, span: float) -> FloatArray:
    """Return offsets that stack the values of each bin on alternate sides of zero."""
    bins = np.round((values - values.min()) / (span or 1) * SWARM_BIN_COUNT)
    shuffled = pd.Series(bins).sample(frac=1, random_state=0)
    index_in_bin = shuffled.groupby(shuffled).cumcount().sort_index().to_numpy()
    layers = (index_in_bin + 1) // 2 * (-1) ** index_in_bin  # 0, -1, 1, -2, 2, ...
    return MAX_SWARM_OFFSET * layers / max(np.abs(layers).max(), MIN_SWARM_LAYERS)


def _get_marker_style(point_count: int) -> dict[str, Any]:
    size = float(np.clip(300 / np.sqrt(point_count), 6, 28))
    rasterized = point_count > MAX_VECTOR_POINTS
    return {"s": size, "lw": 0, "alpha": 0.85, "rasterized": rasterized}


def _draw_ranked_points(
    ax: Axes, x: FloatArray, y: FloatArray, column: pd.Series | None
) -> None:
    """Draw points coloured by rank in ``column``, and crosses where it is missing."""
    is_missing: BoolArray = np.zeros(len(x), bool)
    colors: Any = GREY
    if column is not None:
        is_missing = column.isna().to_numpy()
        if _is_ordered(column):
            colors = RANK_COLORMAP(_compute_scaled_ranks(column)[~is_missing])
    style = _get_marker_style(len(x))
    ax.scatter(x[~is_missing], y[~is_missing], color=colors, **style)
    if is_missing.any():
        style["lw"] = 0.7
        ax.scatter(x[is_missing], y[is_missing], c=INK, marker="x", **style)


def _draw_category_points(
    ax: Axes, x: FloatArray, y: FloatArray, column: pd.Series, title: str
) -> None:
    """Draw points with one style for each category of ``column``, and a legend."""
    codes, labels = _encode_categories(column, len(CATEGORY_STYLES))
    style = _get_marker_style(len(y))
    handles = [
        ax.scatter(x[codes == code], y[codes == code], c=color, marker=marker, **style)
        for code, (color, marker) in enumerate(CATEGORY_STYLES[: len(labels)])
    ]
    legend = ax.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1))
    legend.set(title=title, frame_on=False)
    for text in (legend.get_title(), *legend.get_texts()):
        text.set(**PLAIN_TEXT)


def _add_colorbar(ax: Axes, title: str, tick_labels: Sequence[str]) -> None:
    mappable = ScalarMappable(Normalize(0, 1), RANK_COLORMAP)
    colorbar = ax.figure.colorbar(mappable, ax=ax, aspect=25, shrink=0.8, pad=0.02)
    ticks = np.linspace(0, 1, len(tick_labels)).tolist()
    colorbar.set_ticks(ticks, labels=tick_labels, **PLAIN_TEXT)
    # With no tick in the middle, the title fits between the two tick labels.
    colorbar.set_label(title, labelpad=-14 if len(ticks) == 2 else 4, **PLAIN_TEXT)
    colorbar.ax.tick_params(length=0)
    colorbar.ax.spines[:].set_visible(False)


def _add_missing_legend(ax: Axes) -> None:
    ax.legend(
        handles=[Line2D([], [], color=INK, marker="x", ms=5, ls="", label="missing")],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        frameon=False,
        borderpad=0,
        handletextpad=0,
    )


def _prepare_continuous_axis(ax: Axes, column: pd.Series) -> FloatArray:
    """Set up the x-axis for numbers or dates, and return each row's coordinate.

    Values that are missing or infinite are placed in a labelled strip on the right.
    """
    is_datetime = column.dtype.kind == "M"
    if is_datetime:
        x = dates.date2num(column.dt.tz_localize(None))
    else:
        x = column.to_numpy(float, na_value=np.nan)
    is_finite = np.isfinite(x)
    lower = x[is_finite].min()
    upper = x[is_finite].max()
    if is_datetime:
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        configure_x_ticks(ax, (lower, upper), integer=column.dtype.kind != "f")
    if is_finite.all():
        return x

    span = (upper - lower) or 1.0
    ax.set_xlim(lower - 0.04 * span, upper + 0.26 * span)
    ax.set_xticks([tick for tick in ax.get_xticks() if lower <= tick <= upper])
    ax.axvline(upper + 0.06 * span, color=GREY, lw=0.8, ls=":")
    strip_x = upper + 0.16 * span
    label = "not finite" if np.isinf(x).any() else "missing"
    transform = ax.get_xaxis_transform()
    ax.text(strip_x, 1, label, ha="center", va="bottom", transform=transform)
    return np.where(is_finite, x, strip_x)


def _prepare_categorical_axis(ax: Axes, column: pd.Series, y: FloatArray) -> FloatArray:
    """Set up the x-axis with one swarm per category, and return the coordinates."""
    codes, labels = _encode_categories(column, MAX_AXIS_CATEGORIES)
    x = codes.astype(float)
    for code in range(len(labels)):
        x[codes == code] += 0.8 * _compute_swarm_offsets(y[codes == code], np.ptp(y))
    text_style = PLAIN_TEXT.copy()
    if len(labels) * max(map(len, labels)) > MAX_UNROTATED_CHARACTERS:
        text_style.update(rotation=45, ha="right", rotation_mode="anchor")
    ax.set_xticks(range(len(labels)), labels, **text_style)
    ax.set_xlim(-0.6, len(labels) - 0.4)
    return x
