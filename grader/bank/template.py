"""An exercise's template: its question, a `## name` section for each part, and `## Solution`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, lru_cache
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, MethodType, SimpleNamespace
from typing import Any

import jinja2
from jinja2.utils import missing

from grader.answers import Part, read
from grader.bank.source import faults_in, public_names
from grader.errors import InputError, suggest
from grader.files import read_text
from grader.render import figures
from grader.render.markdown import MarkdownError, to_html
from grader.render.notation import FORMATTERS, tex

_HEADING = re.compile(r"\n## +(\S[^\n]*)")
_SOLUTION = "solution"
_USUAL_DELIMITERS = re.compile(r"\{\{-? *(?:p|key|figures)\.\w.*?\}\}|\{%-? *(?:if|for|set) .*?%\}")


@dataclass(frozen=True)
class Wording:
    """The Markdown of one variant."""

    stem: str
    prompts: tuple[str, ...]
    solution: str


class Template:
    def __init__(self, path: Path, names: Mapping[str, Any], exercise_source: str) -> None:
        """`names` are the exercise's own functions and constants, which the template may use."""
        self.path = path
        # A variant may lack a part, but every part's name is somewhere in the exercise.
        self._possible_parts = set(re.findall(r"(?<=[\"'])[\w -]+(?=[\"'])", exercise_source.lower()))
        self._source = read_text(path)
        self._names = {**_environment().globals, **{k: v for k, v in names.items() if k[0] != "_"}}
        self._names["figures"] = figures
        if usual := _USUAL_DELIMITERS.search(self._source):
            raise InputError(
                f"{self._place(usual[0])}: {usual[0]} would be printed as it is. Braces belong to LaTeX "
                "here, so write << value >> and <% statement %>."
            )
        with faults_in(path):
            try:
                code = _environment().compile(self._source, path.name, str(path))
            except jinja2.TemplateSyntaxError as error:
                if unknown := re.match(r"No filter named '(\w+)'", error.message or ""):
                    error.args = (f"{error.message}{suggest(unknown[1], _environment().filters)}",)
                elif (error.message or "").startswith("unexpected char"):
                    error.args = (f"{error.message}. Is a << or a <% left open?",)
                raise
        self._template = jinja2.Template.from_code(_environment(), code, {})

    def fill(self, params: object, parts: Sequence[Part]) -> Wording:
        """Write one variant, and check that all of it can be typeset."""
        by_name = {part.name: part for part in parts}

        def typeset(name: str, line: int = -1) -> str:
            """A part's key as LaTeX; of a derivation, one line."""
            if name not in by_name:
                place = self._place(f"typeset({name!r})")
                raise InputError(f"{place}: no part is called '{name}'.{suggest(name, by_name)}")
            return _key_lines(by_name[name])[line]

        keys = SimpleNamespace(**{name: part.key for name, part in by_name.items()})
        values = {"p": params, "key": keys, "typeset": typeset}
        with faults_in(self.path):
            try:
                text = self._template.render(self._names | values)
            except jinja2.UndefinedError as error:
                if unknown := re.fullmatch(r"'(\w+)' is undefined", str(error)):
                    error.args = (f"{error}.{_nearest(unknown[1], self._names | values)}",)
                raise
        stem, *rest = _HEADING.split(f"\n{text}")
        sections: dict[str, str] = {}
        for heading, body in zip(rest[::2], rest[1::2], strict=True):
            if (name := heading.strip().lower()) in sections:
                raise InputError(
                    f"{self._place(f'## {heading}')}: the heading '## {heading}' is there twice."
                )
            sections[name] = body.strip()
        names = [part.name.lower() for part in parts]
        for name in [*names, _SOLUTION]:
            if not sections.get(name):
                raise self._no_section(name, spare=[other for other in sections if other not in names])
        for name in sections.keys() - {*names, _SOLUTION} - self._possible_parts:
            raise InputError(
                f"{self._place(f'## {name}')}: no part is called '{name}', so that section would be lost. "
                "Use ### or bold type for a heading of your own."
            )
        wording = Wording(stem.strip(), tuple(sections[name] for name in names), sections[_SOLUTION])
        try:
            for piece in (wording.stem, *wording.prompts, wording.solution):
                to_html(piece)
        except MarkdownError as error:
            raise InputError(f"{self._place(error.source)}: {error}.") from error
        return wording

    def _no_section(self, name: str, spare: list[str]) -> InputError:
        heading = "## Solution" if name == _SOLUTION else f"## {name}"
        for other in spare:
            if other != name and SequenceMatcher(None, other, name).ratio() > 0.6:
                place = self._place(f"## {other}")
                return InputError(f"{place}: no part is called '{other}'. Did you mean '{heading}'?")
        return InputError(f"{self.path}: a section '{heading}' with some text under it is needed.")

    def _place(self, filled: str) -> str:
        """The line of the template that shares the longest run of text with a piece of its output."""
        shared = [
            SequenceMatcher(None, line, filled[:500], autojunk=False).find_longest_match().size
            for line in self._source.split("\n")
        ]
        return f"{self.path}, line {shared.index(max(shared)) + 1}"


def _nearest(name: str, known: Mapping[str, Any]) -> str:
    for holder in ("p", "key"):
        if hasattr(known[holder], name):
            return f" Did you mean '{holder}.{name}'?"
    return suggest(name, known)


def _printed(value: Any) -> Any:
    if isinstance(value, (str, int, jinja2.Undefined)):
        return value
    if isinstance(value, (FunctionType, MethodType, BuiltinFunctionType)):
        raise ValueError(f"{value.__name__} is a function, and needs its brackets")
    return tex(value)


@lru_cache(maxsize=256)
def _key_lines(part: Part) -> tuple[str, ...]:
    return read(part.public_data(), part.key_text()).tex


class _Undefined(jinja2.StrictUndefined):
    """Fails on any use, naming the nearest attribute that does exist."""

    @property
    def _undefined_message(self) -> str:
        if self._undefined_hint or self._undefined_obj is missing:
            return super()._undefined_message
        name = str(self._undefined_name)
        return f"there is no '{name}' here.{suggest(name, public_names(self._undefined_obj))}"


@cache
def _environment() -> jinja2.Environment:
    # Jinja's own delimiters are everyday LaTeX.
    environment = jinja2.Environment(
        "<%",
        "%>",
        "<<",
        ">>",
        "<#",
        "#>",
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=_Undefined,
        finalize=_printed,
    )
    formatters = {formatter.__name__: formatter for formatter in FORMATTERS}
    environment.filters.update(formatters)
    environment.globals.update(formatters, zip=zip, len=len, sum=sum, min=min, max=max, abs=abs)
    return environment
