"""Startup script of each kernel: display figures as vector PDF."""

from typing import Any


def _register_pdf_formatter() -> None:
    # Local imports keep these names out of the page's namespace.
    import matplotlib
    from IPython import get_ipython
    from IPython.core.pylabtools import print_figure

    def encode_pdf(figure: Any) -> Any:
        return print_figure(figure, "pdf", base64=True, dpi=300)

    # TrueType, because print services often reject the default Type 3 fonts.
    matplotlib.rcParams["pdf.fonttype"] = 42
    # Selecting an inline format clears the formatters of Figure, but not of FigureBase.
    formatter = get_ipython().display_formatter.formatters["application/pdf"]
    formatter.for_type_by_name("matplotlib.figure", "FigureBase", encode_pdf)


_register_pdf_formatter()
