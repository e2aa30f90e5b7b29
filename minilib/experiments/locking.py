"""Reservations of settings, so that concurrent runners cannot mix a directory.

An active runner publishes its settings in a file, and holds a lock on a second file.
The operating system releases that lock when the process ends, so the reservation of a
killed runner expires by itself.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from . import storage
from .storage import Settings, SettingsConflictError

REGISTRY_DIRECTORY = ".runners"
MUTEX_NAME = "mutex"  # serialises all access to the registry


@contextmanager
def reserve_settings(directory: Path, settings: Settings) -> Iterator[None]:
    """Exclude runners that conflict with ``settings`` until the block ends.

    Raise `SettingsConflictError` if an active runner or a stored result conflicts.
    """
    registry = directory / REGISTRY_DIRECTORY
    registry.mkdir(parents=True, exist_ok=True)
    mutex = FileLock(registry / MUTEX_NAME)
    lock_path = registry / f"{uuid.uuid4().hex}.lock"
    with ExitStack() as reservation:
        with mutex:
            (registry / ".gitignore").write_text("*\n")
            # Runners are checked first: one that exits between the two checks has
            # stored its results by the second.
            for active_settings in _load_active_settings(registry):
                if conflict := storage.find_conflict(active_settings, settings):
                    raise SettingsConflictError(
                        f"{directory} is in use by a runner with other settings or "
                        f"data: {conflict}. Choose another directory"
                    )
            entries = storage.load_entries(directory)
            storage.validate_settings(directory, entries.values(), settings)
            reservation.enter_context(FileLock(lock_path))
            lock_path.with_suffix(".json").write_text(json.dumps(settings))
        try:
            yield
        finally:
            with mutex:
                reservation.close()
                _delete_reservation(lock_path)


def _load_active_settings(registry: Path) -> list[Settings]:
    """Return the settings of each active runner, and delete expired reservations."""
    active_settings = []
    for path in list(registry.glob("[!.]*.json")):
        lock_path = path.with_suffix(".lock")
        if _is_locked(lock_path):
            active_settings.append(json.loads(path.read_text()))
        else:
            _delete_reservation(lock_path)
    return active_settings


def _is_locked(lock_path: Path) -> bool:
    try:
        with FileLock(lock_path, blocking=False):
            return False
    except Timeout:
        return True


def _delete_reservation(lock_path: Path) -> None:
    lock_path.with_suffix(".json").unlink(missing_ok=True)
    lock_path.unlink(missing_ok=True)
