"""Validation of arguments that many functions share."""

from numbers import Integral, Real

MAX_SAMPLE_BYTES = 2**33  # 8 GiB; a larger sample exhausts most machines


def validate_integer(
    value: object, name: str, minimum: int = 1, reason: str = ""
) -> int:
    """Return ``value`` as an int of at least ``minimum``; a float such as 1e4 is valid.

    ``name`` is the parameter's name and ``reason`` explains the lower bound.

    >>> validate_integer(5, "budget", 9, "for one permutation")
    Traceback (most recent call last):
    ValueError: budget must be at least 9 for one permutation, not 5
    """
    if isinstance(value, Integral) and not isinstance(value, bool):
        integer = int(value)  # a float would round an integer above 2**53
    elif (
        isinstance(value, Real)
        and not isinstance(value, bool)
        and float(value).is_integer()
    ):
        integer = int(float(value))
    else:
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if integer < minimum:
        bound = f"{minimum:,} {reason}".strip()
        raise ValueError(f"{name} must be at least {bound}, not {value}")
    return integer


def validate_sample_memory(budget: int, bytes_per_evaluation: int, advice: str) -> None:
    """Raise ValueError, ending in ``advice``, if a sample would not fit in memory."""
    max_budget = MAX_SAMPLE_BYTES // bytes_per_evaluation
    if isinstance(budget, Real) and budget > max_budget:
        raise ValueError(
            f"budget must be at most {max_budget:,} for a sample that is kept in "
            f"memory, not {budget:,}; {advice}"
        )


def validate_inclusion_probability(p: float) -> None:
    """Raise ValueError unless ``p`` is in the open interval (0, 1)."""
    if not 0 < p < 1:
        raise ValueError(f"p must lie strictly between 0 and 1, not {p}")


def validate_truncate(truncate: float | None) -> None:
    """Raise ValueError unless ``truncate`` is None or a number in [0, 1)."""
    if truncate is None:
        return
    if isinstance(truncate, bool) or not 0 <= truncate < 1:
        raise ValueError(
            f"truncate must be a fraction in [0, 1), such as 1e-4, not {truncate}"
        )
