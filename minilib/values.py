"""The result of a method: one value per player."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ._utils.html import render_html_table
from ._utils.indexes import build_player_index
from ._utils.typing import FloatArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DISPLAYED_ROWS = 20
# Relative to the largest value. A smaller number is rounding error, displayed as 0.
DISPLAY_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Values:
    """The players' values, with their standard errors and the evaluation count.

    Attributes
    ----------
    values : ndarray of shape (n_players,)
        Each player's value.
    stderr : ndarray of shape (n_players,) or None, default=None
        The standard errors. None for exact values, and whenever the sample gives no
        reliable estimate of the error.
    names : pandas.Index of shape (n_players,), default=None
        The players' names. None is converted to 0 to ``n_players - 1``.
    evaluations : int, default=0
        The number of coalitions evaluated.
    failures : int, default=0
        The number of fits for this result that failed, and were scored with a constant
        prediction. Keyword-only.

    Examples
    --------
    >>> values = Values([3.0, 1.0], names=["a", "b"])
    >>> values["b"], np.asarray(values)
    (1.0, array([3., 1.]))
    """

    values: FloatArray
    stderr: FloatArray | None = None
    names: pd.Index = None
    evaluations: int = 0
    failures: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        values = np.asarray(self.values, dtype=float)
        if values.ndim != 1:
            raise ValueError(f"values must have shape (n_players,), not {values.shape}")
        stderr = None if self.stderr is None else np.asarray(self.stderr, dtype=float)
        if stderr is not None and stderr.shape not in ((), values.shape):
            raise ValueError(
                f"stderr must have shape {values.shape}, not {stderr.shape}"
            )
        # A frozen dataclass blocks ordinary assignment.
        if stderr is not None:
            object.__setattr__(self, "stderr", np.full(values.shape, stderr))
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "names", build_player_index(self.names, len(values)))

    def to_series(self) -> pd.Series:
        """Convert the values to a Series.

        Returns
        -------
        pandas.Series of shape (n_players,)
            The values, indexed by name.
        """
        return pd.Series(self.values, index=self.names, name="value")

    def to_frame(self) -> pd.DataFrame:
        """Convert the values and their standard errors to a DataFrame.

        Returns
        -------
        pandas.DataFrame
            One row per player, with the columns ``value`` and, unless it is None,
            ``stderr``.
        """
        frame = self.to_series().to_frame()
        return frame if self.stderr is None else frame.assign(stderr=self.stderr)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a bar per player, with 95% intervals if there are standard errors.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or None, default=None
            The axes to draw on. None creates a figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes of the chart.
        """
        from .plots import bar  # Matplotlib is slow to import

        return bar(self, ax=ax)

    def __getitem__(self, name: Hashable) -> float:
        """Look a value up by name.

        Parameters
        ----------
        name : hashable
            A player's name. An integer is a name too, never a positional index.

        Returns
        -------
        float
            That player's value.
        """
        index = self.names.get_loc(name)
        if not isinstance(index, int | np.integer):
            raise KeyError(f"{name!r} names several players; use .to_series()")
        return float(self.values[index])

    def __contains__(self, name: Hashable) -> bool:
        return name in self.names

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> FloatArray:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[float]:
        return iter(self.values.tolist())

    def __repr__(self) -> str:
        table = self.to_frame().to_string(
            max_rows=MAX_DISPLAYED_ROWS, float_format=self._format_number
        )
        return f"{table}\n{self._format_footer()}"

    def _repr_html_(self) -> str:
        return render_html_table(
            self.to_frame(),
            self._format_footer(),
            max_rows=MAX_DISPLAYED_ROWS,
            float_format=self._format_number,
        )

    def _format_number(self, number: float) -> str:
        """Format ``number`` to five significant digits, or as 0 if it is negligible."""
        is_negligible = abs(number) < DISPLAY_TOLERANCE * np.abs(self.values).max()
        return "0" if is_negligible else f"{number:.5g}"

    def _format_footer(self) -> str:
        """Format the summary line below the table."""
        footer = f"{len(self):,} players, {self.evaluations:,} evaluations"
        return f"{footer}, {self.failures:,} failed fits" if self.failures else footer
