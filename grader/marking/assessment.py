"""A student's result: a pure function of their sheet, their attempts and the policy.

The command line, CI and the web server all come through `assess`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import groupby

from grader.answers import Mark
from grader.answers.code.attempt import Attempt as CodeAttempt
from grader.answers.code.part import Code
from grader.files import decode
from grader.marking.code_runs import RunCode, run_confined
from grader.marking.marks import MarkedPart, MarkedSheet, answers_on, code_attempt, mark_sheet
from grader.marking.results import PartResult, Result, part_result
from grader.release.handouts.answer_file import read_answers
from grader.release.handouts.code_file import code_slots
from grader.release.policies.policy import Override, Policy
from grader.release.sheet import Sheet, add_up
from grader.sandbox.jobs import Job


@dataclass(frozen=True)
class Attempt:
    source: str
    data: bytes
    arrived: datetime
    """When we first saw it. This orders attempts that have no record, but never makes one late."""
    modified: float = 0.0
    submitted: datetime | None = None
    """When it was handed in, by the LMS's or the server's record; for a late flag, the earliest it can be."""
    record: str | None = None
    """What that record holds: "time", "late flag" or "no late flag". None if there is no record."""
    code: str = ""
    """The text of a script or a notebook, or of several as `code_of` joins them."""

    @cached_property
    def text(self) -> str:
        return decode(self.data)

    @property
    def has_written_answers(self) -> bool:
        return any(read_answers(self.text).typed.values())

    @property
    def order(self) -> tuple[datetime, float, str]:
        return (
            self.submitted if self.submitted and self.record == "time" else self.arrived,
            self.modified,
            self.source,
        )


@dataclass(frozen=True)
class Assessment:
    result: Result
    questions: list[list[MarkedPart]]
    attempt: Attempt | None
    """The one that counts."""


def assess(
    sheet: Sheet,
    attempts: Sequence[Attempt],
    policy: Policy,
    *,
    reveal: bool = False,
    run_code: RunCode = run_confined,
) -> Assessment:
    """By default code is run confined, here and now, and is `ungraded` if it cannot be."""
    student = sheet.student.id
    if not attempts and student not in policy.overrides:
        return Assessment(Result(student, "missing", None, sheet.points), [], None)
    candidates, rule = _candidates(sheet, attempts, policy)
    options = [_assess_one(sheet, attempt, policy, reveal, run_code) for attempt in reversed(candidates)]
    options = options or [_assess_one(sheet, None, policy, reveal, run_code)]
    # An attempt that we failed to mark might be the best, so it holds the result back.
    chosen = max(
        options, key=lambda option: float("inf") if option.result.score is None else option.result.score
    )
    if chosen.attempt and len(attempts) > 1:
        others = ", ".join(other.source for other in attempts if other is not chosen.attempt)
        chosen.result.staff_notes.append(f"{chosen.attempt.source} counts, as {rule}. Not counted: {others}.")
        chosen.result.notes.append(f"Of your {len(attempts)} files, this one counts, as {rule}.")
    return chosen


def code_jobs(sheet: Sheet, attempts: Sequence[Attempt], policy: Policy) -> Iterator[Job]:
    """All that `assess` will ask to be run."""
    for attempt in _candidates(sheet, attempts, policy)[0]:
        for part, found in _code_attempts(sheet, attempt):
            if not isinstance(found, Mark):
                yield part.job(found)


def _code_attempts(sheet: Sheet, attempt: Attempt) -> Iterator[tuple[Code, CodeAttempt | Mark]]:
    if slots := list(code_slots(sheet)):
        typed = answers_on(sheet, attempt.text).typed
        for slot, part in slots:
            yield part, code_attempt(part.task.function, attempt.code, typed.get(slot.label, ""))


def with_answers(sheet: Sheet, attempts: Sequence[Attempt]) -> list[Attempt]:
    """The blank answers.md and the starter often come back beside the filled ones."""
    written = [attempt for attempt in attempts if attempt.has_written_answers]

    def code_in(attempt: Attempt) -> set[str]:
        """What would be run or refused, whatever the order of the files and the untouched starters in it."""
        found = (each for _, each in _code_attempts(sheet, attempt))
        return {
            each.message if isinstance(each, Mark) else each.reading.text
            for each in found
            if not isinstance(each, Mark) or each.verdict != "blank"
        }

    def has_code_of_its_own(attempt: Attempt) -> bool:
        code = code_in(attempt)
        return bool(code) and all(code != code_in(other) for other in written)

    return [attempt for attempt in attempts if attempt in written or has_code_of_its_own(attempt)]


def _candidates(sheet: Sheet, attempts: Sequence[Attempt], policy: Policy) -> tuple[list[Attempt], str]:
    """The attempts that may count, oldest first, and the rule that picks among them."""
    if len(attempts) < 2:
        return list(attempts), ""
    # The same work handed in twice running is one attempt, at the earlier of its recorded times.
    runs = groupby(sorted(attempts, key=lambda each: each.order), key=lambda each: (each.data, each.code))
    ordered = [min(copies, key=lambda each: each.record is None) for _, copies in runs]
    if len(ordered) == 1:
        return ordered, "the first of several copies"
    student, answered = sheet.student.id, with_answers(sheet, ordered) or ordered
    in_time = [
        attempt for attempt in answered if not policy.is_too_late(student, attempt.submitted)
    ] or answered
    allowed = in_time[: policy.attempt_limit()]
    if len(answered) == 1:
        return answered, "the only one with answers"
    limits = " in time" * (len(in_time) < len(answered))
    limits += f" within the limit of {policy.attempts}" * (len(allowed) < len(in_time))
    if policy.counts == "best":
        return allowed, f"the best{limits}"
    winner, *beaten = allowed if policy.counts == "first" else allowed[::-1]
    basis = ""
    if beaten:
        bases = (" handed in" if winner.record == "time" else " to arrive", " to be saved", " by name")
        basis = next(
            (name for name, a, b in zip(bases, winner.order, beaten[0].order, strict=True) if a != b), ""
        )
    return [winner], f"the {policy.counts}{basis}{limits}"


def _assess_one(
    sheet: Sheet, attempt: Attempt | None, policy: Policy, reveal: bool, run_code: RunCode
) -> Assessment:
    student = sheet.student.id
    if attempt:
        marked = mark_sheet(sheet, attempt.text, attempt.code, reveal=reveal, run_code=run_code)
    else:
        marked = MarkedSheet.blank(sheet)
    overrides = {override.target: override for override in policy.overrides.get(student, ())}
    questions = [
        [_adjusted(part, issued.question.number, issued.question.award, parts, overrides) for part in parts]
        for issued, parts in zip(sheet.questions, marked.questions, strict=True)
    ]
    parts: list[list[PartResult]] = [
        [part_result(part, reveal) for part in question] for question in questions
    ]
    earned = add_up(part.score for question in parts for part in question)
    penalty, late_notes = _lateness(student, attempt, policy, earned, sheet.points)
    score: float | None = add_up([earned, -penalty])
    notes = marked.notes + late_notes
    if any(part.verdict == "ungraded" for question in parts for part in question):
        score = None
    if total := overrides.get("total"):
        score = total.score
        notes.append(f"The total was set by hand: {total.reason}")
    by_hand = [f"{o.target} is set to {o.score:g} by hand: {o.reason}" for o in overrides.values()]
    result = Result(
        student,
        "ungraded" if score is None else "graded",
        score,
        sheet.points,
        parts,
        late_penalty=penalty,
        overridden=total is not None,
        untimed=bool(attempt and policy.due and attempt.record is None),
        confinement=", ".join(sorted({p.confinement for each in questions for p in each if p.confinement})),
        notes=notes,
        staff_notes=marked.notes + late_notes + by_hand + marked.faults,
        source=attempt.source if attempt else "",
    )
    return Assessment(result, questions, attempt)


def _adjusted(
    part: MarkedPart, number: int, award: str, siblings: Sequence[MarkedPart], overrides: dict[str, Override]
) -> MarkedPart:
    if award == "dropped":
        return replace(
            part, awarded=part.mark.credit, note="This question was dropped, and counts for nobody."
        )
    if award == "everyone":
        return replace(part, awarded=1.0, note="Everyone gets full marks for this question.")
    if override := overrides.get(part.slot.label):
        out_of = part.slot.points
    elif override := overrides.get(str(number)):
        out_of = add_up(sibling.slot.points for sibling in siblings)
    else:
        return part
    return replace(part, awarded=min(1.0, override.score / out_of), note=f"Set by hand: {override.reason}")


def _lateness(
    student: str, attempt: Attempt | None, policy: Policy, earned: float, most: float
) -> tuple[float, list[str]]:
    """The points lost, and why."""
    deadline = policy.deadline(student)
    if attempt is None or attempt.submitted is None or deadline is None:
        return 0.0, []
    days, due = policy.days_late(student, attempt.submitted), policy.local(deadline)
    if attempt.record == "time":
        when = f"Handed in at {policy.local(attempt.submitted)}, after the deadline of {due}"
    elif days:
        when = f"The LMS flags this as late for the deadline of {due}, and gives no time"
    else:
        return 0.0, [
            f"The LMS flagged this as late and gives no time. The deadline is now {due}: no penalty."
        ]
    if policy.is_too_late(student, attempt.submitted):
        return earned, [f"{when}. That is too late to count."]
    if not days:
        return 0.0, []
    penalty = round(min(earned, most * days * policy.late_penalty / 100), 9)
    return penalty, [
        f"{when}. For {days} day{'s' * (days > 1)} late, the penalty in points is {round(penalty, 2):g}."
    ]
