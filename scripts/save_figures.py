"""Run the notebooks that redraw the paper, and save their figures and captions.

Usage: python scripts/save_figures.py [notebooks/reproduce/removal.ipynb ...]
The files go to _build/figures/. A failed cell is reported, and the rest still run.
"""

import sys
from base64 import b64decode
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
OUTPUT_DIRECTORY = ROOT / "_build" / "figures"


def save_notebook_figures(path: Path) -> list[str]:
    """Save one notebook's figures under their cells' ids, and return its errors."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, allow_errors=True).execute(cwd=path.parent)
    for stale_path in OUTPUT_DIRECTORY.glob(f"{path.stem}-*"):
        stale_path.unlink()
    errors = []
    for cell in notebook.cells:
        base_path = OUTPUT_DIRECTORY / f"{path.stem}-{cell.id}"
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if "image/png" in data:
                base_path.with_suffix(".png").write_bytes(b64decode(data["image/png"]))
            if "text/markdown" in data:
                caption = data["text/markdown"]
                base_path.with_suffix(".md").write_text(caption, "utf-8")
            if output.output_type == "error":
                errors.append(f"{base_path.name}: {output.ename}: {output.evalue}")
    return errors


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    requested_paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    paths = requested_paths or sorted(ROOT.glob("notebooks/reproduce/*.ipynb"))
    errors = [error for path in paths for error in save_notebook_figures(path)]
    figure_count = len(list(OUTPUT_DIRECTORY.glob("*.png")))
    print(f"{figure_count} figures are in {OUTPUT_DIRECTORY}")
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main()
