"""Fit tables to the page: those in the text, and those that pandas writes as HTML."""

import re
import textwrap
from typing import NamedTuple

from bs4 import BeautifulSoup, Tag
from docutils import nodes

from .markup import escape_latex

# Widths, in characters of the tables' font.
PAGE_WIDTH = 88
COLUMN_GAP = 2.5
MIN_HEADER_WIDTH = 6

ALIGNMENTS = {"text-right": "r", "text-center": "c"}
NUMERIC_CELL = re.compile(r"[-+−±–.\d]|NaN|inf|$")  # matches the start of the cell
HYPHEN_AS_MINUS = re.compile(r"(?<![\w.])-(?=\d)")


class Cell(NamedTuple):
    text: str
    column_span: int = 1


def estimate_width(entry: nodes.Element) -> int:
    """Return the printed width in characters, with two for each TeX command."""
    text = re.sub(r"\\math\w+|[{}^]", "", entry.astext())
    return len(re.sub(r"\\[a-zA-Z]+", "xx", text))


def compute_column_types(table: nodes.table) -> list[str]:
    """Give narrow columns their natural width, and wrap the others in the remainder."""
    columns = list(zip(*table.findall(nodes.row)))
    widths = [max(map(estimate_width, column)) + COLUMN_GAP for column in columns]
    wrapped = sorted(range(len(widths)), key=widths.__getitem__)
    remaining_width = float(PAGE_WIDTH)
    while wrapped and widths[wrapped[0]] <= remaining_width / len(wrapped):
        remaining_width -= widths[wrapped.pop(0)]

    column_types = []
    # Square roots, so that one long cell does not squeeze the other wrapped columns.
    total_weight = sum(widths[index] ** 0.5 for index in wrapped)
    for index, column in enumerate(columns):
        if index in wrapped:
            share = len(wrapped) * widths[index] ** 0.5 / total_weight
            column_types.append(f"Y{{{share:.3f}}}")
        else:
            column_types.append(ALIGNMENTS.get("".join(column[0]["classes"]), "l"))
    return column_types


def convert_html_tables(html: str) -> str:
    """Return the tables in ``html``, and the notes below them, as LaTeX."""
    soup = BeautifulSoup(html, "html.parser")
    tables = [convert_table(table) for table in soup.select("table")]
    notes = [escape_latex(note.get_text()) for note in soup.select("small, p")]
    return "\n".join(tables + [rf"\tablenote{{{note}}}" for note in notes])


def convert_table(table: Tag) -> str:
    header = parse_rows(table.select("thead tr"))
    body = parse_rows(table.select("tbody tr"))
    index_count = len(table.select("tbody tr")[0].select("th"))
    # pandas gives the index's names a row of their own. Merge it into the row above.
    if len(header) > 1:
        unused_cells = header[-1][index_count:] + header[-2][:index_count]
        if not any(cell.text for cell in unused_cells):
            header[-2:] = [header[-1][:index_count] + header[-2][index_count:]]

    columns = list(zip(*([cell.text for cell in row] for row in body)))
    alignments = "".join(
        "r" if index >= index_count and all(map(NUMERIC_CELL.match, column)) else "l"
        for index, column in enumerate(columns)
    )
    widths = [max(map(len, column)) for column in columns]
    wrap_width = compute_wrap_width(header[-1], widths)
    lines = [
        rf"\begin{{dataframe}}{{{alignments}}}",
        *(format_header_row(row, alignments, widths, wrap_width) for row in header),
        r"\midrule",
        *(format_body_row(row) for row in body),
        r"\end{dataframe}",
    ]
    return "\n".join(lines)


def parse_rows(rows: list[Tag]) -> list[list[Cell]]:
    """Return each row's cells, with empty cells below one that spans several rows."""
    grid: list[list[Cell]] = [[] for _ in rows]
    spanned_positions: set[tuple[int, int]] = set()
    for row_index, row in enumerate(rows):
        column_index = 0
        for tag in row.select("th, td"):
            while (row_index, column_index) in spanned_positions:
                grid[row_index].append(Cell(""))
                column_index += 1
            for offset in range(1, int(str(tag.get("rowspan", "1")))):
                spanned_positions.add((row_index + offset, column_index))
            cell = Cell(tag.get_text().strip(), int(str(tag.get("colspan", "1"))))
            grid[row_index].append(cell)
            column_index += cell.column_span
    return grid


def compute_wrap_width(header_row: list[Cell], widths: list[int]) -> int:
    """Return the largest header width at which the table fits the page."""
    lengths = [len(text) // span for text, span in header_row for _ in range(span)]
    for wrap_width in range(max(lengths), MIN_HEADER_WIDTH, -1):
        table_width = sum(
            COLUMN_GAP + max(width, min(length, wrap_width))
            for width, length in zip(widths, lengths)
        )
        if table_width <= PAGE_WIDTH:
            return wrap_width
    return MIN_HEADER_WIDTH


def format_header_row(
    row: list[Cell], alignments: str, widths: list[int], wrap_width: int
) -> str:
    cells = []
    rules = ""
    start = 0
    for text, span in row:
        width = max(wrap_width * span, sum(widths[start : start + span]))
        lines = textwrap.wrap(text, width, break_long_words=False)
        content = r"\\".join(map(escape_latex, lines))
        if span == 1:
            cells.append(rf"\heading{{{alignments[start]}}}{{{content}}}")
        else:
            cells.append(rf"\multicolumn{{{span}}}{{c}}{{\heading{{c}}{{{content}}}}}")
            if text:
                rules += rf"\cmidrule(l){{{start + 1}-{start + span}}}"
        start += span
    return " & ".join(cells) + r" \\" + rules


def format_body_row(row: list[Cell]) -> str:
    cells = (escape_latex(HYPHEN_AS_MINUS.sub("−", cell.text)) for cell in row)
    return " & ".join(cells) + r" \\"
