"""Regions and pieces of a network with one input."""

from dataclasses import dataclass
from fractions import Fraction

from grader.bank import Integer, Level, Mistake, Part, Rng, require
from grader.bank.piecewise import Unit, corners

ONLY_A_BOUND = "One joint for each unit is only the most there can be. Find where each unit really switches."
DOMAIN_IGNORED = "Only a joint strictly inside the domain divides it."
CANCELLATION_MISSED = "Units that switch together can change the slope by amounts that cancel."


@dataclass(frozen=True)
class Params:
    units: tuple[Unit, ...]
    domain: tuple[int, int] | tuple[()]  # empty for the whole line


def draw(rng: Rng, level: Level) -> Params:
    width, step = {"easy": (5, 1), "standard": (7, 1), "hard": (8, 2)}[level]
    low = rng.integer(-4, -1)
    high = low + rng.integer(5, 7)

    def unit(joint: Fraction | int) -> Unit:
        return Unit.at(joint, rng.integer(-2, 2, nonzero=True), rng.integer(-3, 3, nonzero=True))

    def twin(first: Unit) -> Unit:
        """It shares the joint, and often undoes the bend. Only a hard one may face the other way."""
        other = unit(first.joint)
        if level != "hard" and other.slope * first.slope < 0:
            other = Unit(-other.intercept, -other.slope, other.weight)
        weight = Fraction(-first.jump, max(other.slope, -other.slope))
        cancels = level != "easy" and weight.denominator == 1 and rng.chance(0.7)
        return other._replace(weight=int(weight)) if cancels else other

    twins, flat = rng.integer(0, width // 2 - (level == "easy")), level == "hard" and rng.chance(0.7)
    places = rng.sample(range(step * (low - 2), step * (high + 2) + 1), width - twins - flat)
    units = [unit(Fraction(place, step)) for place in places]
    units += [twin(first) for first in units[:twins]]
    units += [Unit(rng.integer(-4, 4, nonzero=True), 0, rng.integer(-3, 3, nonzero=True))] * flat
    p = Params(rng.shuffled(units), (low, high) if rng.chance(0.75) else ())
    require(len(joints(p)) > 1)
    return p


def joints(p: Params) -> dict[Fraction | int, list[Unit]]:
    """The units that switch at each point strictly inside the domain, from left to right."""
    found: dict[Fraction | int, list[Unit]] = {}
    for joint, unit in sorted((unit.joint, unit) for unit in p.units if unit.slope):
        if not p.domain or p.domain[0] < joint < p.domain[1]:
            found.setdefault(joint, []).append(unit)
    return found


def graph(p: Params) -> object:
    inside = [*joints(p)] or [0]
    return corners(p.units, 0, *(p.domain or (inside[0] - 1, inside[-1] + 1)))


def parts(p: Params) -> list[Part]:
    require(p.units, "there must be at least one unit")
    require(not p.domain or p.domain[0] < p.domain[1], "the domain is [low, high], or [] for the whole line")
    inside, bound = joints(p), len(p.units) + 1
    regions = len(inside) + 1
    pieces = 1 + sum(sum(unit.jump for unit in units) != 0 for units in inside.values())
    everywhere = len({unit.joint for unit in p.units if unit.slope}) + 1
    fencepost = "Count the stretches that the cuts leave, and not the cuts themselves."
    region_mistakes = [
        Mistake("bound-as-count", bound, ONLY_A_BOUND, when=regions < bound),
        Mistake("domain-ignored", everywhere, DOMAIN_IGNORED, when=regions < everywhere < bound),
        Mistake("counts-joints", regions - 1, fencepost),
    ]
    piece_mistakes = [
        Mistake("cancellation-missed", regions, CANCELLATION_MISSED, when=pieces < regions),
        Mistake("counts-joints", pieces - 1, fencepost),
    ]
    return [
        Integer("regions", key=regions, mistakes=region_mistakes),
        Integer("pieces", key=pieces, mistakes=piece_mistakes),
    ]
