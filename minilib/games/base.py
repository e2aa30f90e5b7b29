"""A cooperative game: players, and a worth for every coalition (chapter 1)."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from itertools import compress
from math import inf
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_list_like

from .._utils.batching import compute_batch_size, iter_slices
from .._utils.failures import FailureTracker, evaluate_and_record_sizes
from .._utils.indexes import (
    PlayerNames,
    build_player_index,
    convert_to_list,
    format_names,
)
from .._utils.progress import track_progress
from .._utils.typing import (
    BoolArray,
    CoalitionMatrix,
    FloatArray,
    IntArray,
    Interval,
    OrderMatrix,
)
from .._utils.validation import validate_integer
from .validation import (
    build_worth_lookup,
    validate_coalitions,
    validate_orders,
    validate_worth_table,
    validate_worths,
)


class Game:
    """A cooperative game, defined by a function of a batch of coalitions.

    Parameters
    ----------
    worth : callable
        Maps a boolean array of shape (m, n_players) to m numbers. Each row is a
        coalition, and column i is True if player i is a member.
    n_players : int
        The number of players.
    names : sequence of shape (n_players,) or None, default=None
        The players' names. None means 0 to ``n_players - 1``.

    Attributes
    ----------
    n_players : int
        The number of players.
    names : pandas.Index of shape (n_players,)
        The players' names.
    batch_size : int
        The maximum number of coalitions in one call to ``worth``.

    Notes
    -----
    Described in :ref:`sec-enumeration`.

    Examples
    --------
    >>> game = Game(lambda S: S.sum(axis=1) ** 2, 3, names=["a", "b", "c"])
    >>> game([[True, True, False], [True, True, True]])
    array([4., 9.])
    >>> game.worth_of({"a", "c"})
    4.0
    """

    # Bounds a budget's fits, so that a method can stop once most of them have failed.
    _max_fits_per_worth: float = 1

    def __init__(
        self,
        worth: Callable[[CoalitionMatrix], ArrayLike],
        n_players: int,
        names: PlayerNames = None,
    ) -> None:
        if not callable(worth):
            raise TypeError(
                f"worth must be a function, not {type(worth).__name__}; for a table "
                "of worths, use Game.from_sets(worth, players) or Game.from_table"
            )
        self._worth = worth
        self._max_fits_per_worth = inf  # worth may call any number of data games
        self.set_players(n_players, names)

    def set_players(self, n_players: int, names: PlayerNames) -> None:
        """Initialise the players: all that a subclass with its own `worth` must call.

        Parameters
        ----------
        n_players : int
            The number of players.
        names : sequence of shape (n_players,) or None
            The players' names. None means 0 to ``n_players - 1``.
        """
        self.n_players = validate_integer(n_players, "n_players")
        self.names = build_player_index(names, self.n_players)
        self.batch_size = compute_batch_size(self.n_players)

    def worth(self, coalitions: CoalitionMatrix) -> ArrayLike:
        """Evaluate one batch. Calling the game adds batching and validation.

        Parameters
        ----------
        coalitions : ndarray of bool of shape (m, n_players)
            One coalition per row.

        Returns
        -------
        array-like of shape (m,)
            The worth of each coalition.
        """
        return self._worth(coalitions)

    @staticmethod
    def from_sets(
        worth: Callable[[frozenset[Any]], float] | Mapping[Any, float] | pd.Series,
        players: Iterable[Hashable] | int,
    ) -> Game:
        """Build a game from a function of a set of players, or from a dict.

        Parameters
        ----------
        worth : callable, dict or Series
            A function of a frozenset of names, or a mapping whose keys are collections
            of names or single names. Every coalition needs an entry, except the empty
            one, whose default worth is 0.
        players : iterable or int
            The players' distinct names, or their number.

        Returns
        -------
        Game
            The game, which evaluates one coalition at a time.

        Examples
        --------
        >>> game = Game.from_sets({"a": 1, "b": 2, ("a", "b"): 5}, ["a", "b"])
        >>> game.worth_of({"b", "a"})
        5.0
        """
        names = convert_to_list(
            players if isinstance(players, Iterable) else range(players)
        )
        if len(set(names)) < len(names):
            raise ValueError(f"players must be distinct, not {names}")
        v = worth if callable(worth) else build_worth_lookup(worth, names)
        return Game(partial(_evaluate_sets, v, names), len(names), names)

    @staticmethod
    def from_table(worths: ArrayLike, names: PlayerNames = None) -> Game:
        """Build a game from the worths of all 2**n coalitions.

        Parameters
        ----------
        worths : array-like of shape (2**n,)
            Entry c is the worth of the coalition that contains player i when bit i of
            c is set, as in `minilib.exact.all_worths`. A Series indexed by tuples of
            names, as from `minilib.exact.worth_table`, is read by label instead.
        names : sequence of shape (n,) or None, default=None
            The players' names. None means those in the Series' labels, or 0 to n - 1.

        Returns
        -------
        Game
            The game that looks its worths up in the table.

        Examples
        --------
        >>> game = Game.from_table([0, 1, 2, 5], names=["a", "b"])
        >>> game.worth_of({"b"}), game.worth_of({"a", "b"})
        (2.0, 5.0)
        """
        table, n = validate_worth_table(worths)
        if isinstance(worths, pd.Series) and worths.index.dtype.kind not in "iu":
            # The longest label is the grand coalition's.
            players = max(worths.index, key=len) if names is None else names
            return Game.from_sets(worths, build_player_index(players, n))
        return Game(partial(_get_table_worths, table, 2 ** np.arange(n)), n, names)

    def __call__(self, coalitions: ArrayLike) -> FloatArray:
        """Evaluate coalitions, in batches of at most ``batch_size``.

        Parameters
        ----------
        coalitions : array-like of bool of shape (m, n_players)
            One coalition per row. A DataFrame whose columns are the players' names is
            matched by name.

        Returns
        -------
        ndarray of shape (m,)
            The worth of each coalition.
        """
        matrix = validate_coalitions(coalitions, self.names)
        worths = np.empty(len(matrix))
        with track_progress(len(matrix)) as report_progress:
            for rows in iter_slices(len(matrix), self.batch_size):
                batch = matrix[rows]
                # The copy protects a method's sample from a worth that writes to it.
                output = self.worth(batch.copy())
                worths[rows] = validate_worths(output, batch, self.names)
                report_progress(len(batch))
        return worths

    def worth_of(self, players: Iterable[Hashable]) -> float:
        """Evaluate one coalition, given by name.

        Parameters
        ----------
        players : iterable or hashable
            The members' names, or a single name.

        Returns
        -------
        float
            The worth of the coalition.
        """
        members = convert_to_list(players) if is_list_like(players) else [players]
        for name in members:
            if name not in self.names:
                raise ValueError(f"{name!r} is not a player of {self!r}")
        coalition = self.names.isin(members)
        is_ambiguous = coalition & self.names.duplicated()
        if is_ambiguous.any():
            ambiguous_names = format_names(self.names[is_ambiguous], max_count=1)
            raise ValueError(
                f"{ambiguous_names} names several players; call the game with a "
                "boolean array, which selects players by index"
            )
        return float(self(coalition[None])[0])

    def ends(self) -> tuple[float, float]:
        """Evaluate the empty and the grand coalition.

        Returns
        -------
        empty : float
            The worth of the empty coalition.
        full : float
            The worth of the grand coalition.
        """
        empty, full = self(np.repeat([[False], [True]], self.n_players, axis=1))
        return float(empty), float(full)

    def prefixes(
        self,
        orders: ArrayLike,
        start: ArrayLike | None = None,
        stop: Interval | None = None,
    ) -> FloatArray:
        """Evaluate every prefix of each order, as its players join one by one.

        Parameters
        ----------
        orders : array-like of int of shape (p, k)
            Each row lists distinct player indices in order of arrival.
        start : array-like of bool of shape (n_players,) or None, default=None
            The coalition that the players join. None means the empty one.
        stop : tuple of (float, float) or None, default=None
            An order is truncated once an arrival brings the worth into this closed
            interval. Its remaining entries repeat that worth.

        Returns
        -------
        ndarray of shape (p, k + 1)
            Column j is the worth after j arrivals. Column 0, the worth of ``start``,
            is evaluated once.

        Examples
        --------
        >>> Game(lambda S: S @ [1, 10, 100], 3).prefixes([[2, 0, 1]])
        array([[  0., 100., 101., 111.]])
        """
        orders, start = validate_orders(orders, start, self.names)
        worths = np.empty((len(orders), orders.shape[1] + 1))
        with track_progress(orders.size + 1):
            worths[:, 0] = self(start[None])[0]
            if orders.size:
                worths[:, 1:] = self.grow(orders, start, stop)
        return worths

    def grow(
        self, orders: OrderMatrix, start: BoolArray, stop: Interval | None
    ) -> FloatArray:
        """Compute `prefixes` without its first column, and without validation.

        A subclass that can update a worth incrementally overrides this method.

        Parameters
        ----------
        orders : ndarray of int of shape (p, k)
            Each row lists distinct player indices in order of arrival.
        start : ndarray of bool of shape (n_players,)
            The coalition that the players join.
        stop : tuple of (float, float) or None
            The truncation interval, as in `prefixes`.

        Returns
        -------
        ndarray of shape (p, k)
            The worth after each arrival.
        """
        worths = np.empty(orders.shape)
        # Large batches are fastest, but truncation is tested after every step.
        steps_per_call = 1 if stop else max(1, self.batch_size // len(orders))
        for rows in iter_slices(len(orders), self.batch_size):
            active_rows = np.arange(rows.start, rows.stop)
            coalitions = np.tile(start, (len(active_rows), 1))
            for steps in iter_slices(orders.shape[1], steps_per_call):
                new_worths = self._add_players(coalitions, orders[active_rows, steps])
                worths[active_rows, steps] = new_worths
                if stop:
                    is_stopped = is_within(new_worths[:, 0], stop)
                    stopped_rows = active_rows[is_stopped]
                    worths[stopped_rows, steps.stop :] = new_worths[is_stopped]
                    active_rows = active_rows[~is_stopped]
                    coalitions = coalitions[~is_stopped]
                    if active_rows.size == 0:
                        break
        return worths

    def _add_players(
        self, coalitions: CoalitionMatrix, orders: OrderMatrix
    ) -> FloatArray:
        """Add ``orders`` to ``coalitions`` in place; return each step's worths."""
        rows = np.arange(len(coalitions))
        prefixes = []
        for players in orders.T:
            coalitions[rows, players] = True
            prefixes.append(coalitions.copy())
        worths = evaluate_and_record_sizes(self, np.concatenate(prefixes))
        return worths.reshape(len(prefixes), -1).T

    def __add__(self, other: Game) -> Game:
        """Return the game whose worth is the sum of the two games' worths."""
        if not isinstance(other, Game):
            return NotImplemented
        if not self.names.equals(other.names):
            raise ValueError(
                "games can be added only if they have the same players, not "
                f"{self!r} and {other!r}"
            )
        return build_derived_game(
            partial(_add_worths, self, other), self.names, self, other
        )

    def __mul__(self, factor: float) -> Game:
        """Return the game with every worth multiplied by ``factor``."""
        if isinstance(factor, np.ndarray | np.bool_) and np.ndim(factor) == 0:
            factor = factor.item()
        if not isinstance(factor, Real):
            raise TypeError(
                f"a game can be multiplied only by a number, not {factor!r}"
            )
        return build_derived_game(
            partial(_scale_worths, self, factor), self.names, self
        )

    __rmul__ = __mul__

    def __repr__(self) -> str:
        names = format_names(self.names)
        return f"{type(self).__name__}({self.n_players} players: {names})"


def build_derived_game(
    worth: Callable[[CoalitionMatrix], ArrayLike], names: pd.Index, *games: Game
) -> Game:
    """Return a game whose ``worth`` evaluates each of ``games`` once per coalition."""
    derived_game = Game(worth, len(names), names)
    derived_game._max_fits_per_worth = sum(game._max_fits_per_worth for game in games)
    return derived_game


def build_failure_tracker(game: Game, budget: int) -> FailureTracker:
    """Return a tracker of the fits in at most ``budget`` evaluations of ``game``."""
    return FailureTracker(budget * game._max_fits_per_worth)


def is_within(worths: FloatArray, interval: Interval) -> BoolArray:
    """Return whether each worth lies in the closed ``interval``."""
    lower, upper = interval
    return (lower <= worths) & (worths <= upper)


# Worth functions are partials of module-level functions, so that games can be pickled.


def _evaluate_sets(
    v: Callable[[frozenset[Any]], float],
    names: list[Hashable],
    coalitions: CoalitionMatrix,
) -> list[float]:
    return [v(frozenset(compress(names, S))) for S in coalitions.tolist()]


def _get_table_worths(
    table: FloatArray, bit_values: IntArray, S: CoalitionMatrix
) -> FloatArray:
    return table[S @ bit_values]


def _add_worths(left: Game, right: Game, S: CoalitionMatrix) -> FloatArray:
    return left(S) + right(S)


def _scale_worths(game: Game, factor: float, S: CoalitionMatrix) -> FloatArray:
    return factor * game(S)
