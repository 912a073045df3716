"""A course folder for tests, driven through the library."""

import json
import re
from pathlib import Path

from click.testing import CliRunner

from grader import api
from grader.cli import main
from grader.release.handouts import answer_file
from grader.release.store import open_release

CORE = [
    "shallow/regions-2d",
    "norm/count-network",
    "conv/output-1d",
    "conv/rf-stack",
    "loss/gaussian-derivation",
]


def run(*arguments, stdin=None):
    """Run the command in this process. A traceback fails the test."""
    return CliRunner().invoke(main, [str(word) for word in arguments], input=stdin, catch_exceptions=False)


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def visible(page):
    """A page without its style, font and script."""
    return re.sub(r"<(style|script)\b.*?</\1>", "", page.read_text(), flags=re.DOTALL)


class Course:
    def __init__(
        self, root: Path, exercises=("conv/rf-stack", "norm/count-network"), ids=("ann", "bob", "cy")
    ):
        self.root = root
        self.set_file, self.roster = root / "set.toml", root / "roster.csv"
        self.release, self.inbox, self.results = root / "release", root / "inbox", root / "results"
        self.inbox.mkdir(parents=True)
        self.ask(*exercises)
        self.enrol(*ids)

    def ask(self, *exercises):
        """Each is an id, perhaps followed by more lines of its table."""
        tables = (exercise.partition("\n") for exercise in exercises)
        questions = "".join(f'\n[[question]]\nexercise = "{name}"\n{more}\n' for name, _, more in tables)
        self.set_file.write_text(f'id = "hw1"\ntitle = "Homework 1"\n{questions}')

    def set_policy(self, *lines):
        questions = self.set_file.read_text().partition("[policy]")[0]
        self.set_file.write_text("\n".join([questions + "[policy]", *lines]))

    def scores(self):
        return {student: record["score"] for student, record in self.records().items()}

    def enrol(self, *ids):
        self.roster.write_text("id\n" + "".join(f"{student}\n" for student in ids))

    def generate(self, **options):
        return api.generate(self.set_file, self.roster, self.release, **options)

    def sheet(self, student):
        with open_release(self.release) as release:
            return release.sheet(release.student(student))

    def answers(self, student, **changes):
        """Full marks, but for the parts given as `p1a="..."`."""
        sheet = self.sheet(student)
        typed = {slot.label: changes.get(f"p{slot.label}", slot.part.key_text()) for slot in sheet.slots}
        return answer_file.write(sheet, typed)

    def submit(self, name, text):
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def grade(self, submissions=None, **options):
        return api.grade(self.release, submissions or self.inbox, self.results, **options)

    def records(self):
        lines = (self.results / "results.jsonl").read_text().splitlines()
        return {record["id"]: record for record in map(json.loads, lines)}

    def verdicts(self, student):
        return {part["id"]: part["verdict"] for part in self.records()[student]["parts"]}

    def private_exercise(self, exercise_id="mine/dense", **options):
        """Returns its exercise, template and solution files."""
        self.ask(exercise_id)
        return api.new(exercise_id, bank=self.root, **options)
