"""Finding exercises in the built-in bank and in a private one, without running them."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from keyword import iskeyword
from pathlib import Path

from grader import bank
from grader.bank.source import faults_in
from grader.errors import InputError, suggest
from grader.files import read_text

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the built-in bank inside the package; a checkout holds it beside it.
BUILT_IN = _PACKAGE if (_PACKAGE / "exercises").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class Location:
    """Where an exercise's three files are. `stem` is their shared path, such as `conv/rf_stack`."""

    root: Path
    stem: str

    @classmethod
    def of(cls, root: Path, exercise_id: str) -> "Location":
        if not re.fullmatch(r"[a-z][a-z0-9_-]*(/[a-z][a-z0-9_-]*)*", exercise_id):
            raise InputError(
                f"'{exercise_id}' is not a usable id. Write topic/name in small letters, digits and "
                "hyphens, each starting with a letter, as in conv/my-field."
            )
        for word in filter(iskeyword, exercise_id.split("/")):
            raise InputError(f"'{exercise_id}' is not a usable id: Python reserves the word '{word}'.")
        return cls(root, exercise_id.replace("-", "_"))

    @property
    def id(self) -> str:
        return _as_id(self.stem)

    @property
    def module_name(self) -> str:
        return "exercises." + self.stem.replace("/", ".")

    @cached_property
    def exercise(self) -> Path:
        return self.root / "exercises" / f"{self.stem}.py"

    @cached_property
    def template(self) -> Path:
        return self.root / "templates" / f"{self.stem}.md.j2"

    @cached_property
    def solution(self) -> Path:
        return self.root / "solutions" / f"{self.stem}.py"


@dataclass(frozen=True)
class Listing:
    id: str
    title: str
    kinds: list[str]


class Catalogue:
    """The built-in exercises and those of a private bank, which win where an id is in both."""

    def __init__(self, private: Path | None = None, *, beside: Path | None = None) -> None:
        """Without `private`, the folder `beside` is the private bank if it is one."""
        if private and not (private / "exercises").is_dir():
            raise InputError(f"{private} is not a bank: it has no exercises/ folder.")
        self.locations: dict[str, Location] = {}
        for root in filter(None, [BUILT_IN, private or beside]):
            for path in sorted((root / "exercises").rglob("[!._]*.py")):
                stem = path.relative_to(root / "exercises").with_suffix("").as_posix()
                if "/." not in f"/{stem}":  # such as .ipynb_checkpoints
                    self.locations[_as_id(stem)] = Location(root, stem)

    def find(self, exercise_id: str) -> Location:
        if location := self.locations.get(_as_id(exercise_id)):
            return location
        by_name = {known.rpartition("/")[2]: known for known in self.locations}
        nearest = suggest(by_name.get(exercise_id, exercise_id), self.locations)
        is_private = any(location.root != BUILT_IN for location in self.locations.values())
        where = "" if nearest or is_private else " A private bank in another folder needs --bank."
        raise InputError(
            f"There is no exercise '{exercise_id}'.{nearest} `grader list` shows them all.{where}"
        )

    def matching(self, name: str) -> list[Location]:
        """One exercise by its id, or those of a topic such as `conv`."""
        topic = _as_id(name).rstrip("/") + "/"
        found = [location for known, location in sorted(self.locations.items()) if known.startswith(topic)]
        return found if found and _as_id(name) not in self.locations else [self.find(name)]

    def listings(self) -> list[Listing]:
        return [listing(self.locations[known]) for known in sorted(self.locations)]


def listing(location: Location) -> Listing:
    """The title is the docstring's first line, and the kinds are those of the parts that the file imports."""
    with faults_in(location.exercise):
        tree = ast.parse(read_text(location.exercise), str(location.exercise))
    imported = [alias.name for node in tree.body if isinstance(node, ast.ImportFrom) for alias in node.names]
    kinds = {getattr(vars(bank).get(name), "kind", None) for name in imported}
    title = (ast.get_docstring(tree) or location.id).splitlines()[0].rstrip(".")
    return Listing(location.id, title, sorted(kind for kind in kinds if isinstance(kind, str)))


def _as_id(text: str) -> str:
    return text.strip().lower().replace("_", "-")
