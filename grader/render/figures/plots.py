"""Piecewise-linear curves of one input."""

from collections.abc import Mapping, Sequence
from itertools import chain
from math import ceil, floor, log10

from grader.render.figures.canvas import ACCENT, INK, Axes, Element, Point, dots, label, strokes
from grader.render.notation import Real, decimal

_STYLES = ((ACCENT, "none"), (INK, "7 4"), (ACCENT, "2 3"))
_MOST_JOINTS = 40


def plot(
    curves: Mapping[str, Sequence[Point]],
    alt: str = "",
    *,
    names: tuple[str, str] = ("x", "y"),
    smooth: Sequence[str] = (),
) -> str:
    """Up to three named curves, each given by its points from left to right, with a dot at each inner point.

    The alt text is `alt` followed by the points. Curves named in `smooth` are samples of a smooth function:
    they get no dots, and `alt` must describe them. A lone curve has no legend.
    """
    if not 0 < len(curves) <= len(_STYLES) or any(len(points) < 2 for points in curves.values()):
        raise ValueError(f"a plot has from 1 to {len(_STYLES)} curves, each of at least two points")
    floats = {name: [(float(x), float(y)) for x, y in points] for name, points in curves.items()}
    xs, ys = zip(*chain(*floats.values()), strict=True)
    axes = Axes(_window(xs), _window(ys), names, height=200)
    elements: list[Element] = []
    for place, (name, points) in enumerate(floats.items()):
        colour, dashes = _STYLES[place]
        pixels = [axes.pixel(*point) for point in points]
        chains = [pixels]
        if len(curves) > 1:
            x, y = axes.margin + place * axes.width / len(curves), 8
            chains.append([(x, y), (x + 28, y)])
            elements.append(label(name, x + 34, y, "start"))
        elements.append(strokes(chains, stroke=colour, stroke_width=2, stroke_dasharray=dashes))
        if name not in smooth and 0 < len(points) - 2 <= _MOST_JOINTS:
            elements.append(dots(pixels[1:-1], colour=colour))
    described = [_described(name, points) for name, points in curves.items() if name not in smooth]
    return axes.finish(elements, " ".join([alt, *described]).strip())


def _window(values: Sequence[float]) -> tuple[float, float]:
    """Round ends that hold all the values, so that many plots share one backdrop."""
    low, high = min(values), max(values)
    size = max(1, abs(low), abs(high))
    if high - low < 1e-6 * size:
        low, high = low - size, high + size
    step = 10.0 ** floor(log10((high - low) / 1.5))
    return floor(low / step + 1e-9) * step, ceil(high / step - 1e-9) * step


def _described(name: str, points: Sequence[Point]) -> str:
    if len(points) - 2 > _MOST_JOINTS:
        return f"The graph of {name} has {len(points) - 1} straight segments."
    listed = ", ".join(f"({_spoken(x)}, {_spoken(y)})" for x, y in points)
    return f"The graph of {name} joins these points with straight lines: {listed}."


def _spoken(value: Real) -> str:
    """A short fraction stays exact."""
    return str(value) if not isinstance(value, float) and value.denominator < 100 else str(decimal(value))
