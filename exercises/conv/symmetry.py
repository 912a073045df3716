"""Invariance and equivariance."""

from dataclasses import dataclass, replace
from typing import Literal

from grader.bank import Choice, Level, Mistake, Part, Rng, require
from grader.bank.claims import offer, true_claim

NAMES = ("first", "second", "third")
VERDICTS = INVARIANT, EQUIVARIANT, NEITHER = "Invariant", "Equivariant", "Neither"
TASKS = {
    "say which breed of dog a photograph shows": INVARIANT,
    "say whether a scan contains a tumour": INVARIANT,
    "count the cells on a microscope slide": INVARIANT,
    "label each pixel of a street scene as road or not road": EQUIVARIANT,
    "draw a mask over the tumour in a scan": EQUIVARIANT,
    "remove the noise from a photograph": EQUIVARIANT,
}
REASONS = {
    "An image has so many pixels that a fully connected layer would need a vast number of weights.": True,
    "Nearby pixels are closely related, so a small window already holds a useful pattern.": True,
    "A pattern means much the same wherever it appears, so one kernel can serve every position.": True,
    "A convolutional layer can compute functions that no fully connected layer of its shape can.": False,
    "The pixels of an image are nearly independent, so each window can be treated on its own.": False,
    "A convolutional layer gives the same output whichever way the image has been rotated.": False,
    "Shuffling the pixels in one fixed order would make no difference to a convolutional network.": False,
    "Each position in an image needs its own weights, and a convolution learns them separately.": False,
}


@dataclass(frozen=True)
class Map:
    """A convolution, then its `head`. It is tested under a circular shift, or a flip if `shift` is 0."""

    kernel: tuple[int, int, int]
    padding: Literal["circular", "zeros"] = "circular"
    head: Literal["none", "relu", "max", "first"] = "none"
    shift: int = 0
    stride: int = 1


@dataclass(frozen=True)
class Params:
    length: int
    maps: tuple[Map, ...]
    task: str
    reasons: tuple[str, ...]


def draw(rng: Rng, level: Level) -> Params:
    def drawn(verdict: str, test: str) -> Map:
        """A map whose verdict turns on one `test`. A strided map is never equivariant."""
        holds, (a, b, c) = verdict != NEITHER, rng.sample([-3, -2, -1, 1, 2, 3], 3)
        pooled = verdict == INVARIANT or (not holds and rng.chance())
        f = Map((a, b, c), head="max" if pooled else rng.choice(["none", "relu"]), shift=rng.integer(1, 3))
        if test == "stride":
            return replace(f, head="max", stride=2, shift=2 * rng.integer(1, 2) - (not holds))
        if test == "flip":
            return replace(
                f, kernel=(a, b, a if holds else c), padding=rng.choice(["circular", "zeros"]), shift=0
            )
        if holds:
            return f
        return replace(f, head="first") if test == "head" else replace(f, padding="zeros")

    tests = {
        "easy": ["head"] * 3,
        "standard": ["head", "border", "flip"],
        "hard": ["stride", "border", "flip"],
    }
    maps = tuple(drawn(rng.choice(VERDICTS), test) for test in rng.shuffled(tests[level]))
    require(len(set(map(verdict, maps))) > 1)
    return Params(rng.choice([8, 10, 12, 16]), maps, rng.choice(list(TASKS)), offer(rng, REASONS))


def obstacle(f: Map) -> tuple[str, str] | None:
    """What breaks the symmetry, if anything does: the name of the mistake that overlooks it, and why."""
    if f.head == "first":
        return "any-number-invariant", "The first output reads fixed positions, whose values change."
    if f.shift and f.padding == "zeros":
        return (
            "border-ignored",
            "At the ends, zero padding hides neighbours that a circular shift brings together.",
        )
    if f.shift % f.stride:
        return "stride-ignored", "A strided convolution follows only shifts by a multiple of its stride."
    if not f.shift and f.kernel != f.kernel[::-1]:
        return "any-transform", "Flipping the signal swaps the roles of the kernel's ends, and these differ."
    return None


def verdict(f: Map) -> str:
    return NEITHER if obstacle(f) else INVARIANT if f.head == "max" else EQUIVARIANT


def parts(p: Params) -> list[Part]:
    require(
        len(p.maps) <= len(NAMES) and p.task in TASKS, "there are over three maps, or the task is unknown"
    )
    require(p.length >= 8 and p.length % 2 == 0, "the length must be even, and at least 8")
    swap, hint = (
        {INVARIANT: EQUIVARIANT, EQUIVARIANT: INVARIANT},
        "Ask whether the output stays put or moves too.",
    )
    found: list[Part] = []
    for name, f in zip(NAMES, p.maps, strict=False):
        require(all(f.kernel) and 0 <= f.shift < p.length, "a weight is 0, or a shift is out of range")
        require(
            f.stride == 1 or (f.stride == 2 and f.shift and f.head == "max"), "stride 2 needs a shift and max"
        )
        # A hint about the obstacle itself would give the answer away before the solutions are out.
        if blocked := obstacle(f):
            hoped = INVARIANT if f.head in ("max", "first") else EQUIVARIANT
            mistake = Mistake(blocked[0], hoped, "Try a signal with a single spike, at several places.")
        else:
            mistake = Mistake("swapped", swap[verdict(f)], hint)
        found.append(Choice(name, key=verdict(f), options=VERDICTS, mistakes=[mistake]))
    swapped = Mistake("swapped", swap[TASKS[p.task]], hint)
    return [
        *found,
        Choice("task", key=TASKS[p.task], options=VERDICTS, mistakes=[swapped], measured=False),
        Choice("why", key=true_claim(p.reasons, REASONS), options=p.reasons, measured=False),
    ]
