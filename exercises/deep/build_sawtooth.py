"""Build a narrow network with many linear pieces."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations_with_replacement
from math import prod
from typing import Any

from grader.answers.constructions.writing import typed_sum
from grader.bank import Level, Mistake, Part, Pieces, Rng, require
from grader.bank.piecewise import typed_network, units_through

SHALLOW = "In one layer, each unit adds only one piece. Feed one fold into another, and pieces multiply."
TOO_LOW = "Each piece of a fold must sweep across all the next layer's joints. Check how high it climbs."


@dataclass(frozen=True)
class Params:
    pieces: int
    width: int
    depth: int
    interval: tuple[int, int] = (0, 1)


def draw(rng: Rng, level: Level) -> Params:
    low = rng.integer(-9, 9)
    if level == "easy":
        depth = rng.integer(2, 5)
        return Params(2**depth, 2, depth, (low, low + rng.choice([1, 2, 4])))
    width = rng.choice([3, 4, 4])
    products = sorted({prod(sizes) for sizes in _fold_sizes(width, 3) if len(sizes) == 3})
    between = [count for count in range((width + 1) ** 2, width**3) if count not in products]
    pieces = rng.choice(products[1:] if level == "standard" else between)
    return Params(pieces, width, 3, (low, low + rng.integer(1, 8)))


@cache
def _fold_sizes(width: int, depth: int) -> list[tuple[int, ...]]:
    sizes = range(2, width + 1)
    return [each for count in range(1, depth + 1) for each in combinations_with_replacement(sizes, count)]


def folds(p: Params) -> tuple[int, ...]:
    """The pieces of each layer's fold: those with the least product that is enough."""
    return min((sizes for sizes in _fold_sizes(p.width, p.depth) if prod(sizes) >= p.pieces), key=prod)


def zigzag(size: int, height: int | Fraction = 1) -> list[tuple[Fraction, int | Fraction]]:
    """The corners of a fold of [0, 1], whose pieces each run between 0 and `height`."""
    return [(Fraction(step, size), height * (step % 2)) for step in range(size + 1)]


@lru_cache(maxsize=256)
def definition(size: int, height: int | Fraction) -> str:
    return f"f{size}(x) = {typed_network(units_through(zigzag(size, height)))}"


def network(p: Params, sizes: tuple[int, ...], height: int | Fraction = 1) -> str:
    low, high = p.interval
    scale = Fraction(p.pieces, prod(folds(p)) * (high - low))
    output = typed_sum([scale], [f"({typed_sum([1], ['x'], -low)})" if low else "x"])
    for size in sizes:
        output = f"f{size}({output})"
    return "\n".join([*(definition(size, height) for size in sorted(set(sizes))), f"y = {output}"])


def parts(p: Params) -> list[Part]:
    require(p.interval[0] < p.interval[1], "the interval is (low, high)")
    require(p.width >= 2 <= p.depth <= 7 and (p.width + 1) ** p.depth <= 4096, "the budget is out of range")
    is_in_reach = p.width + 1 < p.pieces <= p.width**p.depth
    require(is_in_reach, "pieces must be above width + 1, and at most width^depth")
    sizes = folds(p)
    mistakes = [
        Mistake("stays-shallow", network(p, (p.width,)), SHALLOW),
        Mistake("half-height-fold", network(p, sizes, Fraction(1, 2)), TOO_LOW),
    ]
    wanted: dict[str, Any] = {"count": p.pieces, "interval": p.interval, "width": p.width, "depth": p.depth}
    return [Pieces("network", key=network(p, sizes), points=3, mistakes=mistakes, **wanted)]
