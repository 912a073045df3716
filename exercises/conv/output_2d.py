"""A two-dimensional convolution by hand."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from grader.bank import Array, Level, Mistake, Number, Part, Rng, merged, require
from grader.bank.windows import BIAS_ONCE, Grid, Window, is_grid, pad, weighted_sum


@dataclass(frozen=True)
class Params:
    """`x` and `w` hold a grid for each input channel. `padding` is for the `entry`, which counts from 1."""

    x: tuple[Grid, ...]
    w: tuple[Grid, ...]
    bias: int
    stride: int
    dilation: int
    padding: int
    entry: tuple[int, int]


def draw(rng: Rng, level: Level) -> Params:
    channels, kernel, dilation = {"easy": (1, 3, 1), "standard": (2, 2, 1), "hard": (3, 2, 2)}[level]
    stride = 1 if level == "easy" else rng.integer(1, 2)
    side = Window(kernel, stride, dilation).extent + stride
    x = tuple(rng.matrix(0 if level == "easy" else -2, 4, side, side) for _ in range(channels))
    w = tuple(rng.matrix(-2, 2, kernel, kernel, nonzero=kernel == 2) for _ in range(channels))
    edge = rng.choice([1, 4 if stride == 1 else 3])  # the first or last row of the padded layer's output
    entry = rng.choice([(edge, 2), (2, edge)])
    return Params(x, w, rng.integer(-5, 5, nonzero=True), stride, dilation, 1, entry)


def read(p: Params, margin: int) -> list[list[tuple[list[int], ...]]]:
    """For each output row and column, the values under the kernel in each channel."""
    window, border = Window(len(p.w[0]), p.stride, p.dilation), [[0] * len(p.x[0][0])] * margin
    window.check()
    channels = [window.patches([pad(row, margin) for row in (*border, *grid, *border)]) for grid in p.x]
    return [list(zip(*rows, strict=True)) for rows in zip(*channels, strict=True)]


def taps(p: Params) -> list[list[int]]:
    return [[weight for row in kernel for weight in row] for kernel in p.w]


def products(weights: list[int], values: list[int]) -> list[int]:
    return [weight * value for weight, value in zip(weights, values, strict=True)]


def parts(p: Params) -> list[Part]:
    require(len(p.x) == len(p.w) > 0, "x and w need one grid for each input channel")
    require(all(map(is_grid, p.x)) and len({(len(g), len(g[0])) for g in p.x}) == 1, "x is ragged")
    require(all(is_grid(g) and len(g) == len(g[0]) == len(p.w[0]) for g in p.w), "w must be square grids")
    inside, whole, (row, column) = read(p, 0), read(p, max(p.padding, 0)), p.entry
    require(inside and inside[0] and p.padding > 0, "the kernel must fit x, and the padding be positive")
    require(0 < row <= len(whole) and 0 < column <= len(whole[0]), "the entry is outside the output")
    count, weights = len(p.x), taps(p)

    def outputs(values: tuple[list[int], ...]) -> list[int | Fraction]:
        """One output, and what each mistake makes of it."""
        z = sum(map(weighted_sum, weights, values))
        flipped = sum(weighted_sum(w[::-1], v) for w, v in zip(weights, values, strict=True))
        return [z + p.bias, flipped + p.bias, Fraction(z + count * p.bias, count), z + count * p.bias, z]

    def mistakes(flipped: Any, averaged: Any, repeated: Any, unbiased: Any) -> list[Mistake]:
        return merged([
            Mistake("flipped-kernel", flipped, "The kernel slides as it is drawn, without being turned."),
            Mistake("channels-averaged", averaged, "The channels' sums are added, not averaged.", count > 1),
            Mistake("bias-per-channel", repeated, BIAS_ONCE, count > 1),
            Mistake("no-bias", unbiased, "Each output includes the bias.", p.bias != 0),
        ])  # fmt: skip

    rows = [list(zip(*map(outputs, line), strict=True)) for line in inside]
    grid, *wrong_grids = zip(*rows, strict=True)
    entry, *wrong_entries = outputs(whole[row - 1][column - 1])
    return [
        Array("map", key=grid, points=2, mistakes=mistakes(*wrong_grids)),
        Number("entry", key=entry, mistakes=mistakes(*wrong_entries)),
    ]
