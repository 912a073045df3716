"""The staff commands. They work on a data folder, whether or not its server is running."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import InputError
from grader.release.rosters.directory import Directory
from grader.release.store import database_path
from grader.tables import csv_bytes
from grader.web.configuration import SECRET_FILE, Config, open_database, start_data_folder

if TYPE_CHECKING:
    from grader.web.site import Site


@dataclass(frozen=True)
class Saved:
    folder: Path
    releases: list[Path]
    """The copies inside it."""
    submissions: int
    notes: list[str]


@dataclass(frozen=True)
class PersonalLink:
    id: str
    name: str
    email: str
    link: str


def links_table(rows: list[PersonalLink]) -> bytes:
    return csv_bytes([["id", "name", "email", "link"], *map(astuple, rows)])


def _config(data: Path) -> Config:
    return Config(data, os.environ.get("DATABASE_URL", ""))


@contextmanager
def _open_site(data: Path) -> Iterator[tuple["Site", list[str]]]:
    """With every set that it has ever served, and a note for each whose release has gone."""
    with open_database(config := _config(data)):
        from grader.web.models import ServedSet
        from grader.web.site import Site

        rows = list(ServedSet.objects.order_by("id"))
        gone = [row for row in rows if not database_path(Path(row.release)).is_file()]
        notes = [f"{row.id} is left out: its release is no longer at {row.release}." for row in gone]
        site = Site(config, [row.id for row in rows if row not in gone])
        yield site, notes + [f"{live.id}: {notice}" for live in site.sets() for notice in live.notices]


def links(data: Path) -> list[PersonalLink]:
    with _open_site(data) as (site, _):
        from grader.web import accounts

        return accounts.links(site)


def revoke(data: Path, student: str) -> str:
    with _open_site(data) as (site, _):
        from grader.web import accounts

        who = Directory(site.students().values()).need(student, str(data)).id
        accounts.revoke(who)
        return accounts.link(site, who)


def set_password(data: Path, password: str) -> None:
    with open_database(_config(data)):
        from grader.web import accounts

        accounts.set_password(password)


def export(data: Path, out: Path) -> Saved:
    with _open_site(data) as (site, notes):
        from grader.web import exporting

        folders = exporting.set_folders(site.sets())
        with exporting.new_private_folder(out) as folder, exporting.one_moment():
            count = sum(exporting.export_set(live, folder / name) for live, name in folders)
    return Saved(out, [out / name / "release" for _, name in folders], count, notes)


def back_up(data: Path, out: Path) -> Saved:
    with _open_site(data) as (site, notes):
        from grader.web import exporting

        with exporting.new_private_folder(out) as folder:
            count, names = exporting.back_up(site, folder)
    return Saved(out, [out / name / "release" for name in names], count, notes)


def restore(backup: Path, data: Path) -> Saved:
    if not (backup / SECRET_FILE).is_file() or not (backup / "records.jsonl").is_file():
        raise InputError(f"{backup} is not from `grader staff backup`.")
    secret = (backup / SECRET_FILE).read_text().strip()
    start_data_folder(data, secret)
    if _config(data).secret != secret:
        raise InputError(f"{data} holds another server's data. Choose an empty folder.")
    with open_database(_config(data)):
        from grader.web import exporting

        count, releases = exporting.restore(backup, data)
    return Saved(data, releases, count, [])
