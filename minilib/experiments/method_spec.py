"""The specification of a valuation method, as the runner sees it.

A method estimates values from a sample, and methods with the same `SampleSpec` share
its model fits. Options are bound with ``partial``, so that they are stored with the
results.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from ..datasets import Split
from ..games.data import DataGame
from ..samples import cost_of_orders
from ..values import Values
from .results_format import OPTION_KEYS


@dataclass(frozen=True)
class Trial:
    """The inputs for drawing a sample. A method must not use the test set."""

    game: DataGame
    split: Split
    draw_count: int  # permutations, rounds or subsets
    seed: int

    @property
    def permutation_budget(self) -> int:
        """The number of evaluations in ``draw_count`` permutations."""
        return cost_of_orders(self.game.n_players, self.draw_count)

    @property
    def subset_budget(self) -> int:
        """``draw_count`` subsets, plus the empty and the grand coalition."""
        return self.draw_count + 2


@dataclass(frozen=True)
class SampleSpec:
    """How to draw the sample behind one or more methods."""

    name: str  # hashed into the sample's seed, and so part of the stored format
    draw: Callable[[Trial], Any]
    # The field of `Grid` that sets `Trial.draw_count`.
    budget_field: Literal["orders", "subsets"] | None = None


@dataclass(frozen=True)
class MethodSpec:
    """A sample and its estimator. By default the sample is already the values."""

    sample: SampleSpec
    estimate: Callable[[Any], Values] = lambda values: values
    is_ranking: bool = True  # False for a statistic that the tasks do not apply to

    @property
    def options(self) -> dict[str, Any]:
        """The keywords bound with ``partial``, under their stored keys."""
        return {
            OPTION_KEYS.get(name, name): value
            for function in (self.sample.draw, self.estimate)
            if isinstance(function, partial)
            for name, value in function.keywords.items()
        }
