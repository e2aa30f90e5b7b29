import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import minilib as ml
from minilib import samples, tasks

SPLIT = ml.datasets.load("phoneme").split(seed=0, sizes=(8, 60, 0))


@pytest.fixture(scope="module")
def game():
    data = SPLIT.X_train, SPLIT.y_train, SPLIT.X_val, SPLIT.y_val
    model = KNeighborsClassifier(1)
    return ml.DataGame(model, *data, empty=0.0)


def test_sample_matches_draw_subsets_with_accuracy_split_by_class(game):
    sample = tasks.draw_class_subsets(game, 50, seed=0).head(5)
    expected = samples.draw_subsets(game, 50, seed=0).head(5)
    assert np.array_equal(sample.coalitions, expected.coalitions)
    assert np.allclose(sample.worths, expected.worths)
    for S, accuracies in zip(sample.coalitions, sample.in_class, strict=True):
        model = KNeighborsClassifier(1).fit(SPLIT.X_train[S], SPLIT.y_train[S])
        is_correct = model.predict(SPLIT.X_val) == SPLIT.y_val
        assert np.allclose(accuracies, np.bincount(SPLIT.y_val, is_correct) / 60)


def test_in_class_values_converge_to_exact_values(game):
    values = tasks.in_class_banzhaf(tasks.draw_class_subsets(game, 40_000, seed=0))
    for label in (0, 1):
        class_game = ml.Game(
            lambda S, label=label: game.class_scores(S)[:, label] / 60, 8
        )
        exact = ml.exact_semivalue(class_game, ml.weights.banzhaf(8)).values
        members = SPLIT.y_train == label
        assert np.allclose(values.values[members], exact[members], atol=0.006)


def test_shares_match_manual_calculation():
    shares = tasks.in_class_shares([2, 2, 1, -2], [2, -2, -2, -2], [0, 1])
    assert shares.to_dict("list") == {"helps": [0.25, 0.25], "harms": [0.5, 0.25]}
    with pytest.raises(ValueError, match="one value for every point"):
        tasks.in_class_shares([1, 2], [1], [0])
