import numpy as np
import pandas as pd
import pytest

import minilib as ml

X = pd.DataFrame({"<b>$a$": [1.0, 2, 3], "b": [10.0, -20, 30]}, index=[2, 0, 1])


def build_explanation(rows=X):
    return ml.explain(lambda rows: rows.sum(axis=1), rows, [0.0, 0.0])


def test_conversions_preserve_labels():
    result = build_explanation()
    pd.testing.assert_frame_equal(result.to_frame(), X)
    assert np.array_equal(np.asarray(result), X)
    assert result.importance().to_dict() == {"b": 20, "<b>$a$": 2}


def test_rows_are_selected_by_position_label_or_mask():
    result = build_explanation()
    assert result[0].index.tolist() == [2] and result[-1].values.shape == (1, 2)
    assert result.row(0).predictions.tolist() == [-18]
    assert result[1:].index.tolist() == [0, 1]
    assert result[(X.b > 0).sort_index()].index.tolist() == [2, 1]
    assert [row.index[0] for row in result] == [2, 0, 1]
    with pytest.raises(TypeError, match="to_frame"):
        result["b"]


def test_data_is_copied_from_input():
    rows = X.copy()
    result = build_explanation(rows)
    rows.iloc[0, 0] = 99
    pd.testing.assert_frame_equal(result.data, X)


@pytest.mark.parametrize("rows", [0, slice(None)])
def test_repr_shows_method_and_html_escapes_names(rows):
    result = build_explanation()[rows]
    assert "method: exact" in repr(result) and "<b>$a$" in repr(result)
    assert "&lt;b&gt;$a$" in result._repr_html_()
