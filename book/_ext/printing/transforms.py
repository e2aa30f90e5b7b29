"""Post-transforms that replace what only works in a browser."""

from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms.post_transforms import SphinxPostTransform

from .markup import build_environment, build_raw, escape_latex
from .tables import convert_html_tables

MIME_TYPE_PRIORITY = (
    "application/pdf",
    "image/png",
    "text/markdown",
    "text/latex",
    "text/html",
    "text/plain",
)
# A longer cell may break across pages, or it would leave a large gap above it.
MAX_UNBROKEN_LINE_COUNT = 22


class SelectOutputs(SphinxPostTransform):
    """Keep one MIME type of each cell output. HTML is eligible only with a table."""

    default_priority = 3  # before MyST-NB's own selection

    def run(self, **kwargs: Any) -> None:
        for bundle in list(self.document.findall(nodes.container)):
            if bundle.get("nb_element") != "mime_bundle":
                continue
            outputs = {output["mime_type"]: output for output in bundle.children}
            if "text/html" in outputs and "<table" not in outputs["text/html"].astext():
                del outputs["text/html"]
            mime_types = [name for name in MIME_TYPE_PRIORITY if name in outputs]
            if mime_types:
                bundle.replace_self(outputs[mime_types[0]].children)
        for raw in list(self.document.findall(nodes.raw)):
            if raw["format"] == "html":
                latex = build_raw(convert_html_tables(raw.astext()))
                raw.replace_self(build_environment("together", latex))


class UnlinkExcludedPages(SphinxPostTransform):
    """Replace a link to a page that is not in the PDF by its text.

    A mistyped target is indistinguishable here; the HTML build reports it.
    """

    default_priority = 3  # before MyST resolves links

    def run(self, **kwargs: Any) -> None:
        known_targets = {
            *self.env.all_docs,
            *self.env.domaindata["std"]["anonlabels"],
            *getattr(self.env, "proof_list", ()),
        }
        for link in list(self.document.findall(addnodes.pending_xref)):
            has_text = link["reftype"] in ("myst", "ref") and link["refexplicit"]
            targets = {link["reftarget"], link["reftarget"].lower()}
            if has_text and targets.isdisjoint(known_targets):
                link.replace_self(link.children)


class ConvertCells(SphinxPostTransform):
    """Remove the code that the site folds, and keep short code with its output."""

    default_priority = 300  # after MyST-NB has selected the outputs

    def run(self, **kwargs: Any) -> None:
        for cell in list(self.document.findall(nodes.container)):
            if cell.get("hide_mode") in ("input", "input+output", "all"):
                self.remove_source(cell)
            elif cell.get("nb_element") == "cell_code" and self.is_short(cell):
                cell["environment"] = "together"
        for block in list(self.document.findall(nodes.literal_block)):
            if "output" in block["classes"]:
                block.replace_self(build_environment("celloutput", block.deepcopy()))
            elif "nb_element" not in block.parent and self.is_short(block):
                block.replace_self(build_environment("together", block.deepcopy()))

    def is_short(self, node: nodes.Element) -> bool:
        """Return False for a cell with an image, since its figure must float."""
        line_count = len(node.astext().splitlines())
        has_image = node.next_node(nodes.image) is not None
        return 0 < line_count <= MAX_UNBROKEN_LINE_COUNT and not has_image

    def remove_source(self, cell: nodes.Element) -> None:
        cell[:] = [part for part in cell if part["nb_element"] != "cell_code_source"]
        if cell["hide_mode"] == "all" and cell.children:
            # The button's label is the only description of such an output.
            title = escape_latex(cell["prompt_show"].removeprefix("Show "))
            cell.insert(0, build_raw(rf"\tabletitle{{{title}}}"))
