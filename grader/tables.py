"""Tables as people save them: spreadsheets or delimited text, perhaps with a title above the header."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from sys import intern

from grader.errors import InputError
from grader.files import decode, read_bytes

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
MAX_ROWS = 200_000
_HEADER_WITHIN_ROWS = 30
_SEPARATORS = ",;\t|"
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")

Row = tuple[int, list[str]]
"""A row's number in its file, from 1, and its cells."""


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[Row]
    """Without blank rows, and each as wide as the header."""
    separator: str | None
    """None for a spreadsheet."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """By folded header, the one that it stands for."""

    def name_of(self, header: str) -> str:
        return self.aliases.get(folded(header), folded(header))

    @property
    def folded_header(self) -> list[str]:
        return list(map(self.name_of, self.header))

    def column(self, *spellings: str) -> int | None:
        """The column with the first of these folded headers that the table has."""
        headers = self.folded_header
        for spelling in spellings:
            if headers.count(spelling) > 1:
                raise InputError(
                    f"{self.path}: two columns are called '{self.header[headers.index(spelling)]}'."
                )
            if spelling in headers:
                return headers.index(spelling)
        return None

    def records(self, roles: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, dict[str, str]]]:
        """Each row's place for messages, and its clean text by role. An absent column gives empty text."""
        columns = {role: self.column(*spellings) for role, spellings in roles.items()}
        for number, cells in self.rows:
            values = {role: "" if at is None else clean(cells[at]) for role, at in columns.items()}
            yield f"{self.path}, row {number}", values


@lru_cache(maxsize=4096)
def folded(header: str) -> str:
    """A header without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", header)).lower()


def clean(text: str) -> str:
    """Text on one line, without the invisible characters that copying and pasting bring along."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
    text = " ".join(text.split())
    # ="007" is how a spreadsheet is told to keep leading zeros.
    return text[2:-1] if text.startswith('="') and text[2:].endswith('"') else text


def read_table(
    path: Path,
    known_in: Callable[[set[str]], set[str]],
    needed: str,
    *,
    verbatim: bool = False,
    aliases_for: Callable[[list[str], list[str]], dict[str, str]] = lambda header, first_row: {},
) -> Table:
    """The table below the row with the most headers that `known_in` finds. `needed` describes that row.

    With `verbatim`, cells keep their leading spaces, for a table that will be written back. `aliases_for`
    gives other names for the headers, from them and the row below.
    """
    seen: list[list[str]] = []
    for separator, all_rows in _readings(path, verbatim):
        rows = (row for row in all_rows if "".join(row[1]).strip())
        opening = list(islice(rows, _HEADER_WITHIN_ROWS))
        opening_cells = [cells for _, cells in opening]
        seen += opening_cells
        aliases = [aliases_for(*pair) for pair in pairwise([*opening_cells, []])]
        # A title such as "Email:, staff@example.org" has one of the words too, but fewer than the header.
        ranks = [
            (
                len(known_in({*map(folded, cells), *names.values()})),
                not any(cell.strip().endswith(":") for cell in cells),
            )
            for cells, names in zip(opening_cells, aliases, strict=True)
        ]
        if ranks and max(ranks)[0]:
            at = ranks.index(max(ranks))
            body = _body(path, opening_cells[at], chain(opening[at + 1 :], rows))
            return Table(path, opening_cells[at], body, separator, aliases[at])
    widest = ", ".join(clean(cell)[:30] for cell in max(seen, key=len, default=[])[:12])
    raise InputError(f"{path}: no header row has {needed}." + (f" Found: {widest}" if widest else ""))


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which no text is taken for a formula by a spreadsheet."""
    text = io.StringIO()
    csv.writer(text).writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


def inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell


def _body(path: Path, header: list[str], rows: Iterator[Row]) -> list[Row]:
    body, width = [], len(header)
    for number, cells in rows:
        if cells == header:
            continue
        if "".join(cells[width:]).strip():
            raise InputError(
                f"{path}, row {number}: there are more cells than the header has. "
                "Put text that has a comma in quotation marks."
            )
        # Most cells of a large export repeat, and are then held once.
        body.append((number, [*map(intern, cells[:width]), *[""] * (width - len(cells))]))
        if len(body) > MAX_ROWS:
            raise InputError(f"{path}: a table has at most {MAX_ROWS:,} rows.")
    return body


def _readings(path: Path, verbatim: bool) -> Iterator[tuple[str | None, Iterator[Row]]]:
    """A workbook's sheets, or text split by each usual separator."""
    data = read_bytes(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from grader.workbooks import sheets

        yield from ((None, enumerate(rows, 1)) for rows in sheets(path, data))
    else:
        text = decode(data)
        yield from ((separator, _delimited(path, text, separator, verbatim)) for separator in _SEPARATORS)


def _delimited(path: Path, text: str, separator: str, verbatim: bool) -> Iterator[Row]:
    lines = (found[0] for found in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=not verbatim)
    start, width = 1, 0
    try:
        for cells in reader:
            width = max(width, len(cells))
            if 1 < start < reader.line_num and width > 1:
                # Later lines of a note or an address lack the separators of a whole row.
                later = (line for cell in cells for line in cell.split("\n")[1:])
                if any(line.count(separator) >= width - 1 for line in later):
                    raise csv.Error("a cell runs on into the next rows")
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {start}: {error}. Is a quotation mark left open?") from error
