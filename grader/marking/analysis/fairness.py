"""Whether some variants of a question were harder than others.

Few students share a whole variant, so the class is split by each thing that varied: a padding mode, a stride.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt
from typing import Any

from grader.marking.analysis.report import ClassReport, QuestionSummary
from grader.release.store import Release

FEWEST_IN_GROUP = 15
_FALSE_ALARM = 0.01  # for a whole report
_SMALLEST_GAP = 0.1  # of a question's points

_Groups = dict[tuple[str, object], list[int]]
"""The places of the students who share a value of a parameter."""


@dataclass(frozen=True)
class HarderGroup:
    question: int
    feature: str
    students: int
    share: float
    others_share: float


def harder_groups(release: Release, report: ClassReport) -> list[HarderGroup]:
    """Groups that did worse than the rest by more than chance and their other marks explain."""
    if len(report.students) < 2 * FEWEST_IN_GROUP:
        return []
    tests = [test for summary in report.questions for test in _tests(release, report, summary)]
    threshold = statistics.NormalDist().inv_cdf(_FALSE_ALARM / max(1, len(tests)))
    worst_first = sorted((test for test in tests if test[0] < threshold), key=lambda test: test[0])
    return [group for _, group in worst_first if group.others_share - group.share >= _SMALLEST_GAP]


def _tests(
    release: Release, report: ClassReport, summary: QuestionSummary
) -> Iterator[tuple[float, HarderGroup]]:
    shares, rest = summary.shares, report.rest_scores(summary)
    slope = statistics.linear_regression(rest, shares).slope if len(set(rest)) > 1 else 0.0
    residuals = [share - slope * other for share, other in zip(shares, rest, strict=True)]
    size, mean, total = len(shares), statistics.fmean(residuals), sum(shares)
    spread = sqrt(statistics.fmean((residual - mean) ** 2 for residual in residuals))
    if spread < 1e-9:
        return
    places = {student: at for at, student in enumerate(report.students)}
    groups: _Groups = defaultdict(list)
    for student, params in release.params(summary.question):
        if student in places:
            _join_groups(groups, places[student], "", params)
    for (name, value), members in groups.items():
        if FEWEST_IN_GROUP <= (count := len(members)) <= size - FEWEST_IN_GROUP:
            gap = sum(residuals[at] for at in members) / count - mean
            earned = sum(shares[at] for at in members)
            group = HarderGroup(
                summary.question.number,
                f"{name} = {value}",
                count,
                earned / count,
                (total - earned) / (size - count),
            )
            yield gap / (spread * sqrt((size - count) / (count * (size - 1)))), group


def _join_groups(groups: _Groups, place: int, name: str, value: Any) -> None:
    if isinstance(value, dict):
        for key, inner in value.items():
            _join_groups(groups, place, f"{name}.{key}" if name else key, inner)
    elif isinstance(value, list):
        groups[f"length of {name}", len(value)].append(place)
        for at, inner in enumerate(value):
            _join_groups(groups, place, f"{name}[{at}]", inner)
    else:
        groups[name, value].append(place)
