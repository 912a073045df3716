"""Arrays whose entries or rows each have a label, as in `p2 = 5, p1 = 3`."""

import re
import unicodedata
from typing import Any, NamedTuple

_LABEL = re.compile(r"(?<![^\s,;\[(])\\?([^\W\d_]{1,20})(?:[_{\[(]{0,2}(\d{1,2})[}\])]?)? *[=≈]")


class _Labelled(NamedTuple):
    name: str
    number: str | None
    value: str


def in_label_order(items: list[Any], text: str) -> list[Any]:
    """The entries or rows that were read from this text, where their numbered labels put them."""
    pieces = _pieces(text)[1] if "=" in text or "≈" in text else []
    return [items[place] for place in _order(pieces)] if len(pieces) == len(items) else items


def as_one_list(typed: str) -> str | None:
    """`a = 1 b = 2` as `[1, 2]`. Usually only the last side counts, as the rest may be working."""
    before, pieces = _pieces(typed)
    if before.strip() or not 2 <= len({piece[:2] for piece in pieces}) == len(pieces):
        return None
    values = ", ".join(pieces[place].value.strip().rstrip(",;.") for place in _order(pieces))
    are_columns = all(piece.name.lower() in ("col", "column") for piece in pieces)
    return f"[{values}]^T" if are_columns else f"[{values}]"


def _pieces(typed: str) -> tuple[str, list[_Labelled]]:
    """The text before the first label, and each label with what follows it."""
    before, *rest = _LABEL.split(unicodedata.normalize("NFKC", typed).replace("$", " "))
    return before, list(map(_Labelled, rest[::3], rest[1::3], rest[2::3]))


def _order(pieces: list[_Labelled]) -> list[int]:
    """By number, if the labels differ in nothing else. Otherwise as they were typed."""
    places = list(range(len(pieces)))
    numbers = [int(piece.number) for piece in pieces if piece.number]
    if len({piece.name for piece in pieces}) == 1 and len(set(numbers)) == len(pieces):
        places.sort(key=numbers.__getitem__)
    return places
