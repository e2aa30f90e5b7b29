"""The nodes that the book writes differently from Sphinx's LaTeX translator."""

import re
import unicodedata
from typing import Any

from docutils import nodes
from sphinx.writers.latex import LaTeXTranslator

from .tables import compute_column_types

MAX_UNBROKEN_ROW_COUNT = 13  # a longer table may continue on the next page
# Link text such as "Theorem 1.1" or "Part II", which needs no page number.
NUMBERED_TEXT = re.compile(r"\d|^Part [IV]+$")
# The space in "Chapter 4" or "Theorem 1.1", at which a line must not break.
SPACE_BEFORE_NUMBER = re.compile(
    r"\b(chapters?|parts?|lab|step|theorem|lemma|proposition|corollary|definition)"
    r"\s(?=\d|(?-i:[IV]+)\b)",
    re.IGNORECASE,
)
# Sphinx writes each level of an index entry as key@\spxentry{text}.
INDEX_SORT_KEY = re.compile(r"(\\index\{|\}!)(.*?)(?=@\\spxentry)")


def normalise_sort_key(match: re.Match[str]) -> str:
    """Reduce the key to lowercase ASCII, because makeindex compares bytes."""
    key = unicodedata.normalize("NFKD", match[2]).lower().replace("-", " ")
    return match[1] + re.sub(r"\\[a-z]+|[^a-z0-9 ]", "", key)


class BookTranslator(LaTeXTranslator):
    """Writes the commands and environments that coursebook.sty defines."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.this_is_the_title = 0  # the first heading is the preface's

    def astext(self) -> str:
        return INDEX_SORT_KEY.sub(normalise_sort_key, super().astext())

    def encode(self, text: str) -> str:
        # TeX writes this command to the index with or without a trailing space,
        # depending on the context, which would split one entry into two.
        return super().encode(text).replace(r"\sphinxhyphen{}", "-")

    def visit_Text(self, node: nodes.Text) -> None:
        text = SPACE_BEFORE_NUMBER.sub("\\1\N{NO-BREAK SPACE}", node.astext())
        super().visit_Text(nodes.Text(text))

    def visit_container(self, node: nodes.Element) -> None:
        if "environment" in node:
            self.body.append(f"\n\\begin{{{node['environment']}}}")
            self.no_latex_floats += 1

    def depart_container(self, node: nodes.Element) -> None:
        if "environment" in node:
            self.body.append(f"\\end{{{node['environment']}}}\n")
            self.no_latex_floats -= 1

    def depart_reference(self, node: nodes.Element) -> None:
        """Add the page number, unless the link names a number or a glossary term."""
        super().depart_reference(node)
        if "refid" in node:
            label = f"{self.curfilestack[-1]}:{node['refid']}"
        elif node.get("refuri", "").startswith("%"):
            docname, _, anchor = node["refuri"][1:].partition("#")
            label = f"{docname}:{anchor or ':doc'}"
        else:
            return
        if ":term-" not in label and not NUMBERED_TEXT.search(node.astext()):
            self.body.append(rf"\seepage{{{self.idescape(label)}}}")

    def visit_number_reference(self, node: nodes.Element) -> None:
        node["title"] = node["title"].replace(" ", "\N{NO-BREAK SPACE}")
        super().visit_number_reference(node)

    def depart_table(self, node: nodes.Element) -> None:
        """Use tabularx, since Sphinx's tabulary makes narrow columns overflow."""
        table = self.tables.pop()
        column_types = "".join(compute_column_types(node))
        is_long = table.row > MAX_UNBROKEN_ROW_COUNT and not self.no_latex_floats
        command = "longtexttable" if is_long else "texttable"
        header = "".join(table.header)
        body = "".join(table.body)
        if "Y" in column_types:  # distinguishes a new row from a wrapped line
            body = body.replace(r"\sphinxhline", r"\addlinespace[2pt]")
        self.body.append(f"\n\\{command}{{{column_types}}}{{{header}}}{{{body}}}\n")

    def visit_math_block(self, node: nodes.Element) -> None:
        formula = re.sub(r"\n\s*\n", "\n", node.astext().strip())
        if not node["nowrap"]:
            # MathJax centres the lines of a formula; Sphinx's split aligns them right.
            if r"\\" in formula and r"\begin" not in formula:
                formula = rf"\begin{{gathered}}{formula}\end{{gathered}}"
            if node.get("label"):
                label = f"equation:{node['docname']}:{node['label']}"
                formula += rf"\tag{{{node['site_number']}}}\label{{{label}}}"
            elif node.parent.get("environment") == "proof" and node is node.parent[-1]:
                formula += r"\qedhere"
            formula = f"\\begin{{equation*}}\n{formula}\n\\end{{equation*}}"
        self.body.append(formula)
        raise nodes.SkipNode

    def visit_caption(self, node: nodes.Element) -> None:
        self.body.append(rf"\def\thefigure{{{node.parent['site_number']}}}")
        super().visit_caption(node)

    def visit_image(self, node: nodes.Element) -> None:
        filename = self.builder.images[node["uri"]]
        command = "pictures" if filename.endswith(".pdf") else "photograph"
        self.body.append(f"\n\\{command}{{{filename}}}\n")
