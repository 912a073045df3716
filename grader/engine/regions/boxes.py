"""The domain: a box, whose sides may be infinitely far.

A far side stands at a distance M that is larger than any number it meets. Every coordinate of a vertex is
then `near + M * far`, and a sign is that of the far part unless that is zero.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from grader.engine.errors import EngineError
from grader.engine.regions.reading import exact_number
from grader.engine.scaling import Array

Box = Sequence[Sequence[Any]] | None


@dataclass(frozen=True)
class Walls:
    """The sides of a box: wall 2i is the low side of input i, and wall 2i + 1 the high side."""

    planes: Array  # [wall, input + 1] Python integers, positive inside; the constant comes last
    far: Array  # [wall] whether the constant stands for M

    def __len__(self) -> int:
        return len(self.planes)

    @property
    def bounded(self) -> bool:
        return not self.far.any()


def read_box(box: Box) -> list[tuple[Fraction | float, ...]] | None:
    """Check a box, and give its sides as exact numbers or infinities."""
    if box is None:
        return None
    try:
        sides = [(exact_number(low), exact_number(high)) for low, high in box]
    except (TypeError, ValueError) as error:
        cause = f" {error}" if isinstance(error, EngineError) else ""
        raise EngineError(f"A box is one (low, high) pair of numbers for each input.{cause}") from None
    for index, (low, high) in enumerate(sides):
        if low != low or high != high:
            raise EngineError(f"The box has NaN as a bound of input {index}.")
        if low >= high:
            raise EngineError(f"The box is empty: input {index} runs from {low} to {high}.")
    return [tuple(end if abs(end) == math.inf else Fraction(end) for end in side) for side in sides]


def build_walls(sides: list[tuple[Fraction | float, ...]] | None, inputs: int) -> Walls:
    """The walls of a box that has been read, or of the whole space."""
    planes = np.zeros((2 * inputs, inputs + 1), dtype=object)
    far = np.zeros(2 * inputs, dtype=bool)
    for wall in range(2 * inputs):
        axis, is_high = divmod(wall, 2)
        inward = -1 if is_high else 1
        end = sides[axis][is_high] if sides else math.inf
        if isinstance(end, Fraction):
            planes[wall, axis], planes[wall, -1] = inward * end.denominator, -inward * end.numerator
        else:
            planes[wall, axis], planes[wall, -1], far[wall] = inward, 1, True
    return Walls(planes, far)
