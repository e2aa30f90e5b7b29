"""Reading one sample, a stream of blocks, or several samples of one game."""

import weakref
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Protocol
from uuid import UUID, uuid4

import numpy as np
import pandas as pd

from .._utils.failures import FailureLog
from .._utils.indexes import format_names
from .._utils.typing import FloatArray, IntArray
from ..games.base import Game

# Relative to the range of the worths. Warm starts can change a worth slightly.
WORTH_TOLERANCE = 0.05
ENDS_TOLERANCE = 1e-9  # relative; a smaller difference is rounding error

_game_ids: dict[int, UUID] = {}


class Sample(Protocol):
    """What `SamplePool` reads from each block."""

    @property
    def names(self) -> pd.Index: ...
    @property
    def worths(self) -> FloatArray: ...
    @property
    def empty(self) -> float: ...
    @property
    def full(self) -> float: ...
    @property
    def failure_log(self) -> FailureLog: ...
    @property
    def game_id(self) -> UUID | None: ...
    def hash_coalitions(self, player_hashes: IntArray) -> IntArray: ...


class SamplePool[SampleT: Sample]:
    """Iterates once over the blocks of ``sample``, which must come from one game.

    ``source`` names the function that draws a ``sample_type``, for error messages.
    """

    def __init__(
        self,
        sample: SampleT | Iterable[SampleT],
        sample_type: type[SampleT],
        source: str,
    ) -> None:
        self._sample_type = sample_type
        self._source = source
        self._blocks = iter(sample if isinstance(sample, Iterable) else [sample])
        first_block = next(self._blocks, None)
        if first_block is None:
            raise ValueError(
                "sample has no blocks. A stream can be read only once: create it "
                f"again, or keep the sample that {source} returns"
            )
        validate_sample_type(first_block, sample_type, source)
        self.first_block = first_block
        self.names = first_block.names
        self.failure_log = FailureLog()

    def __iter__(self) -> Iterator[SampleT]:
        first_block = self.first_block
        for block in chain([first_block], self._blocks):
            validate_sample_type(block, self._sample_type, self._source)
            # One game's worths may be random, so they are compared only across games.
            is_same_game = block.game_id and block.game_id == first_block.game_id
            if block is not first_block and not is_same_game:
                _validate_same_game(first_block, block)
            self.failure_log.merge(block.failure_log)
            yield block


def get_game_id(game: Game) -> UUID:
    """Return an identifier of ``game`` that, unlike ``id``, is never reused."""
    if id(game) not in _game_ids:
        _game_ids.setdefault(id(game), uuid4())  # another thread may be first
        weakref.finalize(game, _game_ids.pop, id(game), None)
    return _game_ids[id(game)]


def validate_sample_type(sample: Any, sample_type: type, source: str) -> None:
    """Raise TypeError unless ``sample`` is the ``sample_type`` of ``source``."""
    if not isinstance(sample, sample_type):
        raise TypeError(
            f"sample must be the {sample_type.__name__} that {source} returns, not "
            f"{type(sample).__name__}"
        )


def _validate_same_game(first: Sample, other: Sample) -> None:
    """Raise ValueError if the players differ, or the worth of a shared coalition."""
    prefix = "sample mixes different games"
    if not first.names.equals(other.names):
        raise ValueError(
            f"{prefix}: one has {len(first.names):,} players "
            f"({format_names(first.names)}), and another has {len(other.names):,} "
            f"({format_names(other.names)})"
        )
    ends = np.array([[first.empty, first.full], [other.empty, other.full]])
    if np.ptp(ends, axis=0).max() > ENDS_TOLERANCE * np.abs(ends).max():
        raise ValueError(
            f"{prefix}: the empty and the grand coalition are worth "
            f"{ends[0].tolist()} in one, and {ends[1].tolist()} in another"
        )
    player_hashes = np.random.default_rng(0).integers(2**63, size=len(first.names))
    _, first_indices, other_indices = np.intersect1d(
        first.hash_coalitions(player_hashes),
        other.hash_coalitions(player_hashes),
        return_indices=True,
    )
    differences = first.worths.flat[first_indices] - other.worths.flat[other_indices]
    tolerance = WORTH_TOLERANCE * np.ptp(np.append(first.worths, ends))
    if (np.abs(differences) > tolerance).any():
        raise ValueError(
            f"{prefix}: the worths of one coalition differ by "
            f"{np.abs(differences).max():.4g}"
        )
