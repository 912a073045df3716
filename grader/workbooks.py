"""The cells of a spreadsheet, as text."""

import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook

from grader.errors import InputError

_STYLES = "xl/styles.xml"


def sheets(path: Path, data: bytes) -> Iterator[Iterator[list[str]]]:
    """Each sheet's rows, from the first."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for (row, column), shown in _padded_numbers(path, data, name) if rows else ():
                rows[row][column] = shown
            yield (list(map(_text, row)) for row in rows)
    except (CalamineError, BadZipFile) as error:
        raise InputError(f"{path}: cannot be read as a spreadsheet ({error}).") from error


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _padded_numbers(path: Path, data: bytes, sheet: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Where an xlsx file shows 7 as 007. Calamine reads no formats, and openpyxl is too slow for all."""
    if not data.startswith(b"PK") or not is_zipfile(io.BytesIO(data)):
        return
    with ZipFile(io.BytesIO(data)) as package:
        if _STYLES not in package.namelist() or not re.search(rb'formatCode="00+"', package.read(_STYLES)):
            return
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):
            cells = load_workbook(io.BytesIO(data), read_only=True, data_only=True)[sheet]
    except (KeyError, TypeError, ValueError) as error:  # it is stricter about styles than Excel is
        raise InputError(
            f"{path} shows numbers with leading zeros, but its formats cannot be read. Save it as CSV."
        ) from error
    cells.reset_dimensions()  # some programs state them wrongly
    for down, row in enumerate(cells.iter_rows()):
        for across, cell in enumerate(row):
            digits = _text(cell.value)
            if cell.data_type == "n" and digits.isdecimal() and re.fullmatch("00+", cell.number_format):
                yield (down, across), digits.zfill(len(cell.number_format))
