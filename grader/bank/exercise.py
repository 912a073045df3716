"""A loaded exercise: its parameters, its parts and its wording."""

import dataclasses
import json
import random
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, get_type_hints

from pydantic import PydanticSchemaGenerationError, PydanticUserError, TypeAdapter, ValidationError

from grader.answers import Part
from grader.bank.catalogue import Location, listing
from grader.bank.drawing import Level, Rng
from grader.bank.source import check_function, faults_in, run_file
from grader.bank.template import Template
from grader.bank.variant import MAX_PARTS, Variant, options
from grader.errors import InputError, suggest
from grader.files import read_text
from grader.render.markdown import MarkdownError, to_html

Params = Any
"""An instance of the exercise's own frozen dataclass."""


class Exercise:
    def __init__(self, location: Location) -> None:
        self.location = location
        self.id = location.id
        for path in (location.template, location.solution):
            if not path.is_file():
                raise InputError(f"{path} is missing: the exercise {self.id} needs all three of its files.")
        self.title = listing(location).title
        self.module = run_file(location.exercise)
        if not dataclasses.is_dataclass(getattr(self.module, "Params", None)):
            raise InputError(f"{location.exercise} must define `Params`, as a dataclass.")
        check_function(self.module, "draw", "rng", "level")
        check_function(self.module, "parts", "p")
        with faults_in(location.exercise):
            try:
                self._adapter: TypeAdapter[Params] = TypeAdapter(self.module.Params)
            except PydanticSchemaGenerationError as error:
                raise self._unstorable(error) from error
        self._template = Template(location.template, vars(self.module), read_text(location.exercise))

    def check_pins(self, pins: Mapping[str, Any]) -> dict[str, Any]:
        """Pinned values as they come from JSON or TOML, turned into the types that `Params` declares."""
        fields = get_type_hints(self.module.Params, vars(self.module))
        checked = {}
        for name, value in pins.items():
            if name not in fields:
                raise InputError(f"{self.id} has no parameter '{name}'.{suggest(name, fields)}")
            try:
                # Through JSON, so that 0.1 means one tenth to a Fraction.
                checked[name] = TypeAdapter(fields[name]).validate_json(json.dumps(value, default=str))
            except ValidationError as error:
                first = error.errors()[0]
                where = "".join(f"[{step!r}]" for step in first["loc"])
                raise InputError(f"The parameter {name}{where} of {self.id}: {first['msg']}.") from error
        return checked

    def draw(self, seed: str, level: Level, pins: Mapping[str, Any]) -> Params:
        with faults_in(self.location.exercise):
            params = self.module.draw(Rng(seed), level)
            if not isinstance(params, self.module.Params):
                raise TypeError("`draw` must return Params")
            return dataclasses.replace(params, **pins) if pins else params

    def to_json(self, params: Params) -> str:
        """Equal text means equal variants."""
        try:
            return self._adapter.dump_json(params, warnings=False).decode()
        except (ValueError, PydanticUserError) as error:
            raise self._unstorable(error) from error

    def _unstorable(self, error: Exception) -> InputError:
        cause = str(error).splitlines()[0].partition(". ")[0]
        return InputError(
            f"{self.location.exercise}: `Params` holds only numbers, Fractions, text, tuples and "
            f"dataclasses, so that it can be stored. {cause}."
        )

    def from_data(self, stored: Mapping[str, Any]) -> Params:
        """The parameters of a stored variant."""
        try:
            return self._adapter.validate_json(json.dumps(stored))
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{self.location.exercise}: `Params` no longer fits what was issued: "
                f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
            ) from error

    def parts(self, params: Params) -> tuple[Part, ...]:
        with faults_in(self.location.exercise, params):
            returned = self.module.parts(params)
            parts = tuple(returned) if isinstance(returned, Iterable) else ()
            if not 0 < len(parts) <= MAX_PARTS or not all(isinstance(part, Part) for part in parts):
                raise TypeError(f"`parts` must return a list of 1 to {MAX_PARTS} parts")
            if len({"solution", *(part.name.lower() for part in parts)}) <= len(parts):
                raise ValueError("each part needs a name of its own, other than 'solution'")
        return parts

    def variant(self, params: Params, parts: Sequence[Part]) -> Variant:
        """A variant follows from its parameters alone, the order of its options too."""
        text = self.to_json(params)
        order = random.Random(self.id + text)
        shuffled = tuple([part.shuffled(order) for part in parts])
        for part in shuffled:
            self._check_wording(part)
        wording = self._template.fill(params, shuffled)
        return Variant(self.id, json.loads(text), shuffled, wording.stem, wording.prompts, wording.solution)

    def _check_wording(self, part: Part) -> None:
        try:
            for text in options(part).values():
                to_html(text, inline=True)
            numbered = [mistake.name for mistake in part.mistakes if _has_digits(mistake.hint)]
        except MarkdownError as error:
            raise InputError(f"{self.location.exercise}, part '{part.name}': {error}.") from error
        if numbered:
            raise InputError(
                f"{self.location.exercise}: the hint for '{numbered[0]}' has a number in it. Students "
                "see hints before the solutions, so say it in words."
            )


@lru_cache(maxsize=1024)
def _has_digits(hint: str) -> bool:
    """Raises MarkdownError if the hint cannot be typeset."""
    to_html(hint, inline=True)
    return bool(re.search(r"\d", hint))
