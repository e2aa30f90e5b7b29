"""Incorrect answers to lab 8 with their expected hints, and correct answers."""

from collections import Counter

import numpy as np


def compute_utility(S, distances, y_train, y_val, empty=None):
    if not S:
        match_count = sum(Counter(y_train)[label] for label in y_val)
        return match_count / len(y_train) / len(y_val) if empty is None else empty
    predictions = [y_train[min(S, key=row.__getitem__)] for row in distances]
    return np.mean(predictions == y_val)


def count_detections(values, is_mislabelled):
    ranked_flags = [flag for _, flag in sorted(zip(values, is_mislabelled))]
    return [sum(ranked_flags[:count]) for count in range(len(ranked_flags) + 1)]


def compute_truncated_contributions(v, order, full, tolerance, distance=abs):
    worths = [v([]), v(order[:1])]
    while len(worths) <= len(order) and distance(full - worths[-1]) > tolerance * full:
        worths.append(v(order[: len(worths)]))
    contributions = dict(zip(order, np.diff(worths)))
    return [contributions.get(i, 0) for i in sorted(order)]


def compute_knn_values(distances, y_train, y_val, k, first_rank=1):
    values = np.zeros(len(y_train))
    for row, label in zip(distances, y_val):
        value = 0
        next_match = 0
        for rank, i in reversed(list(enumerate(row.argsort(), first_rank))):
            value += (int(y_train[i] == label) - next_match) / max(rank, k)
            next_match = int(y_train[i] == label)
            values[i] += value
    return values / len(y_val)


def review_labels(values, labels, true_labels, count):
    return np.where(values.argsort().argsort() < count, true_labels, labels)


def review_in_place(values, labels, true_labels, count):
    labels[:] = review_labels(values, labels, true_labels, count)
    return labels


def sort_coalition_in_place(S, *rest):
    S.sort()
    return compute_utility(S, *rest)


def compute_utility_by_bincount(S, distances, y_train, y_val):
    if S:
        return compute_utility(S, distances, y_train, y_val)
    return np.bincount(y_train) @ np.bincount(y_val) / len(y_train) / len(y_val)


def build_truncation_answer(should_stop, dtype=float):
    def compute_truncated_contributions(v, order, full, tolerance):
        contributions = np.zeros(len(order), dtype)
        previous_worth = v([])
        for size, player in enumerate(order, start=1):
            worth = v(order[:size])
            contributions[player] = worth - previous_worth
            previous_worth = worth
            if should_stop(worth, contributions[player], full, tolerance):
                break
        return contributions

    return compute_truncated_contributions


def build_knn_answer(
    differentiate=lambda a: -np.diff(a),
    combine=np.maximum,
    accumulate=lambda terms: terms[::-1].cumsum()[::-1],
    get_indices=lambda ranking: ranking,
):
    def compute_knn_values(distances, y_train, y_val, k):
        values = np.zeros(len(y_train))
        ranks = np.arange(1, len(y_train) + 1)
        for ranking, label in zip(distances.argsort(), y_val):
            a = np.append(y_train[ranking] == label, 0)
            values[get_indices(ranking)] += accumulate(
                differentiate(a) / combine(ranks, k)
            )
        return values / len(y_val)

    return compute_knn_values


INCORRECT_ANSWERS = [
    (1, lambda S, *rest: compute_utility(S if any(S) else [], *rest), "not empty"),
    (1, sort_coalition_in_place, "changed `S`"),
    (1, compute_utility_by_bincount, "lack a class"),
    (
        3,
        build_truncation_answer(lambda w, _, full, t: abs(w - full) <= t * w),
        "worth so far.",
    ),
    (
        3,
        build_truncation_answer(lambda w, _, full, t: abs(w - full) < t * full),
        "exactly",
    ),
    (
        3,
        build_truncation_answer(
            lambda _, contributions, full, t: abs(contributions) <= t * full
        ),
        "not the payment",
    ),
    (
        3,
        build_truncation_answer(lambda w, _, full, t: abs(w - full) <= t * full, int),
        "integers",
    ),
    (4, build_knn_answer(differentiate=np.diff), "signs"),
    (4, build_knn_answer(differentiate=lambda a: np.diff(a > 0)), "booleans"),
    (4, build_knn_answer(differentiate=lambda a: -1.0 * np.diff(a > 0)), "booleans"),
    (4, build_knn_answer(combine=np.minimum), "larger"),
    (4, build_knn_answer(accumulate=np.cumsum), "far end"),
    (4, build_knn_answer(get_indices=np.sort), "go back"),
    (4, build_knn_answer(get_indices=np.argsort), "go back"),
    (4, lambda d, *rest: compute_knn_values(-d, *rest), "not the farthest"),
    (
        4,
        lambda d, y, z, k: compute_knn_values(d, y, z, k) * len(z) / len(y),
        "of players",
    ),
    (
        5,
        lambda v, y, true_labels, count: review_labels(v, y, true_labels, count + 1),
        "count = 0",
    ),
    (1, lambda *args: compute_utility(*args, empty=0), "still guess"),
    (1, lambda *args: compute_utility(*args, empty=1 / 3), "shares"),
    (1, lambda S, d, y, z: np.mean(y[d[:, S].argmin(axis=1)] == z), "within S"),
    (
        2,
        lambda values, is_mislabelled: count_detections(-values, is_mislabelled),
        "lowest",
    ),
    (
        2,
        lambda values, is_mislabelled: count_detections(values, is_mislabelled)[1:],
        "Entry 0",
    ),
    (
        3,
        lambda v, order, full, tolerance: compute_truncated_contributions(
            v, order, full, 0
        ),
        "never stop",
    ),
    (
        3,
        lambda *args: compute_truncated_contributions(*args, distance=float),
        "far above",
    ),
    (
        3,
        lambda v, order, *rest: np.take(
            compute_truncated_contributions(v, order, *rest), order
        ),
        "i-th",
    ),
    (
        3,
        lambda v, *rest: compute_truncated_contributions(
            lambda S: (v(S) + v(S)) / 2, *rest
        ),
        "would do",
    ),
    (4, lambda d, y, z, k: compute_knn_values(d, y, z, k) * len(z), "not the sum"),
    (4, lambda d, y, z, k: compute_knn_values(d, y, z, 1), "Where does k"),
    (4, lambda *args: compute_knn_values(*args, first_rank=0), "Ranks start at 1"),
    (5, review_in_place, "copy"),
    (5, lambda values, *rest: review_labels(-values, *rest), "lowest"),
]

CORRECT_ANSWERS = [
    (1, compute_utility),
    (2, count_detections),
    (3, compute_truncated_contributions),
    (4, compute_knn_values),
    (4, build_knn_answer()),
    (5, review_labels),
]
