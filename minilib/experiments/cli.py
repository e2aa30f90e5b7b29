"""The command line: ``python -m minilib.experiments``."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import directories
from .grid import CHOICES, PRESETS
from .results import read
from .runner import run

# The help text of each option that overrides a field of `Grid`.
LIST_OPTIONS = {
    "datasets": "the datasets",
    "models": "the models that values are computed with",
    "methods": "the valuation methods",
    "labels": "clean for removal, noisy for detection",
    "splits": "one split for all runs, or one for each",
    "targets": "the models that removal curves refit",
    "directions": "the values that are removed first",
}
INTEGER_OPTIONS = {
    "runs": "repetitions of each cell",
    "orders": "permutations for TMC and Beta Shapley, and rounds for CS-Shapley",
    "subsets": "subsets for Banzhaf values and the least core",
    "steps": "the maximum number of steps on a removal curve",
    "seed": "the root seed, from which all others are derived",
}
INTERRUPT_EXIT_CODE = 130  # the shell's convention: 128 + SIGINT


def main(arguments: Sequence[str] | None = None) -> None:
    """Run or resume a preset, or only read its results, and print a summary."""
    options = _build_parser().parse_args(arguments)
    overrides = {
        name: value
        for name, value in vars(options).items()
        if name in LIST_OPTIONS | INTEGER_OPTIONS and value is not None
    }
    output_directory = options.out or directories.get_preset_directory(options.preset)
    try:
        if options.preset == "separate":
            _separate_and_report(Path(output_directory).expanduser())
            return
        if options.preset == "summary":
            results = read(output_directory)
        else:
            grid = replace(PRESETS[options.preset], **overrides)
            if not options.out:
                output_directory = directories.prepare_default_directory(
                    options.preset, grid, options.click
                )
            results = run(
                grid,
                output_directory,
                options.workers,
                options.scheduler,
                options.click,
            )
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to resume.", file=sys.stderr)
        sys.exit(INTERRUPT_EXIT_CODE)
    print(results.summary())


def _separate_and_report(directory: Path) -> None:
    """Separate ``directory``, and print the settings that tell the groups apart."""
    settings_by_directory = {
        path: read(path).settings for path in directories.separate_results(directory)
    }
    for path, settings in settings_by_directory.items():
        print(f'Read or resume with --out "{path}"')
        for key, value in settings.items():
            all_settings = settings_by_directory.values()
            if any(other.get(key, value) != value for other in all_settings):
                print(f"    {key}: {value}")


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m minilib.experiments",
        description="Run the paper's benchmarks. The same command resumes a run.",
    )
    parser.add_argument(
        "preset",
        choices=[*PRESETS, "summary", "separate"],
        help="the grid to run; summary, to report on stored results; or separate, to "
        "move results with conflicting settings into subdirectories",
    )
    parser.add_argument(
        "--out",
        metavar="DIRECTORY",
        help="the results directory (default: results/quick, results/paper or "
        "results/book, with a numeric suffix if that has other settings)",
    )
    parser.add_argument(
        "--click",
        metavar="DIRECTORY",
        help="a local copy of the Click dataset (default: download it from OpenML)",
    )
    execution = parser.add_mutually_exclusive_group()
    execution.add_argument(
        "--workers",
        type=int,
        default=1,
        metavar="N",
        help="local processes (default: 1)",
    )
    execution.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask scheduler: tcp://HOST:PORT"
    )
    overrides = parser.add_argument_group("overrides of the preset")
    for name, help_text in LIST_OPTIONS.items():
        choices = ", ".join(CHOICES[name])
        overrides.add_argument(
            f"--{name}", nargs="+", metavar="NAME", help=f"{help_text}: {choices}"
        )
    for name, help_text in INTEGER_OPTIONS.items():
        overrides.add_argument(f"--{name}", type=int, metavar="N", help=help_text)
    return parser
