"""How a set file and its exercises differ from what a release has issued."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from hashlib import sha256

from grader.answers import Part
from grader.bank.variant import Variant
from grader.release.plan import PlannedQuestion
from grader.release.problem_set import ProblemSet
from grader.release.sheet import Question
from grader.release.store import Release

_FLOAT = re.compile(r"(-?\d+(?:\.\d+)?e[-+]\d+|-?\d+\.\d+)")
_ROUNDING = 1e-12


def differences(release: Release, problem_set: ProblemSet, plan: Sequence[PlannedQuestion]) -> Iterator[str]:
    for name, now in (("id", problem_set.id), ("title", problem_set.title)):
        if release.facts[name] != now:
            yield f"the set's {name} was '{release.facts[name]}' and is now '{now}'"
    issued = {question.id: question for question in release.questions}
    for planned in plan:
        now_asked = planned.question
        if before := issued.pop(now_asked.id, None):
            changes = list(_setting_changes(before, now_asked)) or _exercise_changes(release, planned)
            yield from (f"question {before.number} ({before.id}): {change}" for change in changes)
        else:
            yield f"question {now_asked.number} ({now_asked.id}) is new"
    for question in issued.values():
        yield f"question {question.number} ({question.id}) is gone"


def _setting_changes(before: Question, now: Question) -> Iterator[str]:
    for name, old in vars(before).items():
        if name != "award" and old != (new := getattr(now, name)):
            yield f"{name} was {old} and is now {new}"


def _exercise_changes(release: Release, planned: PlannedQuestion) -> list[str]:
    # After a regrade, the exercise as it then was is the one to compare with.
    if accepted := release.facts["accepted"].get(planned.question.id):
        is_same = behaviour(planned, accepted["seeds"]) == accepted["behaviour"]
        return [] if is_same else ["the exercise has changed since the last regrade"]
    for seed, stored in release.sample(planned.question):
        variant = _replayed(planned, seed)
        if variant is None or variant.params != stored.params:
            return ["the exercise now draws other parameters"]
        if changed := list(variant_changes(stored, variant)):
            return [f"the exercise has changed {' and '.join(changed)}"]
    return []


def behaviour(planned: PlannedQuestion, seeds: Sequence[str]) -> str:
    """A digest of what the exercise makes of these draws."""
    variants = (_replayed(planned, seed) for seed in seeds)
    return sha256(json.dumps([variant and variant.to_data() for variant in variants]).encode()).hexdigest()


def _replayed(planned: PlannedQuestion, seed: str) -> Variant | None:
    deal = planned.dealer.replay(seed)
    return planned.dealer.exercise.variant(deal.params, deal.parts) if deal else None


def variant_changes(before: Variant, now: Variant) -> Iterator[str]:
    if [part.name for part in before.parts] != [part.name for part in now.parts]:
        yield "its parts"
        return
    for old, new in zip(before.parts, now.parts, strict=True):
        if old.key_text() != new.key_text():
            yield f"the key of '{old.name}'"
        elif not _same_but_for_rounding(_marking(old), _marking(new)):
            yield f"the marking of '{old.name}'"
    if (before.stem, before.prompts) != (now.stem, now.prompts):
        yield "its wording"
    if before.solution != now.solution:
        yield "its worked solution"


def _marking(part: Part) -> dict[str, object]:
    """A part without what only the second route reads."""
    return {name: value for name, value in part.to_data().items() if name not in ("measured", "statistical")}


def _same_but_for_rounding(old: object, new: object) -> bool:
    """The last bits of a float differ between machines, and between releases of Python and of torch."""
    before, now = (_FLOAT.split(json.dumps(data, sort_keys=True)) for data in (old, new))
    return before[::2] == now[::2] and all(
        math.isclose(float(first), float(second), rel_tol=_ROUNDING, abs_tol=_ROUNDING)
        for first, second in zip(before[1::2], now[1::2], strict=True)
    )
