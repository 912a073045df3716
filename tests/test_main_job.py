"""The five core exercises and a thousand students, end to end."""

import pytest

from grader import api
from grader.release.handouts import answer_file
from grader.release.store import open_release
from tests.course import CORE, Course

STUDENTS = 1000


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("class"), CORE, [f"{n:04}" for n in range(STUDENTS)])
    assert set(course.generate().distinct.values()) == {STUDENTS}
    return course


def test_the_keys_score_full_marks(course, tmp_path):
    api.write_keys(course.release, tmp_path / "keys")
    records = list(api.grade(course.release, tmp_path / "keys", tmp_path / "results").results())
    assert len(records) == STUDENTS
    assert all(record["score"] == record["max"] > 0 for record in records)


def test_untouched_files_score_nothing_and_are_all_blank(course, tmp_path):
    records = list(api.grade(course.release, course.release / "students", tmp_path).results())
    assert [record["score"] for record in records] == [0] * STUDENTS
    assert {part["verdict"] for record in records for part in record["parts"]} == {"blank"}


def test_each_named_mistake_loses_marks_and_is_named(course, tmp_path):
    with open_release(course.release) as release:
        sheets = [release.sheet(student) for student in release.students()]
    # A mistake that follows from an earlier wrong answer would rightly earn its marks, so those go apart.
    turns = {
        (bool(slot.part.follows), n)
        for s in sheets
        for slot in s.slots
        for n in range(len(slot.part.mistakes))
    }
    for follows, turn in turns:
        planted = {}
        for sheet in sheets:
            slots = [slot for slot in sheet.slots if turn < len(slot.part.mistakes)]
            slots = [slot for slot in slots if bool(slot.part.follows) == follows]
            typed = {slot.label: slot.part.text_of(slot.part.mistakes[turn]) for slot in slots}
            planted |= {(sheet.student.id, slot.label): slot.part.mistakes[turn].name for slot in slots}
            course.submit(sheet.student.id, answer_file.write(sheet, typed))
        named = {
            (record["id"], part["id"]): part["mistake"]
            for record in api.grade(course.release, course.inbox, tmp_path / f"{follows}{turn}").results()
            for part in record["parts"]
            if part["mistake"] and part["score"] < part["max"]
        }
        assert named == planted
