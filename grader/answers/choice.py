"""One option, several options, or options in order."""

import random
import re
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS
from typing import Any, ClassVar, Literal, Self

from grader.answers.marks import Mark, Reading, Samples, frozen
from grader.answers.notation import cleaning
from grader.answers.notation.limits import OverLimit, Unreadable, quoted
from grader.answers.part import Part

Select = Literal["one", "several", "order"]

_INSTRUCTIONS = {
    "one": "Type the letter of one option.",
    "several": "Type the letter of every option that applies, with commas between, or `none`. "
    "Wrong letters cancel right ones.",
    "order": "Type the letters in order, with commas between.",
}
_MARKUP = re.compile(r"[$*`\s]+|\.\s*$")
_FILLER = re.compile(
    r"\\(?:text|textbf|mathrm|mathbf|boxed|rightarrow|to)\b"
    r"|\b(?:the|answers?|options?|choices?|letters?|order|is|are|and|then|first|last|only|both)\b",
    re.IGNORECASE,
)
_PIECE = re.compile(r"[^\s,;:.&+/<>=()\[\]{}*\"'→⇒-]+")
_LABELLED = [
    re.compile(layout, re.DOTALL)
    for layout in (
        r"\(?(?P<letter>[A-Za-z])\s*[).:-]\s*(?P<wording>.+)",
        r"(?P<letter>[A-Za-z]) ?\((?P<wording>.+)\)\.?",
        r"(?P<letter>[A-Z]) (?P<wording>.{3,})",
        r"(?P<wording>.+)\((?P<letter>[A-Za-z])\)\.?",
    )
]
_NOTHING = frozenset({"none", "noneofthem", "noneofthese", "nothing", "[]", "{}", "∅"})
_ONLY_LETTERS = re.compile(r"\W*+[A-Za-z](?:\W++[A-Za-z])*+\W*+")
_HEDGE = re.compile(r"\W*+[A-Za-z] or [A-Za-z]\b")
_WORDING = "Words, which count only if they are an option's exact text. Letters are safest."


def _may_be_wording(typed: str) -> bool:
    """With no options at hand, whether this could be the text of one."""
    return any(map(str.isalnum, typed)) and not _ONLY_LETTERS.fullmatch(typed) and not _HEDGE.match(typed)


def _bare(text: str) -> str:
    return _MARKUP.sub("", cleaning.clean(text))


def _by_text(text: str, options: Sequence[str]) -> int | None:
    """The one option that this is the wording of, with or without its letter."""
    wanted = _bare(text)
    if len(wanted) == 1 and wanted.upper() in LETTERS[: len(options)]:
        return None
    wordings = [_bare(option) for option in options]
    for fold in (str, str.casefold):
        found = [place for place, wording in enumerate(wordings) if fold(wording) == fold(wanted)]
        if len(found) == 1 and wanted:
            return found[0]
    for labelled in filter(None, (layout.fullmatch(text.strip()) for layout in _LABELLED)):
        place = LETTERS.index(labelled["letter"].upper())
        if place < len(options) and wordings[place].casefold() == _bare(labelled["wording"]).casefold() != "":
            return place
    return None


def _by_texts(text: str, options: Sequence[str]) -> list[int] | None:
    if (place := _by_text(text, options)) is not None:
        return [place]
    for separator in ("\n", ";", r"->|→|>", ",", r",|\band\b|\bthen\b"):
        pieces = [piece for piece in re.split(separator, text) if piece.strip()]
        if 1 < len(pieces) <= len(options):
            places = [_by_text(piece, options) for piece in pieces]
            if None not in places:
                return [place for place in places if place is not None]
    return None


def _by_letters(text: str, count: int) -> list[int]:
    places = []
    for piece in _PIECE.finditer(_FILLER.sub(cleaning.blanked, text)):
        if not piece[0].isascii() or not set(piece[0].upper()) <= set(LETTERS[:count]):
            cause = f"{quoted(piece[0])} is not an option; type letters from A to {LETTERS[count - 1]}"
            raise Unreadable(cause, piece.start())
        places += [LETTERS.index(letter) for letter in piece[0].upper()]
    if not places:
        raise Unreadable(f"type letters from A to {LETTERS[count - 1]}")
    return places


def _chosen(typed: str, options: Sequence[str], select: str) -> list[int]:
    """The places of the chosen options."""
    text = cleaning.clean(typed)
    only_letters = set(text.strip().split(", ")) <= set(LETTERS[: len(options)])
    places = None if only_letters else _by_texts(text, options)
    if places is None and select == "several" and _bare(text).casefold() in _NOTHING:
        return []
    if places is None and select == "several" and re.search(r"[A-Za-z] ?- ?[A-Za-z]", text):
        raise Unreadable("a dash could mean a range; put commas between the letters", text.find("-"))
    if places is None:
        places = _by_letters(text, len(options))
    if select == "one" and len(set(places)) > 1:
        raise Unreadable("choose one option only")
    if select == "order" and len(set(places)) < len(places):
        raise Unreadable("give each letter only once")
    return places if select == "order" else sorted(set(places))


def _letters(places: Sequence[int]) -> str:
    return ", ".join(LETTERS[place] for place in places) or "none"


def _reading(places: Sequence[int]) -> Reading:
    return Reading(_letters(places), (rf"\text{{{_letters(places)}}}",))


@dataclass(frozen=True, kw_only=True)
class Choice(Part):
    """The key and the mistakes' answers are options' texts; any that `options` lacks are added to it."""

    kind: ClassVar[str] = "choice"
    stored_tidy: ClassVar[bool] = True

    key: str | Sequence[str]
    options: Sequence[str] = ()
    select: Select = "one"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.select not in _INSTRUCTIONS:
            raise self.error(f"select is 'one', 'several' or 'order', not {self.select!r}")
        if isinstance(self.options, str) or len(set(self.options)) < len(self.options):
            raise self.error("options is a list of different texts")
        self.settle(key=frozen(self.key))
        if self.select == "one" and not isinstance(self.key, str):
            raise self.error("the key is one option's text, unless select is 'several' or 'order'")
        named = [self._texts(answer) for answer in (self.key, *(each.answer for each in self.mistakes))]
        options = tuple(dict.fromkeys([*self.options, *(text for texts in named for text in texts)]))
        if not all(isinstance(option, str) and option.strip() for option in options):
            raise self.error("each option is a text")
        if not 2 <= len(options) <= len(LETTERS):
            raise self.error(f"a choice has from 2 to {len(LETTERS)} options")
        if any(len(set(texts)) < len(texts) or (self.select == "one" and len(texts) != 1) for texts in named):
            raise self.error(f"a key or a mistake does not suit select='{self.select}', or repeats an option")
        if self.select == "several" and len(named[0]) == len(options):
            raise self.error("every option is right, so ticking every box would earn full marks")
        if self.select == "order" and min(map(len, named)) < 2:
            raise self.error("an order has at least two options")
        self.settle(options=options)

    @staticmethod
    def _texts(answer: Any) -> tuple[str, ...]:
        return answer if isinstance(answer, tuple) else (answer,)

    def _places(self, answer: Any) -> list[int]:
        places = [self.options.index(text) for text in self._texts(answer)]
        return places if self.select == "order" else sorted(places)

    def typed_form(self, answer: Any) -> str:
        return _letters(self._places(answer))

    def key_tex(self) -> str:
        return _reading(self._places(self.key)).tex[0]

    def instructions(self) -> str:
        return _INSTRUCTIONS[self.select]

    def shuffled(self, rng: random.Random) -> Self:
        part = copy(self)
        part.settle(options=tuple(rng.sample(self.options, len(self.options))))
        return part

    def judge(self, typed: str, reveal: bool) -> Mark:
        chosen, key = _chosen(typed, self.options, self.select), self._places(self.key)
        if chosen == key:
            return Mark("right", 1.0, _reading(chosen))
        mistake = next((each for each in self.mistakes if self._places(each.answer) == chosen), None)
        missed, extra = [p for p in key if p not in chosen], [p for p in chosen if p not in key]
        credit = 0.0
        remarks = []
        if self.select == "several":
            # The share of the right options that were chosen, less the share of the wrong ones.
            found = 1 - len(missed) / len(key) if key else 0.0
            credit = max(0.0, round(found - len(extra) / (len(self.options) - len(key)), 12))
            remarks = [
                f"{label}: {_letters(p)}." for label, p in (("Missing", missed), ("Not wanted", extra)) if p
            ]
        remark = " ".join(remarks) if reveal else ""
        return Mark("partial" if credit else "wrong", credit, _reading(chosen), "", mistake, remark)

    @classmethod
    def echo(cls, public: Mapping[str, Any], typed: str) -> Reading:
        count, select = public.get("options"), public.get("select")
        if type(count) is not int or not 2 <= count <= len(LETTERS) or select not in list(_INSTRUCTIONS):
            raise ValueError(
                "A choice needs its number of options, and 'one', 'several' or 'order' to select."
            )
        try:
            return _reading(_chosen(typed, [""] * count, str(select)))
        except Unreadable as problem:
            if isinstance(problem, OverLimit) or not _may_be_wording(typed):
                raise
            return Reading(_WORDING, (rf"\text{{{_WORDING}}}",))

    def clashes(self) -> list[str]:
        answers = [self._places(answer) for answer in (self.key, *(each.answer for each in self.mistakes))]
        return [each.name for at, each in enumerate(self.mistakes, 1) if answers[at] in answers[:at]]

    def disagreement(self, measured: Any) -> str | None:
        found = self._texts(frozen(measured))
        if all(text in self.options for text in found) and self._places(found) == self._places(self.key):
            return None
        return f"the key is {self.stored(self.key)!r}, but the measurement is {measured!r}"

    def settings(self) -> dict[str, Any]:
        return {"options": list(self.options), "select": self.select}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return {**settings, "options": tuple(settings["options"])}

    def public_settings(self) -> dict[str, Any]:
        return {"options": len(self.options), "select": self.select}

    def samples(self) -> Samples:
        key, everything = self._places(self.key), range(len(self.options))
        if self.select == "one":
            wrong = [LETTERS[place] for place in everything if place not in key]
        else:
            wrong = [_letters(key[::-1] if self.select == "order" else everything)]
        text = self.key_text()
        return Samples([text, text.lower(), f"({text})" if key else "{}"], wrong, ["?!", "A or B, I think"])
