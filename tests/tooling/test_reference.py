"""The manual documents every public name, and its examples run."""

import doctest
import inspect
import re
from operator import attrgetter
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import minilib as ml

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text("utf-8") for path in sorted(ROOT.glob("docs/*.md"))}
MANUAL = "\n".join(PAGES.values())
ENTRIES = re.findall(r"^\.\. auto(?:function|class):: minilib\.(\S+)$", MANUAL, re.M)

RELEASED_API = (ROOT / "tests/contracts/public_api.txt").read_text("utf-8")
PUBLIC_NAMES = {
    *re.findall(r"^minilib\.([\w.]+)", RELEASED_API, re.M),
    *ml.__all__,
    *(f"tasks.{name}" for name in ml.tasks.__all__),
}

# An indented block is part of a list of instructions, and does not run alone.
PYTHON_BLOCK_PATTERN = re.compile(r"^```python\n(.*?)^```", re.M | re.S)


def get_object(name):
    return attrgetter(name)(ml)


@pytest.mark.parametrize("name", ml.__all__)
def test_overview_lists_top_level_name(name):
    assert f"`ml.{name}`" in PAGES["index.md"], f"add ml.{name} to docs/index.md"


def test_every_public_function_and_class_has_an_entry():
    # Compare objects, because a function can be public under two names.
    documented_objects = [get_object(name) for name in ENTRIES]
    missing_names = [
        name
        for name in sorted(PUBLIC_NAMES)
        if callable(get_object(name)) and get_object(name) not in documented_objects
    ]
    assert missing_names == []


def test_every_public_constant_is_listed():
    constants = {name.rpartition(".")[2] for name in PUBLIC_NAMES}
    missing_names = [
        name for name in constants if name.isupper() and f"{name}`" not in MANUAL
    ]
    assert missing_names == []


def test_entries_are_unique_and_use_public_paths():
    assert len(ENTRIES) == len(set(ENTRIES))
    public_paths = {get_object(n): n for n in PUBLIC_NAMES if callable(get_object(n))}
    internal_paths = [
        name
        for name in ENTRIES
        if name not in PUBLIC_NAMES and get_object(name) in public_paths
    ]
    assert internal_paths == []


@pytest.mark.parametrize(
    "name", [name for name in ml.__all__ if not inspect.ismodule(get_object(name))]
)
def test_top_level_entry_has_an_example(name):
    page_example = re.search(rf":: minilib\.{name}\n(?:(?:   .*)?\n)*?   >>> ", MANUAL)
    assert page_example or ">>> " in get_object(name).__doc__


@pytest.mark.parametrize("page", PAGES)
def test_names_in_inline_code_exist(page):
    # The walk-through in writing.md names a function that the reader adds.
    names = set(re.findall(r"`ml\.([\w.]+)", PAGES[page])) - {"fit_banzhaf"}
    for name in names:
        assert get_object(name) is not None


@pytest.mark.parametrize("page", [page for page in PAGES if "\n   >>> " in PAGES[page]])
def test_doctests_pass(page):
    result = doctest.testfile(
        str(ROOT / "docs" / page),
        module_relative=False,
        optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE,
        encoding="utf-8",
    )
    assert result.failed == 0


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if PYTHON_BLOCK_PATTERN.search(PAGES[page])]
)
def test_guide_examples_run_without_warnings(page, monkeypatch):
    monkeypatch.chdir(ROOT)  # the examples read book/results/
    monkeypatch.setattr(plt.Figure, "savefig", lambda *args: None)
    source = "\n".join(PYTHON_BLOCK_PATTERN.findall(PAGES[page]))
    exec(compile(source, page, "exec"), {})
    plt.close("all")
