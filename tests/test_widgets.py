from base64 import b64decode

import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup

from minilib import widgets


@pytest.fixture
def displayed(monkeypatch):
    outputs = []
    monkeypatch.setattr(widgets, "display", lambda x, **_: outputs.append(x))
    return outputs


def draw_line(slope):
    plt.subplots(figsize=(1, 1))[1].axline((0, 0), slope=slope)


def test_live_slider_redraws_and_closes_figures(displayed):
    initial_figures = plt.get_fignums()
    widgets.slider(draw_line, [0.5, 1, 2], "slope", alt="a line", start=1)
    control, image = displayed[0].children
    initial_html = image.value
    assert control.label == "1"
    control.label = "2"
    assert image.value.split()[1] != initial_html.split()[1]  # the src attributes
    assert plt.get_fignums() == initial_figures


def test_static_slider_embeds_every_frame_and_escapes_text(displayed, monkeypatch):
    monkeypatch.setenv("MINILIB_STATIC", "1")
    widgets.slider(draw_line, [0.5, 1, 2], "<b>slope", alt='a "line"', start=2)
    page = BeautifulSoup(displayed[0]["text/html"], "html.parser")
    frames = page.find_all("img")
    assert len({frame["src"] for frame in frames}) == 3
    assert [frame.has_attr("hidden") for frame in frames] == [True, True, False]
    assert frames[2]["alt"] == 'a "line" (<b>slope: 2)'
    assert frames[2]["src"].endswith(displayed[0]["image/png"])
    assert page.b is None


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ([1, 2, 3, 4, 5], {}, [1, 3, 5]),
        ([1, 2, 3, 4, 5], {"start": 4}, [1, 4, 5]),
        ([1, 2, 3, 4, 5], {"start": 5}, [1, 3, 5]),
        ([1, 2, 3, 4, 5], {"printed": [2, 3]}, [2, 3]),
        ([1, 2], {}, [1, 2]),
    ],
)
def test_print_mode_renders_default_or_requested_values(
    displayed, monkeypatch, values, options, expected
):
    monkeypatch.setenv("MINILIB_STATIC", "print")
    drawn_values = []
    initial_figures = plt.get_fignums()
    widgets.slider(
        lambda x: (drawn_values.append(x), draw_line(x)),
        values,
        "slope",
        alt="a line",
        **options,
    )
    assert drawn_values == expected
    assert b"/Count %d" % len(expected) in b64decode(displayed[0]["application/pdf"])
    assert plt.get_fignums() == initial_figures


def test_single_value_raises():
    with pytest.raises(ValueError, match="at least two entries"):
        widgets.slider(draw_line, [1], "slope", alt="a line")


def test_start_outside_values_raises():
    with pytest.raises(ValueError, match="start must be one of values, not 3"):
        widgets.slider(draw_line, [1, 2], "slope", alt="a line", start=3)


def test_printed_outside_values_raises():
    with pytest.raises(ValueError, match="printed must be a subset of values"):
        widgets.slider(draw_line, [1, 2], "slope", alt="a line", printed=[3])
