"""Interpolate the target with each number of pieces, and look at the midpoints."""

import torch
from torch import Tensor

from exercises.deep.approximation import MOST_PIECES, Params
from grader import engine
from grader.bank import Measured


def error(coefficients: Tensor, domain: Tensor, pieces: int) -> Tensor:
    def target(x: Tensor) -> Tensor:
        return (coefficients[0] * x + coefficients[1]) * x + coefficients[2]

    knots = domain[0].lerp(
        domain[1], torch.linspace(0, 1, pieces + 1, dtype=domain.dtype, device=domain.device)
    )
    heights = target(knots)
    return ((heights[:-1] + heights[1:]) / 2 - target((knots[:-1] + knots[1:]) / 2)).abs().max()


def needed(coefficients: Tensor, domain: Tensor, tolerance: Tensor) -> Tensor:
    errors = torch.stack([error(coefficients, domain, pieces) for pieces in range(1, MOST_PIECES + 1)])
    return 1 + (errors > tolerance * (1 + 1e-8)).sum()


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    errors = engine.batched(error, variants, settings=["pieces"], device=device)
    counts = iter(engine.batched(needed, [p for p in variants if p.tolerance], device=device))
    return [
        {"error": found, "needed": p.tolerance and next(counts)}
        for p, found in zip(variants, errors, strict=True)
    ]
