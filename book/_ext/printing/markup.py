"""Constructors of the nodes that carry LaTeX markup through the doctree."""

from docutils import nodes
from sphinx.util.texescape import escape


def escape_latex(text: str) -> str:
    return escape(text, "xelatex")


def build_raw(latex: str) -> nodes.raw:
    return nodes.raw("", latex, format="latex")


def build_environment(name: str, *children: nodes.Node) -> nodes.container:
    """Return a node that BookTranslator writes as the LaTeX environment ``name``."""
    return nodes.container("", *children, environment=name)
