"""HTML for notebooks."""

from html import escape
from typing import Any

import pandas as pd


def render_html_table(table: pd.DataFrame, footer: str, **options: Any) -> str:
    """Render ``table`` above ``footer``. ``options`` go to ``DataFrame.to_html``."""
    content = f"{table.to_html(border=0, **options)}<small>{escape(footer)}</small>"
    # Without these classes, MathJax typesets a name that has two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
