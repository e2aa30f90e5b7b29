"""Choosing a default results directory, and separating one with mixed settings."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from . import results_format, storage
from .grid import Grid
from .locking import reserve_settings
from .planning import StrPath, build_jobs
from .storage import Entry, Settings, SettingsConflictError

QUICK_DIRECTORY = Path("results/quick")
PAPER_DIRECTORY = Path("results/paper")
BOOK_DIRECTORY = Path("results/book")


def get_preset_directory(preset: str) -> Path:
    """Return the directory that ``preset`` shares with presets of equal budgets."""
    match preset:
        case "quick":
            return QUICK_DIRECTORY
        case "book" | "book_transfer":
            return BOOK_DIRECTORY
        case "resampled" if BOOK_DIRECTORY.exists():  # the book's figures need both
            return BOOK_DIRECTORY
        case "summary" if BOOK_DIRECTORY.exists() and not PAPER_DIRECTORY.exists():
            return BOOK_DIRECTORY
    return PAPER_DIRECTORY


def prepare_default_directory(
    preset: str, grid: Grid, click_directory: StrPath | None = None
) -> Path:
    """Return the first default directory whose settings agree with those of ``grid``.

    Results of ``grid`` in the rejected directories are copied, not computed again.
    """
    settings = storage.merge_settings(build_jobs(grid, click_directory))
    preset_directory = get_preset_directory(preset)
    # Any preset but "quick" may have an unfinished run in PAPER_DIRECTORY.
    source_directories = [PAPER_DIRECTORY] if preset_directory == BOOK_DIRECTORY else []
    candidates = _iter_candidate_directories(preset_directory)
    while True:
        directory = next(candidates)
        try:
            with reserve_settings(directory, settings):
                for source_directory in set(source_directories) - {directory}:
                    _copy_results(source_directory, directory, settings)
            return directory
        except SettingsConflictError:
            print(f"Skipping {directory}, which has other settings or data")
            source_directories.append(directory)


def separate_results(directory: Path) -> list[Path]:
    """Move conflicting files into new subdirectories, each with consistent settings.

    Return ``directory``, which keeps the smallest budgets, and the subdirectories.
    """
    files = dict(storage.iter_files(directory))
    if not files:
        raise FileNotFoundError(f"{directory} holds no results")
    numbered_directories = (directory / f"separated-{number}" for number in count(1))
    unused_directories = (path for path in numbered_directories if not path.exists())
    settings_by_directory: dict[Path, Settings] = {directory: {}}
    for path in sorted(files, key=lambda path: _get_seed_and_budgets(files[path])):
        settings = files[path].settings
        compatible_directories = (
            candidate
            for candidate, stored in settings_by_directory.items()
            if not storage.find_conflict(stored, settings)
        )
        destination = next(compatible_directories, None) or next(unused_directories)
        settings_by_directory.setdefault(destination, {}).update(settings)
        if destination != directory:
            new_path = destination / path.relative_to(directory)
            new_path.parent.mkdir(parents=True, exist_ok=True)
            path.rename(new_path)
    return list(settings_by_directory)


def _iter_candidate_directories(preset_directory: Path) -> Iterator[Path]:
    if (
        preset_directory == BOOK_DIRECTORY
        and not BOOK_DIRECTORY.exists()
        and any(storage.iter_files(PAPER_DIRECTORY))
    ):
        yield PAPER_DIRECTORY
    yield preset_directory
    for number in count(2):
        yield Path(f"{preset_directory}-{number}")


def _copy_results(source: Path, destination: Path, settings: Settings) -> None:
    """Copy the files whose settings are all among ``settings``."""
    for path, entry in storage.iter_files(source):
        is_copied = (destination / path.relative_to(source)).exists()
        if not is_copied and entry.settings.items() <= settings.items():
            storage.save_entry(entry, destination)


def _get_seed_and_budgets(entry: Entry) -> tuple[int, list[int]]:
    """Return a sort key that keeps the files of one runner together across models."""
    draw_counts = {
        setting[results_format.DRAW_COUNT_KEY]
        for setting in entry.settings.values()
        if isinstance(setting, dict)
    }
    return entry.settings[results_format.SEED_SETTING], sorted(draw_counts)
