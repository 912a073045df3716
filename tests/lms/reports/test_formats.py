import json
import re
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from junitparser import Error, Failure, JUnitXml, Skipped
from markdown_it import MarkdownIt

from grader import api
from grader.lms.inert import inert
from grader.lms.reports import classroom50, github, gradescope
from grader.lms.reports.junit import junit_xml
from grader.lms.reports.outcome import Outcome
from grader.marking.results import PartResult, Result
from tests.course import Course, run

FORMATS = ("junit", "github", "gradescope", "classroom50")
PIECES = ["::error::x", "\n", "\r", " ", "##[error]", "#", ":", "[", "\0", "\x1b[2J", "\ud800", "\uffff"]
PIECES += ["</pre>", "<script>", "]]>", "```", "# big", "[a](b)", "%0A", ",", "\u2028", "\x85", "\xa0"]
awkward = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


@pytest.fixture(autouse=True)
def outside_actions(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@pytest.fixture
def course(tmp_path):
    course = Course(tmp_path, ["conv/rf-depth\npoints = 3", "norm/count-network\npoints = 1"])
    course.generate()
    return course


def grade(course, submissions, *options):
    formats = [word for name in FORMATS for word in ("--format", name)]
    return run("grade", course.release, submissions, "--out", course.results, *formats, *options)


def cases(course):
    suites = JUnitXml.fromfile(str(course.results / "junit.xml"))
    return {(suite.name, case.name): case.result for suite in suites for case in suite}


def document(course, name):
    return json.loads((course.results / name).read_text())


def result_saying(text):
    part = PartResult("1a", "wrong", 0.0, 1.0, feedback=text)
    return Result(text or "ann", "graded", 0.0, 1.0, [[part]], notes=[text])


def runner_obeys(line):
    """As actions/runner's ActionCommand reads a line."""
    return line.lstrip().startswith("::") or "##[" in line


def test_one_submission_has_the_same_marks_in_every_format(course, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary"))
    monkeypatch.chdir(tmp_path)
    summary.write_text("earlier\n")
    mistake = course.sheet("ann").slots[0].part.mistakes[0]
    file = course.submit("answers.md", course.answers("ann", p1a=str(mistake.answer)))
    done = grade(course, file)
    record = course.records()["ann"]
    assert done.exit_code == 0 and 0 < record["score"] < 4
    assert "\x1b" not in done.output

    found = cases(course)
    assert list(found) == [("ann", part["id"]) for part in record["parts"]]
    assert [not ending for ending in found.values()] == [p["verdict"] == "right" for p in record["parts"]]
    (failure,) = found["ann", "1a"]
    assert isinstance(failure, Failure) and mistake.hint in failure.text

    results = document(course, "results.json")
    assert results["score"] == pytest.approx(record["score"], abs=1e-4)
    assert [t["score"] for t in results["tests"]] == [round(p["score"], 4) for p in record["parts"]]
    result = document(course, "result.json")
    assert result["max-score"] == 400 and abs(result["score"] - 100 * record["score"]) <= 1

    line = file.read_text().split("\n").index("## 1a") + 1
    assert f"::error file=inbox/answers.md,line={line},title=Part 1a::Wrong, 0 of" in done.stdout
    assert summary.read_text() == "earlier\n" + (course.results / "summary.md").read_text()


def test_the_key_is_shown_only_with_the_solutions(course):
    key = course.sheet("ann").slots[-1].part.key_text()
    file = course.submit("a.md", course.answers("ann", **{f"p{course.sheet('ann').slots[-1].label}": "0"}))
    for options, shown in [((), False), (("--solutions",), True), ((), False)]:
        grade(course, file, *options)
        for name in ("junit.xml", "results.json", "result.json", "summary.md", "annotations.txt"):
            assert (f"Key: {key}" in (course.results / name).read_text()) == shown


def test_a_class_has_a_suite_and_a_file_for_each_student(course):
    course.submit("a.md", course.answers("ann"))
    course.submit("b.md", course.answers("bob", p1a="-1"))
    course.submit("notes.txt", "hello")
    assert grade(course, course.inbox).exit_code == 0
    assert isinstance(cases(course)["cy", "submission"][0], Skipped)
    assert "notes.txt" in cases(course)["not marked", "file 1"][0].message
    assert document(course, "gradescope/ann.json")["score"] == 4
    assert document(course, "classroom50/ann.json")["score"] == 400
    assert "NOT MARKED" in document(course, "gradescope/cy.json")["output"]
    assert "gradescope/" in document(course, "results.json")["output"]

    grade(course, course.inbox / "b.md")
    assert document(course, "results.json")["score"] == pytest.approx(course.scores()["bob"], abs=1e-4)


@pytest.mark.parametrize(
    ("case", "status", "reason"),
    [("stranger", 0, "has no sheet"), ("absent", 2, "no such file"), ("fault", 1, "fault on our side")],
)
def test_what_cannot_be_marked_says_so_in_every_format(course, monkeypatch, case, status, reason):
    file = course.submit("answers.md", course.answers("ann"))
    grade(course, file)
    if case == "stranger":
        file.write_text(course.answers("ann").replace("Student: ann", "Student: zed"))
    elif case == "absent":
        file.unlink()
    else:
        file.write_text(course.answers("bob"))
        monkeypatch.setattr("grader.marking.class_marking.assess", None)
    ended = grade(course, file)
    assert ended.exit_code == status and re.match(f"::error .*{reason}", ended.stdout)
    ((error,),) = cases(course).values()
    assert isinstance(error, Error) and reason in error.message
    output = document(course, "results.json")["output"]
    assert reason in output and "is not a mark" in output
    result = document(course, "result.json")
    assert result["max-score"] == 0 and reason in result["tests"][0]["output"]
    assert reason in (course.results / "summary.md").read_text()
    assert re.match(f"::error .*{reason}", (course.results / "annotations.txt").read_text())


def test_no_report_is_written_among_the_handouts(course):
    out = course.release / "students" / "ann"
    assert run("grade", course.release, course.inbox, "--out", out, "--format", "junit").exit_code == 2
    assert not (out / "junit.xml").exists()
    with pytest.raises(api.InputError, match="Did you mean 'junit'"):
        course.grade(formats=["xunit"])


def test_fail_under(course):
    def status(percent):
        return grade(course, course.inbox, "--fail-under", percent).exit_code

    assert status(0) == 1  # nothing was marked
    course.submit("a.md", course.answers("ann"))
    assert status(100) == 0  # the others are missing
    blank = {f"p{slot.label}": "" for slot in course.sheet("bob").questions[1].slots}
    course.submit("b.md", course.answers("bob", **blank))
    assert [status(percent) for percent in (75, 75.01, 101, "nan")] == [0, 1, 2, 2]


def test_commands_in_answers_and_file_names_are_never_printed(course):
    file = course.submit("a.md", course.answers("ann", p1a="::stop-commands::x\n##[error]y\x1b[2J"))
    course.submit("##[error]z.md", "no header")
    lines = (grade(course, course.inbox).output + run("check", file).output).splitlines()
    ours = (course.results / "annotations.txt").read_text().splitlines()
    assert [line for line in lines if runner_obeys(line)] == ours
    assert [line.split()[0] for line in ours[:3]] == ["::warning", "::notice", "::error"]


@given(awkward)
def test_text_stays_text(text):
    assert not any(map(runner_obeys, re.split(r"[\r\n]", inert(text))))
    result = result_saying(text)
    outcome = Outcome(text, [result], [text])
    assert len(ElementTree.fromstringlist(junit_xml(outcome)).findall(".//testcase")) == 2
    page = BeautifulSoup(MarkdownIt().render(github.step_summary(outcome).decode()), "html.parser")
    assert {tag.name for tag in page.find_all()} == {
        "h2",
        "table",
        "tr",
        "th",
        "td",
        "pre",
        "details",
        "summary",
    }
    for line in github.annotations(outcome):
        assert re.fullmatch(r"::(error|warning|notice) title=[^:,\r\n]*::[^\r\n]*", line)
    results = gradescope.results_json(result)
    assert json.dumps(results, ensure_ascii=False).encode() and results["output_format"] == "text"


def test_a_huge_summary_is_cut_to_fit():
    summary = github.step_summary(Outcome("Set", [result_saying("é" * 900)] * 2000))
    assert 900_000 < len(summary) < 2**20 and summary.endswith(b"in the results folder.\n")


@given(
    st.lists(st.tuples(st.sampled_from([1 / 3, 1 / 7, 0.25, 2.0]), st.floats(0, 1)), min_size=1),
    st.booleans(),
)
def test_classroom50_scores_are_whole_and_within_their_maximum(shares, late):
    parts = [PartResult("1a", "partial", most * share, most) for most, share in shares]
    earned, most = sum(part.score for part in parts), sum(part.max for part in parts)
    penalty = late * earned / 2
    result = Result("ann", "graded", earned - penalty, most, [parts], late_penalty=penalty)
    written = classroom50.result_json(result, {})
    for scored in (written, *written["tests"]):
        assert type(scored["score"]) is type(scored["max-score"]) is int
        assert 0 <= scored["score"] <= scored["max-score"]
    assert abs(written["max-score"] - 100 * most) <= 0.51
    assert abs(written["score"] - 100 * result.score) <= 0.51


def test_classroom50_takes_its_identity_from_the_runner():
    thirds = [PartResult(f"1{letter}", "right", 1 / 3, 1 / 3) for letter in "abc"]
    runner = {"CLASSROOM": "dl", "ASSIGNMENT": "hw1", "MODE": "group", "USERNAME": "login"}
    runner |= {"SUBMISSION_TAG": "submit/1", "COMMIT_URL": "commit", "RELEASE_URL": "release"}
    written = classroom50.result_json(Result("ann", "graded", 1.0, 1.0, [thirds]), runner)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", written.pop("datetime"))
    assert [test["score"] for test in written.pop("tests")] == [33, 34, 33]
    assert written == {
        "schema": "classroom50/result/v1",
        "classroom": "dl",
        "assignment": "hw1",
        "assignment_type": "group",
        "owner": "login",
        "submission": "submit/1",
        "commit": "commit",
        "release": "release",
        "review": "commit",
        "score": 100,
        "max-score": 100,
    }
