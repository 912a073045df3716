from itertools import product

from grader.lms.hosted.accounts import students_of, write_index
from grader.release.rosters.directory import Directory
from grader.release.store import open_release
from tests.course import Course


def test_the_index_finds_whom_the_whole_roster_would(tmp_path):
    course = Course(tmp_path, ["conv/rf-stack"])
    rows = ["007,Straße@example.edu", "0,twin@example.edu", "ann,twin@example.edu", "Ann2,ann2@example.edu"]
    course.roster.write_text("\n".join(["id,email", *rows]), encoding="utf-8")
    course.generate()
    emails = ["STRASSE@example.edu", "twin@example.edu", "ANN2@example.edu", "other@example.edu", ""]
    matched = set()
    with open_release(course.release) as release:
        write_index(release.students(), release.root)
        for email, sid in product(emails, ["007", "7", "'07", "00", "ann", "ann2", "8", ""]):
            user = {"email": email, "sid": sid}
            student = Directory(release.students()).match(user)
            assert students_of([user], release) == ({student.id: student} if student else {}), user
            matched.add(student and student.id)
    assert matched >= {"007", "Ann2", None}
