"""Build a shallow network for a given function."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from grader.answers.constructions.writing import typed_sum
from grader.bank import Level, Mistake, Part, Pieces, Polyline, Rng, require


@dataclass(frozen=True)
class Params:
    points: tuple[tuple[int, int], ...]
    spare_unit: bool
    """Whether one more unit than there are joints is allowed. Without it, a piece must be flat."""
    pieces: int
    interval: tuple[int, int]


class Hinge(NamedTuple):
    """The term weight * relu(facing * (x - joint))."""

    joint: int | Fraction
    weight: int | Fraction
    facing: int = 1


def draw(rng: Rng, level: Level) -> Params:
    count, flat = {"easy": (3, 0), "standard": (4, None), "hard": (5, rng.integer(1, 3))}[level]
    rises: list[int] = []
    for place in range(count):
        rises.append(
            0 if place == flat else rng.choice([s for s in range(-3, 4) if s not in (0, *rises[-1:])])
        )
    runs = rng.integers(1, 2, len(rises))
    xs = accumulate(runs, initial=rng.integer(-3, 1))
    ys = accumulate((run * rise for run, rise in zip(runs, rises, strict=True)), initial=rng.integer(-3, 3))
    low = rng.integer(1, 20)
    pieces = rng.integer(3, 4) if level == "easy" else rng.integer(5, 7)
    return Params(
        tuple(zip(xs, ys, strict=True)), level == "standard", pieces, (low, low + rng.integer(1, 2))
    )


def slopes(p: Params) -> list[Fraction]:
    return [Fraction(y1 - y0, x1 - x0) for (x0, y0), (x1, y1) in pairwise(p.points)]


def anchor(p: Params) -> int:
    """The point at which every unit is off: the first, or the left end of a flat piece."""
    return 0 if p.spare_unit else slopes(p).index(Fraction(0))


def hinges(p: Params, slopes_as_weights: bool = False) -> list[Hinge]:
    found = [Hinge(p.points[0][0], slopes(p)[0])] if p.spare_unit else []
    for place, (before, after) in enumerate(pairwise(slopes(p)), 1):
        facing = -1 if place <= anchor(p) else 1
        own_slope = after if facing == 1 else -before
        found.append(Hinge(p.points[place][0], own_slope if slopes_as_weights else after - before, facing))
    return found


def formula(units: list[Hinge], constant: int = 0) -> str:
    names = [f"relu({typed_sum([unit.facing], ['x'], -unit.facing * unit.joint)})" for unit in units]
    return f"y = {typed_sum([unit.weight for unit in units], names, constant)}"


def mirrored(units: list[Hinge]) -> list[Hinge]:
    return [unit._replace(joint=-unit.joint) for unit in units]


def parts(p: Params) -> list[Part]:
    xs, (low, high) = [x for x, _ in p.points], p.interval
    require(3 <= len(xs) <= 12 and xs == sorted(set(xs)), "give 3 to 12 points, from left to right")
    require(all(left != right for left, right in pairwise(slopes(p))), "the slope must change at each point")
    require(p.spare_unit or 0 in slopes(p), "without a spare unit, one piece must be flat")
    require(3 <= p.pieces <= 10 and low < high, "ask for 3 to 10 pieces on an interval (low, high)")
    units, height = hinges(p), p.points[anchor(p)][1]
    spaced = [Hinge(low + Fraction(step * (high - low), 10), 1) for step in range(1, p.pieces)]
    stacked = [Hinge(spaced[0].joint, 1, facing) for facing in range(1, p.pieces)]
    function_mistakes = [
        Mistake(
            "slopes-as-weights",
            formula(hinges(p, slopes_as_weights=True), height),
            "A unit stays on past the next joint, so slopes add up. Weight each by the change in slope.",
        ),
        Mistake(
            "mirrored-joints",
            formula(mirrored(units), height),
            "A unit switches where its pre-activation is zero, so check the sign of each bias.",
            when=not set(xs[1:-1]) <= {-unit.joint for unit in units},
        ),
    ]
    count_mistakes = [
        Mistake(
            "joint-outside",
            formula(mirrored(spaced)),
            "Only a joint strictly inside the interval adds a piece. Work out where each unit switches.",
            when=any(not low < -unit.joint < high for unit in spaced),
        ),
        Mistake("shared-joint", formula(stacked), "Units that switch at the same place make only one joint."),
    ]
    width = len(xs) - 2 + p.spare_unit
    return [
        Polyline(
            "function",
            key=formula(units, height),
            points=2,
            width=width,
            through=p.points,
            mistakes=function_mistakes,
        ),
        Pieces(
            "pieces",
            key=formula(spaced),
            count=p.pieces,
            interval=p.interval,
            width=p.pieces - 1,
            mistakes=count_mistakes,
        ),
    ]
