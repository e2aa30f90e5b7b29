"""A rebuild reads exactly the pages whose output could have changed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EXTENSION_DIRECTORY = Path(__file__).parents[2] / "book" / "_ext"
PAGES = {"index", *(f"page{number}" for number in range(7))}  # enough for two workers
CONFIGURATION = f"""
import sys
from pathlib import Path

sys.path.append({str(EXTENSION_DIRECTORY)!r})
extensions = ["rebuilding"]

def record_page(app, page, source):
    (Path(app.srcdir) / f"{{page}}.read").touch()

def setup(app):
    app.connect("source-read", record_page)
"""


def build_site(directory):
    """Return whether the build succeeded, and the names of the pages that it read."""
    command = [
        sys.executable,
        "-m",
        "sphinx",
        "-q",
        "-W",
        "--keep-going",
        ".",
        "_build",
    ]
    process = subprocess.run(command, cwd=directory, capture_output=True)
    markers = list(directory.glob("*.read"))
    for marker in markers:
        marker.unlink()
    return process.returncode == 0, {marker.stem for marker in markers}


@pytest.fixture
def site(tmp_path):
    (tmp_path / "conf.py").write_text(CONFIGURATION)
    for page in PAGES:
        (tmp_path / f"{page}.rst").write_text(":orphan:\n\nText.\n")
    assert build_site(tmp_path) == (True, PAGES)
    return tmp_path


def test_only_an_edited_page_is_read_whatever_its_modification_time(site):
    assert build_site(site) == (True, set())
    (site / "page3.rst").write_text(":orphan:\n\nEdited.\n")
    os.utime(site / "page3.rst", (0, 0))
    assert build_site(site) == (True, {"page3"})
    assert "Edited" in (site / "_build" / "page3.html").read_text("utf-8")


def test_a_change_to_the_library_or_a_stored_result_outdates_every_page(site):
    for name in ("minilib/games/base.py", "book/results/paper/cell.npz"):
        (site / name).parent.mkdir(parents=True)
        (site / name).write_text("contents")
        assert build_site(site) == (True, PAGES)
    (site / "book/results/paper/cell.npz").unlink()
    assert build_site(site) == (True, PAGES)


def test_a_page_with_a_warning_fails_every_build_until_it_is_fixed(site):
    (site / "page3.rst").write_text(":orphan:\n\n.. unknown-directive::\n")
    (site / "requirements.txt").touch()
    assert build_site(site) == (False, PAGES)
    assert build_site(site) == (False, {"page3"})
    (site / "page3.rst").write_text(":orphan:\n\nFixed.\n")
    assert build_site(site) == (True, {"page3"})
