"""A value that is said twice, as in `1/3 ≈ 0.33` or `1120 (1084 + 36)`, or said loosely, as in `0.333...`."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from grader.answers.notation import cleaning
from grader.answers.notation.grid import Entry, Grid
from grader.answers.notation.quantities import LITERAL

_SCALES: tuple[int, ...] = tuple(10**places for places in range(1, 17))
_DECIMALS = re.compile(r"\.(\d+)|\d,(\d+)\s*$|%", re.ASCII)
_WITH_WORKING = re.compile(rf"([-+]?[\d.,]{{1,24}}(?:/\d{{1,18}})?|{LITERAL}) +\((.{{1,200}})\)", re.ASCII)
_REPEATING = re.compile(r"(-?)(\d{0,18})\.(\d{0,9}?)(\d{1,9}?)\4{1,20}(?:\.\.\.|…|\\l?dots)", re.ASCII)


def _rounds_to(value: Entry, rounded: Entry, scales: tuple[int, ...]) -> bool:
    if value is None or rounded is None or rounded.denominator == 1:
        return value == rounded
    scale = next((scale for scale in scales if scale % rounded.denominator == 0), None)
    if scale is None:
        return value == rounded
    return -1 <= 2 * (value - rounded) * scale <= 1 or int(value * scale) == rounded * scale


def is_rounding_of(working: Grid, result: Grid, typed: str) -> bool:
    """Whether each entry of the result is the working's own, or a decimal that rounds it or cuts it short.

    The result's `typed` text tells its precision: 4/7 may be cut to 0.5, but not to 0.50 or 1/2.
    """
    places = [len(pointed or comma) or 2 for pointed, comma in _DECIMALS.findall(typed)]
    scales = _SCALES[min(places) - 1 :] if places else ()
    return working.shape == result.shape and all(
        _rounds_to(value, rounded, scales)
        for value, rounded in zip(working.entries, result.entries, strict=True)
    )


def restatements(typed: str, value: Callable[[str], Grid], exact: bool) -> Iterator[str]:
    """Plainer texts for what the answer says. Where it must be `exact`, a rounding gives way to its source.

    They are tried only after the usual reading has missed the key, as `4 (3 + 1)` is also a product.
    """
    text, value = cleaning.clean(typed), cache(value)
    *earlier, last = (
        text[start:end] for start, end in cleaning.sides(text, 0, cleaning.before_comment(text))
    )
    if found := _WITH_WORKING.fullmatch(last):
        stated, working = found.groups()
        is_rounded = is_rounding_of(value(working), value(stated), stated)
        if is_rounded or is_rounding_of(value(stated), value(working), working):
            yield stated
        if is_rounded and exact:
            yield working
    if not exact:
        return
    if found := _REPEATING.fullmatch(last):
        sign, whole, lead, block = found.groups()
        top = int(whole + lead + block) - int(whole + lead or "0")
        yield f"{sign}{top}/{'9' * len(block)}{'0' * len(lead)}"
    yield from (side for side in reversed(earlier[-2:]) if is_rounding_of(value(side), value(last), last))
