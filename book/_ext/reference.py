"""Adapt autodoc's signatures for the manual, and link names to their entries."""

import inspect
import re
from annotationlib import Format, get_annotations
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.nodes import make_refnode

MANUAL_PREFIX = "docs/"
# The guides write `ml.samples.draw_orders` for `minilib.samples.draw_orders`.
GUIDE_NAME_PATTERN = re.compile(r"ml\.([\w.]+)")


def stringify_annotations(app: Sphinx, function: Any, is_bound: bool) -> None:
    """Keep autodoc from evaluating a name that only the type checker imports."""
    if inspect.isfunction(function):
        function.__annotations__ = get_annotations(function, format=Format.STRING)


def replace_default_factories(
    app: Sphinx,
    kind: str,
    name: str,
    member: Any,
    options: Any,
    signature: str | None,
    return_annotation: str | None,
) -> tuple[str, str | None] | None:
    """Sphinx cannot parse the ``<factory>`` in the signature of a dataclass."""
    if signature is None:
        return None
    return signature.replace("<factory>", "..."), return_annotation


def link_guide_names(app: Sphinx, doctree: nodes.document) -> None:
    """Make cross-references of inline code, since GitHub cannot render a role."""
    if not app.env.docname.startswith(MANUAL_PREFIX):
        return
    for literal in list(doctree.findall(nodes.literal)):
        match = GUIDE_NAME_PATTERN.fullmatch(literal.astext())
        if match and isinstance(literal.parent, nodes.paragraph):
            reference = addnodes.pending_xref(
                "",
                literal.deepcopy(),
                refdomain="py",
                reftype="obj",
                reftarget=f"minilib.{match[1]}",
            )
            literal.parent.replace(literal, reference)


def resolve_short_name(
    app: Sphinx,
    env: BuildEnvironment,
    reference: addnodes.pending_xref,
    content: nodes.TextElement,
) -> nodes.reference | None:
    """Resolve a docstring's `draw_orders`, if exactly one entry's name ends with it."""
    if reference["refdomain"] != "py":
        return None
    entries = env.domaindata["py"]["objects"]
    suffix = f".{reference['reftarget']}"
    names = [
        name
        for name, entry in entries.items()
        if name.endswith(suffix) and not entry.aliased
    ]
    if len(names) != 1:
        return None
    entry = entries[names[0]]
    source_page = reference.get("refdoc", env.docname)
    return make_refnode(
        app.builder, source_page, entry.docname, entry.node_id, content, names[0]
    )


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-before-process-signature", stringify_annotations)
    app.connect("autodoc-process-signature", replace_default_factories)
    app.connect("doctree-read", link_guide_names)
    app.connect("missing-reference", resolve_short_name)
    return {"parallel_read_safe": True}
