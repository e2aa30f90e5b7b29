"""Configure Sphinx's LaTeX builder for the PDF. Only scripts/make_pdf.py loads this."""

import os
from pathlib import Path
from typing import Any

import matplotlib
from pygments.style import Style
from pygments.token import Comment, Keyword, Name, Operator, String
from sphinx.application import Sphinx
from sphinx.config import Config

from .layout import ArrangeBook
from .transforms import ConvertCells, SelectOutputs, UnlinkExcludedPages
from .translator import BookTranslator

EXTENSION_DIRECTORY = Path(__file__).parent
FONT_DIRECTORY = Path(matplotlib.get_data_path()) / "fonts" / "ttf"


class PrintStyle(Style):
    """Syntax colours that are dark enough for a monochrome printer."""

    styles = {
        Keyword: "bold #005a8c",
        Operator.Word: "bold #005a8c",
        Name.Function: "bold",
        Name.Class: "bold",
        String: "#00634a",
        Comment: "italic #555555",
    }


def configure_latex(app: Sphinx, config: Config) -> None:
    support_files = [
        EXTENSION_DIRECTORY / "coursebook.sty",
        *FONT_DIRECTORY.glob("DejaVuSansMono*.ttf"),
    ]
    config.latex_additional_files = [str(path) for path in support_files]
    config.latex_engine = "xelatex"
    config.latex_docclass = {"manual": "book"}
    config.latex_domain_indices = False
    config.latex_table_style = ["booktabs"]
    config.latex_use_xindy = False  # makeindex is part of every TeX installation
    config.pygments_style = f"{__name__}.PrintStyle"
    config.today = config.copyright
    config.latex_elements = {
        "papersize": "a4paper",
        "pointsize": "11pt",
        "figure_align": "!htbp",
        "preamble": r"\usepackage{coursebook}",
        # coursebook.sty and ArrangeBook replace these.
        "babel": "",
        "fontpkg": "",
        "fncychap": "",
        "maketitle": "",
        "tableofcontents": "",
    }


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("course")
    # The kernels inherit these, so that sliders and figures are displayed as PDF.
    os.environ["MINILIB_STATIC"] = "print"
    os.environ["PYTHONSTARTUP"] = str(EXTENSION_DIRECTORY / "kernel.py")
    app.connect("config-inited", configure_latex)
    app.set_translator("latex", BookTranslator)
    for transform in (SelectOutputs, UnlinkExcludedPages, ConvertCells, ArrangeBook):
        app.add_post_transform(transform)
    return {"parallel_read_safe": True}
