"""A computation displays at most one progress bar."""

import pytest

import minilib as ml
from minilib._utils import progress


@pytest.fixture
def bars(monkeypatch):
    """The bars created, with tqdm mocked, bars enabled and no display delay."""
    created_bars = []

    class MockBar:
        def __init__(self, total, initial, **_):
            self.total = total
            self.count = initial
            self.is_closed = False
            created_bars.append(self)

        def update(self, count):
            self.count += count

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.is_closed = True

    monkeypatch.setattr("tqdm.auto.tqdm", MockBar)
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", -1)
    monkeypatch.delenv("TQDM_DISABLE")
    return created_bars


def evaluate_in_batches():
    """Evaluate 64 coalitions, in nested ``track_progress`` blocks."""
    game = ml.games.additive([1] * 6)
    game.batch_size = 10
    ml.exact_shapley(game)


def test_nested_blocks_share_one_bar(bars):
    evaluate_in_batches()
    assert [(bar.total, bar.count, bar.is_closed) for bar in bars] == [(64, 64, True)]


def test_environment_variable_disables_the_bar(bars, monkeypatch):
    monkeypatch.setenv("TQDM_DISABLE", "1")
    evaluate_in_batches()
    assert not bars


def test_no_bar_is_created_before_the_display_delay(bars, monkeypatch):
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 1e9)
    evaluate_in_batches()
    assert not bars
