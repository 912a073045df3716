"""Changing one row of the tables of extensions and overrides, which stay the only record of either."""

import csv
import io
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from grader.errors import InputError
from grader.files import replacing
from grader.release.policies.policy_files import (
    EXTENSION_COLUMNS,
    OVERRIDE_COLUMNS,
    STUDENT_COLUMN,
    is_for_set,
    read_extension,
    read_override,
    read_policy,
    read_settings,
    usual_table,
)
from grader.release.rosters.directory import Directory
from grader.release.set_text import SetText
from grader.release.sheet import Enrolment
from grader.release.store import Release
from grader.tables import Table, clean, inert, read_table

_Row = Mapping[str, str]
_COLUMNS = {
    "extensions": {"id": STUDENT_COLUMN, "set": ("set",), **EXTENSION_COLUMNS, "reason": ("reason",)},
    "overrides": {"id": STUDENT_COLUMN, "set": ("set",), **OVERRIDE_COLUMNS},
}


class Adjustments:
    """Each change returns a sentence that says what it did. A refused one leaves the tables as they were."""

    def __init__(self, set_file: Path, release: Release, student: Enrolment) -> None:
        self._text, self._release, self._student = SetText(set_file), release, student
        self._policy, _ = read_policy(self._text, release)

    def extend(self, *, due: str = "", days: str = "", reason: str) -> str:
        row = _cleaned(due=due, days=days, reason=reason)
        try:
            until = read_extension(row, self._policy)
        except ValueError as error:
            raise _refusal(error) from error
        if self._policy.due and until <= self._policy.due:
            usual = self._policy.local(self._policy.due)
            raise InputError(f"{self._policy.local(until)} is not after the class's deadline, {usual}.")
        self._replace("extensions", lambda _: True, row)
        return f"Deadline extended to {self._policy.local(until)}"

    def withdraw_extension(self, *, reason: str) -> str:
        _cleaned(reason=reason)
        self._replace("extensions", lambda _: True, None)
        return "Extension withdrawn"

    def override(self, *, part: str, score: str, reason: str) -> str:
        row = _cleaned(part=part, score=score, reason=reason)
        target = self._target(row)
        self._replace("overrides", lambda old: self._target(old) == target, {**row, "part": target})
        return f"{target} set to {row['score']}"

    def withdraw_override(self, *, part: str, reason: str) -> str:
        target = self._target(_cleaned(part=part, score="0", reason=reason))
        self._replace("overrides", lambda old: self._target(old) == target, None)
        return f"Override of {target} withdrawn"

    def _target(self, row: _Row) -> str:
        try:
            return read_override(row, self._release, self._student).target
        except ValueError as error:
            raise _refusal(error) from error

    def _replace(self, name: str, is_replaced: Callable[[_Row], bool], new: _Row | None) -> None:
        usual = usual_table(self._text, name)
        path, columns = read_settings(self._text)[1][name] or usual, _COLUMNS[name]
        table, set_id = _table(path), self._release.facts["id"]
        directory, kept = Directory(self._release.students()), []
        for (_, cells), (place, row) in zip(table.rows, table.records(columns), strict=True):
            is_here = is_for_set(row["set"], self._release)
            if not (is_here and directory.find(row["id"]) == self._student and is_replaced(row)):
                kept.append(cells)
            elif path != usual and not row["set"]:
                raise InputError(f"{place} names no set, so other sets may use it. Change it in the file.")
        if new is None and len(kept) == len(table.rows):
            raise InputError("There is nothing to withdraw.")
        missing = [role for role, spellings in columns.items() if table.column(*spellings) is None]
        table.header.extend(missing)
        rows = [table.header, *([*cells, *[""] * len(missing)] for cells in kept)]
        if new:
            values = {"id": inert(self._student.id), "set": set_id, **new, "reason": inert(new["reason"])}
            cells_at = {table.column(*columns[role]): str(text) for role, text in values.items()}
            rows.append([cells_at.get(at, "") for at in range(len(table.header))])
        _write(path, rows, table.separator or ",")


def _cleaned(**row: str) -> dict[str, str]:
    row = {role: clean(text) for role, text in row.items()}
    if not row["reason"]:
        raise InputError("Give a reason, for the record.")
    return row


def _refusal(error: ValueError) -> InputError:
    cause = str(error).rstrip(".")
    return InputError(f"{cause[0].upper()}{cause[1:]}.")


def _table(path: Path) -> Table:
    if not path.exists() or not path.read_bytes().strip():
        return Table(path, [], [], ",")
    table = read_table(path, lambda cells: cells & set(STUDENT_COLUMN) and cells, "a column id")
    if table.separator is None:
        raise InputError(
            f"{path} is a spreadsheet, which is left as it is. Save it as CSV, or edit it there."
        )
    return table


def _write(path: Path, rows: list[list[str]], separator: str) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    try:
        with replacing(path.resolve()) as partial, partial.open("wb") as file:
            file.write(text.getvalue().encode())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
