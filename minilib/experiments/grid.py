"""The cells to compute, and their budgets."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from .._utils.validation import validate_integer
from .cells import MODELS, Cell
from .methods import METHODS

type PerModel[T] = T | Mapping[str, T]

PAPER_DATASETS = (
    *("diabetes", "click", "cpu", "phoneme", "covertype"),  # tabular
    *("fmnist_binary", "cifar10", "mnist_binary", "mnist_multi"),  # images
)
RANKING_METHODS = ("random", "loo", "tmc", "beta", "cs", "banzhaf", "least_core")
CHOICES: dict[str, Collection[str]] = {
    "datasets": (*PAPER_DATASETS, "wine_imbalanced", "adult"),
    "models": ("logistic", "knn", "svm", "boosting"),
    "methods": METHODS.keys(),
    "labels": ("clean", "noisy"),
    "splits": ("fixed", "resampled"),
    "targets": ("own", *MODELS),
    "directions": ("high", "low"),
}
MIN_SUBSETS = 50  # with fewer, a point may be in all of the subsets or in none
MIN_STEPS = 2
MIN_COUNTS = {"runs": 1, "orders": 1, "subsets": MIN_SUBSETS, "steps": MIN_STEPS}


@dataclass(frozen=True)
class Grid:
    """The Cartesian product of datasets, models, splits, labels and runs.

    Where a parameter accepts a dict, the dict gives a value for each model.

    Parameters
    ----------
    datasets : sequence of str, default=the paper's nine datasets
        The names of the datasets.
    models : sequence of {"logistic", "knn", "svm", "boosting"}, default=("logistic",)
        The models that values are computed with.
    methods : sequence of str, default=the paper's methods
        The names of the valuation methods.
    labels : sequence of {"clean", "noisy"} or dict, default=("clean", "noisy")
        Clean labels are for removal curves, and noisy labels for detection.
    splits : sequence of {"fixed", "resampled"}, default=("fixed",)
        Whether all runs share one split, or each has its own.
    targets : sequence of str, default=("own",)
        The models that removal curves refit: any of the choices for ``models``,
        "mlp", or "own" for the model that the values were computed with.
    directions : sequence of {"high", "low"}, default=("high", "low")
        The values that are removed first.
    runs : int or dict, default=20
        The number of repetitions.
    orders : int or dict, default=500
        The number of permutations, and of rounds of CS-Shapley.
    subsets : int or dict, default=5000
        The number of subsets for Banzhaf values and the least core; at least 50.
    steps : int or dict, default={"mlp": 40}
        The maximum number of steps on a removal curve. For a target that the dict
        omits, points are removed one at a time.
    seed : int, default=0
        The root seed, from which all others are derived.

    References
    ----------
    Semmler and de Benito Delgado (2024). [Re] Classwise-Shapley values for data
    valuation.
    """

    datasets: Sequence[str] = PAPER_DATASETS
    models: Sequence[str] = ("logistic",)
    methods: Sequence[str] = (*RANKING_METHODS, "in_class")
    labels: PerModel[Sequence[str]] = ("clean", "noisy")
    splits: Sequence[str] = ("fixed",)
    targets: Sequence[str] = ("own",)
    directions: Sequence[str] = ("high", "low")
    runs: PerModel[int] = 20
    orders: PerModel[int] = 500
    subsets: PerModel[int] = 5_000
    steps: PerModel[int] = field(default_factory=lambda: {"mlp": 40})
    seed: int = 0

    def __post_init__(self) -> None:
        # The placeholder model makes the loop run, and so reject an empty `models`.
        for model, (name, allowed) in product(self.models or [""], CHOICES.items()):
            selected = self.get_choice(name, model)
            if not selected or not set(selected) <= set(allowed):
                raise ValueError(
                    f"{name} must be a list of some of {', '.join(allowed)}; "
                    f"not {selected!r}"
                )
        # A frozen dataclass blocks ordinary assignment.
        for name in MIN_COUNTS:
            object.__setattr__(self, name, self._validate_counts(name))
        object.__setattr__(self, "seed", validate_integer(self.seed, "seed", 0))

    def _validate_counts(self, name: str) -> Any:
        """Return the field ``name`` with each of its numbers converted to an int."""

        def validate_count(count: object) -> int | None:
            if name == "steps" and count is None:
                return None
            return validate_integer(count, name, MIN_COUNTS[name])

        counts = getattr(self, name)
        if not isinstance(counts, Mapping):
            return validate_count(counts)
        required_models = [] if name == "steps" else self.models
        if not set(required_models) <= counts.keys() <= MODELS.keys():
            raise ValueError(
                f"{name} must have keys among {', '.join(MODELS)}, including all of "
                f"{list(required_models)}; not {list(counts)}"
            )
        return {model: validate_count(count) for model, count in counts.items()}

    def get_choice(self, name: str, model: str) -> Any:
        """Return the value of the field ``name`` for ``model``."""
        value = getattr(self, name)
        return value.get(model) if isinstance(value, Mapping) else value

    def iter_cells(self) -> Iterator[Cell]:
        """Yield the cells by model and then by run, so that any prefix is balanced."""
        for model in self.models:
            runs = range(self.get_choice("runs", model))
            label_kinds = self.get_choice("labels", model)
            for run, splits, labels, dataset in product(
                runs, self.splits, label_kinds, self.datasets
            ):
                yield Cell(dataset, model, splits, labels, run)


_PAPER = Grid(
    models=("logistic", "knn", "svm", "boosting"),
    labels={
        "logistic": ("clean", "noisy"),
        "knn": ("clean", "noisy"),
        "svm": ("clean",),
        "boosting": ("clean",),
    },
    runs={"logistic": 20, "knn": 20, "svm": 5, "boosting": 3},
    orders={"logistic": 500, "knn": 500, "svm": 500, "boosting": 150},
)

_BOOK = replace(
    _PAPER,
    runs={"logistic": 20, "knn": 20, "svm": 3, "boosting": 3},
    orders={"logistic": 500, "knn": 500, "svm": 500, "boosting": 50},
    steps={"boosting": 60, "mlp": 16},
)


def _build_transfer_grid(grid: Grid, runs: PerModel[int]) -> Grid:
    """Return a grid that evaluates the values of ``grid`` on every target model."""
    return replace(
        grid, labels=["clean"], targets=tuple(MODELS), directions=["high"], runs=runs
    )


PRESETS = {
    "quick": Grid(
        datasets=("diabetes", "cpu", "phoneme"), runs=3, orders=100, subsets=2_000
    ),
    "paper": _PAPER,
    "transfer": _build_transfer_grid(
        _PAPER, {"logistic": 5, "knn": 5, "svm": 5, "boosting": 3}
    ),
    "resampled": replace(_PAPER, models=("logistic",), splits=("resampled",), runs=10),
    "book": _BOOK,
    "book_transfer": _build_transfer_grid(_BOOK, runs=3),
}
