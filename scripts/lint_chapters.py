"""Run ruff on the chapters' code cells, which it does not parse in Markdown."""

import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from myst_nb.core.read import read_myst_markdown_notebook

ROOT = Path(__file__).parents[1]


def run_ruff(pages: list[Path], options: list[str], include_removed_cells: bool) -> int:
    """Lint ``pages`` as notebooks, and return ruff's exit status."""
    with tempfile.TemporaryDirectory() as directory:
        for page in pages:
            notebook = read_myst_markdown_notebook(page.read_text("utf-8"))
            if not include_removed_cells:
                notebook.cells = [
                    cell
                    for cell in notebook.cells
                    if "remove-cell" not in cell.metadata.get("tags", [])
                ]
            nbformat.write(notebook, Path(directory) / f"{page.stem}.ipynb")
        command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--quiet"]
        command += ["--config", str(ROOT / "pyproject.toml"), "--output-format=concise"]
        return subprocess.call([*command, *options, directory])


def main() -> None:
    pages = [*map(Path, sys.argv[1:])] or sorted(ROOT.glob("book/*.md"))
    # A chapter imports each name in the cell that first uses it.
    lint_status = run_ruff(pages, ["--ignore=E402,I001"], include_removed_cells=True)
    name_status = run_ruff(pages, ["--select=F821"], include_removed_cells=False)
    if name_status:
        print("A visible cell must not use a name defined only in a removed cell.")
    sys.exit(lint_status or name_status)


if __name__ == "__main__":
    main()
