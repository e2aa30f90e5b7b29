"""Sphinx event handlers for behaviour that no configuration option provides."""

import os
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx


def remove_thebe_assets(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    """Remove Thebe's assets, which are added even if it is off, and throw errors."""
    for asset_type in ("script_files", "css_files"):
        context[asset_type][:] = [
            asset
            for asset in context[asset_type]
            if "thebe" not in f"{asset.filename} {asset.attributes}".lower()
        ]


def retag_removed_cells(app: Sphinx, page: str, source: list[str]) -> None:
    """Replace the tag ``remove-cell`` with tags that hide the input and the output.

    Inline execution defers a removed cell, and skips one that ends the page. These
    cells contain the assertions that check the prose, so they must run.
    """
    source[0] = source[0].replace("[remove-cell]", "[remove-input, remove-output]")


def insert_download_link(app: Sphinx, doctree: nodes.document) -> None:
    """Insert a link to the notebook under the title of each lab."""
    source = Path(app.env.doc2path(app.env.docname))
    if source.suffix == ".ipynb":
        link = addnodes.download_reference(reftarget=source.name)
        link += nodes.inline(text=f"Download {source.name}")
        section = next(doctree.findall(nodes.section))
        section.insert(1, nodes.paragraph("", "", link, classes=["lab-download"]))


def replace_minus_signs(app: Sphinx, doctree: nodes.document) -> None:
    """Replace the hyphen of a negative ``{eval}`` result with a minus sign."""
    for node in doctree.findall(nodes.inline):
        if "text_plain" in node["classes"]:
            node[:] = [nodes.Text(re.sub(r"^-(?=\d)", "−", node.astext()))]


def append_index_entry(app: Sphinx, doctree: nodes.document) -> None:
    """Append the index to the contents. It has no file for _toc.yml to list.

    Only the site lists this entry. LaTeX prints an index of its own.
    """
    if app.env.docname == app.config.root_doc:
        *_, back_matter = doctree.findall(addnodes.toctree)
        back_matter["entries"].append(("Index", "genindex"))


def setup(app: Sphinx) -> dict[str, Any]:
    # The kernels inherit these: sliders render every frame, and progress bars are off.
    os.environ.update(MINILIB_STATIC="1", TQDM_DISABLE="1")
    app.connect("html-page-context", remove_thebe_assets, priority=900)
    app.connect("source-read", retag_removed_cells)
    app.connect("doctree-read", insert_download_link, priority=100)
    app.connect("doctree-read", replace_minus_signs)
    app.connect("doctree-read", append_index_entry, priority=100)
    return {"parallel_read_safe": True}
