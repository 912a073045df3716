"""What every export shares: its outcome, and a safe place to write."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grader.errors import InputError
from grader.marking.ledger import DERIVED_FILES, LEDGER_FILE
from grader.release.policies.policy_files import find_set_file, read_settings
from grader.release.store import Release, database_path
from grader.tables import SUFFIXES

TEXT_TABLES = (".csv", ".tsv", ".txt", ".xls")
"""Blackboard's .xls is text with tabs."""


@dataclass(frozen=True)
class Exported:
    path: Path
    count: int
    """The students, or the variants, that it holds."""
    notes: list[str]
    """Who or what was left out, and why."""


def course_files(release: Release, results: Path | None = None, set_file: Path | None = None) -> list[Path]:
    """All that a release and its results consist of, or are derived from."""
    files = [release.root, *release.recorded_paths("set_file"), *release.recorded_paths("roster")]
    if text := find_set_file(release, set_file):
        files += [text.path, *filter(None, read_settings(text)[1].values())]
    return files + (_results_files(results) if results else [])


def check_target(out: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse to write over an input file, or inside an input folder."""
    for source in filter(None, inputs):
        if out.resolve().is_relative_to(source.resolve()) or (
            out.exists() and source.exists() and out.samefile(source)
        ):
            raise InputError(
                f"{out} would be written over or inside {source}, an input. Choose another --out."
            )
    for folder in (folder for folder in out.parents if folder.is_file()):
        raise InputError(f"{folder} is a file, so {out} cannot be written in it. Choose another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)


def check_out_file(out: Path, inputs: Iterable[Path | None], suffixes: Sequence[str]) -> None:
    """The same for an export that is one file, usually with the first of `suffixes`.

    It may replace an earlier export, but nothing of any release or results, and no file of another kind.
    """
    if out.is_dir():
        raise InputError(
            f"{out} is a folder. Give --out the name of a file, such as {out / 'export'}{suffixes[0]}."
        )
    check_target(out, [*inputs, *_courses_around(out)])
    suffix = out.suffix.lower()
    if suffix not in ("", *suffixes) and (out.exists() or suffix in SUFFIXES):
        action = "replace" if out.exists() else "be called"
        raise InputError(
            f"This export is a {suffixes[0]} file, so it cannot {action} {out}. Choose another --out."
        )


def _courses_around(out: Path) -> list[Path]:
    """The files of any release or results in whose folder this path lies."""
    files = []
    for folder in out.resolve().parents:
        with suppress(PermissionError):  # someone else's folder called staff
            if (folder / LEDGER_FILE).is_file():
                files += _results_files(folder)
            if database_path(folder).is_file():
                files += [folder / "staff", folder / "students"]
    return files


def _results_files(results: Path) -> list[Path]:
    return [results / name for name in (LEDGER_FILE, *DERIVED_FILES)]
