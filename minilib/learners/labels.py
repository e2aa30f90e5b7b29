"""Validation of class labels and group labels."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MAX_LABELS_IN_MESSAGE = 5

# Labels are taken for identifiers if nearly every one occurs once in a table that is
# not tiny, or if there are so many that an array of rows by classes is quadratic.
MAX_UNREPEATED_FRACTION = 0.9
MAX_TINY_ROW_COUNT = 20
MAX_SMALL_CLASS_COUNT = 5_000
MAX_CLASSES_PER_ROW = 0.5
# More single-character labels than this are an alphabet, not answers or grades.
MAX_GRADE_COUNT = 10

# A sample misses a class of which it expects this many rows about once in 150 times.
MIN_EXPECTED_CLASS_COUNT = 5


def validate_spellings(labels_by_name: Mapping[str, NDArray[Any]]) -> None:
    """Raise a ValueError if two unequal labels have the same `normalise_label`.

    They are not merged, because some do differ. Case is ignored, unless the first set
    of labels shows that it is significant.
    """
    if all(labels.dtype.kind in "biuf" for labels in labels_by_name.values()):
        return
    unique_labels = {
        name: list(dict.fromkeys(labels.tolist()))
        for name, labels in labels_by_name.items()
    }
    keep_case = _is_case_significant(next(iter(unique_labels.values())))
    first_spellings: dict[str, tuple[str, Any]] = {}
    for name, labels in unique_labels.items():
        for label in labels:
            first_name, first_label = first_spellings.setdefault(
                normalise_label(label, keep_case), (name, label)
            )
            if label != first_label:
                subject = "" if name == first_name else f"{name} has "
                raise ValueError(
                    f"{first_name} has {first_label!a} and {subject}{label!a}, which "
                    "look like two spellings of one label: use one spelling and type "
                    "or, if they do differ, encode the labels as integers"
                )


def _is_case_significant(labels: Iterable[Any]) -> bool:
    """Return whether ``labels`` differ only in case, or are an alphabet in both cases.

    The genotypes "AA", "Aa" and "aa" are not misspellings: they would be one class.
    """
    cased_labels = {normalise_label(label, keep_case=True) for label in labels}
    folded_labels = {label.casefold() for label in cased_labels}
    if len(folded_labels) == len(cased_labels):
        return False
    are_characters = all(len(label) == 1 for label in cased_labels)
    is_alphabet = are_characters and len(folded_labels) > MAX_GRADE_COUNT
    return is_alphabet or len(folded_labels) == 1


def normalise_label(label: object, keep_case: bool = False) -> str:
    """Return the text of a label, without case, spacing or invisible characters.

    >>> normalise_label(" Not\\tSure "), normalise_label(1.0)
    ('not sure', '1')
    """
    text = str(label)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    text = " ".join((text if keep_case else text.casefold()).split())
    return text.removesuffix(".0") if re.fullmatch(r"-?\d+\.0", text) else text


def sort_unique_labels(y: NDArray[Any]) -> NDArray[Any]:
    """Equal to `numpy.unique`, but faster for objects, which it hashes first."""
    return np.unique(pd.unique(y) if y.dtype == object else y)


def find_classes(
    y_train: NDArray[Any], y_val: NDArray[Any], train_name: str
) -> NDArray[Any]:
    """Return the sorted labels of both sets. ``y_val`` may be empty."""
    train_classes = sort_unique_labels(y_train)
    val_classes = sort_unique_labels(y_val)
    train_labels = train_classes.tolist()
    val_labels = val_classes.tolist()
    if val_labels and set(train_labels).isdisjoint(val_labels):
        raise ValueError(
            f"{train_name} and y_val share no label, and may be of different types: "
            f"{train_name} has {train_labels[:MAX_LABELS_IN_MESSAGE]} and y_val has "
            f"{val_labels[:MAX_LABELS_IN_MESSAGE]}"
        )
    validate_spellings({train_name: train_classes, "y_val": val_classes})
    if len(train_labels) < 2:
        raise ValueError(
            f"{train_name} must hold at least two classes, but every label is "
            f"{train_labels[0]!r}"
        )
    if not set(val_labels) <= set(train_labels):
        _validate_no_renamed_class(y_train, y_val, train_name)
    return np.union1d(train_classes, val_classes)


def _validate_no_renamed_class(
    y_train: NDArray[Any], y_val: NDArray[Any], train_name: str
) -> None:
    """Raise a ValueError if each set has a common class that the other lacks."""
    train_only = _find_common_unshared_labels(y_train, y_val)
    val_only = _find_common_unshared_labels(y_val, y_train)
    if train_only and val_only:
        raise ValueError(
            f"{train_name} has {train_only[0]!r}, which y_val lacks, and y_val has "
            f"{val_only[0]!r}, which {train_name} lacks: use one label for each class "
            "in both sets, or drop the rows of y_val that no model can predict"
        )


def _find_common_unshared_labels(y: NDArray[Any], other: NDArray[Any]) -> list[Any]:
    """Return the labels of ``y`` that are too common to be absent from ``other``."""
    labels, counts = np.unique(y[~pd.Index(y).isin(other)], return_counts=True)
    expected_counts = np.minimum(counts, counts * len(other) / len(y))
    return labels[expected_counts >= MIN_EXPECTED_CLASS_COUNT].tolist()


def validate_not_identifiers(
    train_counts: NDArray[Any], val_counts: NDArray[Any], train_name: str
) -> None:
    """Raise a ValueError if the row counts of the classes suggest a column of IDs."""
    row_count = train_counts.sum()
    class_count = np.count_nonzero(train_counts)
    unrepeated_count = np.sum((train_counts == 1) & (val_counts == 0))
    is_unrepeated = unrepeated_count > MAX_UNREPEATED_FRACTION * row_count
    is_quadratic = class_count >= max(
        MAX_SMALL_CLASS_COUNT, MAX_CLASSES_PER_ROW * row_count
    )
    if is_quadratic or (is_unrepeated and row_count > MAX_TINY_ROW_COUNT):
        raise ValueError(
            f"{train_name} must hold classes, but it has {class_count:,} different "
            f"labels in {row_count:,} rows: it looks like an ID column, or the target "
            "of a regressor"
        )
