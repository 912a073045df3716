"""Scripts and notebooks as one text, in which a marker line says where each piece is from."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

DEFAULT_PLACE = "answers.py"

_MARKER = re.compile(r"^# ==> (.{1,120}) <==\n", re.M)
_DAMAGE = {"{": "a notebook that is cut short or damaged", "<": "a web page, not a notebook"}


class Cell(NamedTuple):
    kind: str
    text: str


def notebook_cells(text: str) -> list[Cell] | None:
    """None if this is no Jupyter notebook."""
    if not text.lstrip("\ufeff \t\r\n").startswith("{"):
        return None
    try:
        cells = json.loads(text.lstrip("\ufeff"))["cells"]
        return [Cell(cell["cell_type"], "".join(cell.get("source", ""))) for cell in cells]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def notebook_damage(name: str, text: str) -> str:
    """Why a file that is named as a notebook cannot be opened. Empty if it can, or may be plain Python."""
    if not name.lower().endswith(".ipynb") or notebook_cells(text) is not None:
        return ""
    cause = _DAMAGE.get(text.lstrip("\ufeff \t\r\n")[:1])
    return f"it is {cause}. Save or download the notebook again, as an .ipynb file." if cause else ""


def code_of(name: str, text: str) -> str:
    """The code of one file, without a notebook's outputs. The texts of several files can be joined."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)[-80:]
    if (cells := notebook_cells(text)) is None:
        return f"# ==> {name} <==\n{text}\n"
    numbered = ((number, cell) for number, cell in enumerate(cells, 1) if cell.kind == "code")
    joined = "".join(f"# ==> {name}, cell {number} <==\n{cell.text}\n" for number, cell in numbered)
    return joined.encode(errors="replace").decode()


def file_of(place: str) -> str:
    return place.partition(", cell ")[0]


def places(text: str) -> Iterator[tuple[str, str]]:
    """The name and the text of each file or cell."""
    if notebook_cells(text) is not None:
        text = code_of("answers.ipynb", text)
    unmarked, *rest = _MARKER.split(text.replace("\r\n", "\n").replace("\r", "\n"))
    for place, body in zip([DEFAULT_PLACE, *rest[::2]], [unmarked, *rest[1::2]], strict=True):
        if body.strip():
            yield place, body.lstrip("\ufeff")
