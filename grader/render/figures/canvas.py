"""What all figures share: one look that survives greyscale printing, and a pair of axes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from html import escape
from itertools import starmap
from math import ceil, floor, log10

from grader.render.notation import Real, decimal

INK, MUTED, FAINT, SHADE, ACCENT = "#1c2330", "#667085", "#e2e6ec", "#dbe7f8", "#1d55b0"
FONT = "Libertinus Serif, Georgia, serif"

Point = tuple[Real, Real]
Element = str
"""SVG on one line. Each student has figures of their own, and a tree of objects is too slow for that."""


def element(tag: str, content: Element | None = None, /, **attributes: object) -> Element:
    """Attribute values are escaped, and an underscore in a name stands for a hyphen."""
    opening = tag + "".join(starmap(_attribute, attributes.items()))
    return f"<{opening} />" if content is None else f"<{opening}>{content}</{tag}>"


@lru_cache(maxsize=1024, typed=True)
def _attribute(name: str, value: object) -> str:
    return f' {name.replace("_", "-")}="{escape(str(value))}"'


def finish(width: float, height: float, elements: Iterable[Element], alt: str) -> str:
    """The Markdown block of a figure. `alt` describes it to someone who cannot see it."""
    width, height = round(width), round(height)
    svg = element(
        "svg",
        " ".join(["", *elements, ""]),
        xmlns="http://www.w3.org/2000/svg",
        **{"xmlns:xlink": "http://www.w3.org/1999/xlink"},
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=re.sub(r"\s*\n\s*", " ", alt) if "\n" in alt else alt,
        font_family=FONT,
        font_size=15,
    )
    return f"\n\n```svg\n{svg}\n```\n\n"


@lru_cache(maxsize=4096, typed=True)
def label(
    text: str,
    x: float,
    y: float,
    anchor: str = "middle",
    *,
    font_size: int = 15,
    fill: str = INK,
    **style: object,
) -> Element:
    """Text centred on `y`. A trailing `_1` or `_{12}` is a subscript, and `-3` gets a real minus sign."""
    content, _, subscript = escape(re.sub(r"-(?=\d)", "−", text), quote=False).partition("_")
    x, y = round(x, 1) + 0, round(y + 5, 1) + 0  # never -0.0, which the caches take for 0.0
    if "\n" in content:
        rows = enumerate(content.splitlines())
        content = "".join(element("tspan", row, x=x, dy=f"{min(number, 1)}em") for number, row in rows)
    if subscript:
        content += element("tspan", subscript.strip("{}").replace("\n", " "), dy=4, font_size=11)
    return element("text", content, x=x, y=y, font_size=font_size, text_anchor=anchor, fill=fill, **style)


def strokes(
    chains: Iterable[Iterable[tuple[float, float]]],
    *,
    fill: str = "none",
    stroke: str = INK,
    stroke_width: float = 1.5,
    **style: object,
) -> Element:
    """Any number of polylines, in pixels, as one element."""
    path = "".join(["M" + "L".join(map(_coordinates, chain)) for chain in chains])
    return element("path", d=path, fill=fill, stroke=stroke, stroke_width=stroke_width, **style)


@lru_cache(maxsize=4096)
def _coordinates(point: tuple[float, float]) -> str:
    return f"{point[0]:.1f} {point[1]:.1f}"


def dots(points: Iterable[tuple[float, float]], size: float = 7, colour: str = INK) -> Element:
    return strokes(
        ([point, point] for point in points), stroke=colour, stroke_width=size, stroke_linecap="round"
    )


@dataclass(frozen=True)
class Axes:
    """A window on the plane, drawn `width` by `height` pixels inside a margin for the labels."""

    x: tuple[Real, Real]
    y: tuple[Real, Real]
    names: tuple[str, str] = ("x", "y")
    width: int = 300
    height: int = 300
    margin: int = 44

    def pixel(self, x: Real, y: Real) -> tuple[float, float]:
        across = (float(x) - self.x[0]) / (self.x[1] - self.x[0])
        up = (float(y) - self.y[0]) / (self.y[1] - self.y[0])
        return self.margin + across * self.width, self.margin / 2 + (1 - up) * self.height

    def finish(self, elements: Iterable[Element], alt: str) -> str:
        size = self.width + 1.6 * self.margin, self.height + 1.5 * self.margin
        return finish(*size, [_backdrop(self), *elements], alt)


@lru_cache(maxsize=512)
def _backdrop(axes: Axes) -> Element:
    """The grid and its labels, as text that is written once for all figures with these axes."""
    (left, bottom), (right, top) = axes.pixel(axes.x[0], axes.y[0]), axes.pixel(axes.x[1], axes.y[1])
    columns = {tick: axes.pixel(tick, 0)[0] for tick in _ticks(*axes.x, axes.width)}
    rows = {tick: axes.pixel(0, tick)[1] for tick in _ticks(*axes.y, axes.height)}
    vertical = {tick: [(x, top), (x, bottom)] for tick, x in columns.items()}
    horizontal = {tick: [(left, y), (right, y)] for tick, y in rows.items()}
    small = partial(label, font_size=12, fill=MUTED)
    return " ".join(
        [
            strokes([*vertical.values(), *horizontal.values()], stroke=FAINT, stroke_width=1),
            strokes(
                [grid[0] for grid in (vertical, horizontal) if 0 in grid], stroke=MUTED, stroke_width=0.8
            ),
            *(small(decimal(tick), x, bottom + 10) for tick, x in columns.items()),
            *(small(decimal(tick), left - 6, y - 1, "end") for tick, y in rows.items()),
            label(axes.names[0], (left + right) / 2, bottom + 29, font_style="italic"),
            label(axes.names[1], 2, (top + bottom) / 2, "start", font_style="italic"),
        ]
    )


def _ticks(low: Real, high: Real, pixels: int) -> list[float]:
    least = float(high - low) * 27 / pixels
    step = next(s for s in (m * 10.0 ** floor(log10(least)) for m in (1, 2, 5, 10)) if s >= least)
    return [n * step for n in range(ceil(low / step - 1e-9), floor(high / step + 1e-9) + 1)]
