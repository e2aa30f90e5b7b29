"""Validation of a game's inputs and outputs against its players."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from math import log10
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._utils.indexes import align_to_players, format_names
from .._utils.typing import BoolArray, CoalitionMatrix, FloatArray, OrderMatrix

MAX_ENUMERATED_PLAYERS = 25  # a table of 2**25 worths takes 268 MB
MAX_PRINTED_EXPONENT = 50  # 2**50 has 16 digits; a message rounds larger powers
SAMPLING_ADVICE = (
    "Use a sampled method, such as permutation_shapley(game, budget) or "
    "leverage_shap(game, budget)"
)


def validate_coalitions(coalitions: ArrayLike, names: pd.Index) -> CoalitionMatrix:
    """Return ``coalitions`` as a boolean matrix with one column per player."""
    matrix = np.asarray(align_to_players(names, coalitions))
    if matrix.ndim != 2 or matrix.shape[1] != len(names):
        raise ValueError(
            f"coalitions must have shape (m, {len(names)}), one row each, not "
            f"{matrix.shape}; for one coalition by name, use game.worth_of(players)"
        )
    if matrix.dtype != bool:
        is_binary = np.isin(matrix, (0, 1))
        if not is_binary.all():
            raise ValueError(
                "coalitions must hold only True and False, or 1 and 0, not "
                f"{matrix[~is_binary].item(0)!r}"
            )
    return matrix.astype(bool, copy=False)


def validate_worths(
    output: ArrayLike, coalitions: CoalitionMatrix, names: pd.Index
) -> FloatArray:
    """Return a worth function's ``output`` as one finite float per coalition."""
    worths = np.asarray(output, dtype=float)
    m = len(coalitions)
    if worths.shape not in ((m,), (m, 1)):
        raise ValueError(
            f"worth returned shape {worths.shape} for {m} coalitions; it must "
            f"return one number for each row, shape ({m},)"
        )
    worths = worths.reshape(m)
    is_finite = np.isfinite(worths)
    if not is_finite.all():
        row = is_finite.argmin()
        members = format_names(names[coalitions[row]], max_count=12)
        raise ValueError(f"worth returned {worths[row]} for coalition {{{members}}}")
    return worths


def validate_orders(
    orders: ArrayLike, start: ArrayLike | None, names: pd.Index
) -> tuple[OrderMatrix, BoolArray]:
    """Return ``orders`` as a matrix of player indices, and ``start`` as a mask."""
    n = len(names)
    start_mask = (
        np.zeros(n, bool)
        if start is None
        else np.asarray(align_to_players(names, start))
    )
    start_mask = validate_coalitions(start_mask[None], names)[0]
    matrix = np.asarray(orders)
    if matrix.ndim != 2 or matrix.dtype.kind not in "iu":
        raise ValueError(
            "orders must be a (p, k) array of player indices, not one of shape "
            f"{matrix.shape} and dtype {matrix.dtype}"
        )
    if matrix.size and not 0 <= matrix.min() <= matrix.max() < n:
        raise ValueError(
            f"orders must hold player indices from 0 to {n - 1}, not from "
            f"{matrix.min()} to {matrix.max()}"
        )
    sorted_players = np.sort(matrix)
    is_repeated = start_mask[sorted_players]
    is_repeated[:, 1:] |= sorted_players[:, 1:] == sorted_players[:, :-1]
    if is_repeated.any():
        row, column = np.argwhere(is_repeated)[0]
        raise ValueError(
            f"orders must not repeat a player: orders[{row}] contains player "
            f"{sorted_players[row, column]}, which is repeated or already in start"
        )
    return matrix, start_mask


def validate_worth_table(worths: ArrayLike) -> tuple[FloatArray, int]:
    """Return ``worths`` as an array of 2**n finite floats, and n."""
    table = np.asarray(worths, dtype=float)
    n = table.size.bit_length() - 1
    if n < 1 or table.shape != (2**n,):
        raise ValueError(
            "worths must hold 2, 4, 8, ... numbers, one for each coalition with "
            f"the empty one included, not shape {table.shape}"
        )
    is_finite = np.isfinite(table)
    if not is_finite.all():
        index = is_finite.argmin()
        raise ValueError(f"worths must be finite, but entry {index} is {table[index]}")
    return table, n


def build_worth_lookup(
    table: Mapping[Any, float] | pd.Series, players: list[Hashable]
) -> Callable[[frozenset[Any]], float]:
    """Return a function that looks a set up in ``table`` and names a missing entry."""
    worths: dict[frozenset[Any], float] = {}
    for key, worth in table.items():
        is_single_player = key in players or not isinstance(key, Iterable)
        members = frozenset([key] if is_single_player else key)
        if not members.issubset(players):
            raise ValueError(f"worth has the key {key!r}, which is no set of players")
        stored_worth = worths.setdefault(members, worth)
        # The identity test keeps NaN, which is unequal to itself, from conflicting.
        if stored_worth is not worth and stored_worth != worth:
            raise ValueError(
                f"worth gives the coalition {key!r} two different worths, "
                f"{stored_worth} and {worth}"
            )
    worths.setdefault(frozenset(), 0.0)
    return partial(_get_worth, worths, players)


def _get_worth(
    worths: dict[frozenset[Any], float],
    players: list[Hashable],
    members: frozenset[Any],
) -> float:
    if members not in worths:
        names = ", ".join(str(name) for name in players if name in members)
        raise ValueError(f"worth has no entry for the coalition {{{names}}}")
    return worths[members]


def validate_enumerable(
    n: int, max_players: int = MAX_ENUMERATED_PLAYERS, advice: str = SAMPLING_ADVICE
) -> None:
    """Raise ValueError, ending in ``advice``, if ``n`` exceeds ``max_players``."""
    if n <= max_players:
        return
    cost = f"{2**n:,}" if n <= MAX_PRINTED_EXPONENT else f"about 10^{n * log10(2):.0f}"
    raise ValueError(
        f"game has {n:,} players, so enumerating it would take 2^{n} ({cost}) "
        f"evaluations; the limit is {max_players} players. {advice}"
    )
