"""Differentiate the cost with autograd, and step with torch's SGD."""

from typing import Any

import torch
from torch import Tensor

from exercises.optim.gd_step import Params
from grader import engine
from grader.bank import Measured


def cost(squares: Tensor, products: Tensor, slopes: Tensor, point: Tensor) -> Tensor:
    left, right = torch.triu_indices(len(point), len(point), 1, device=point.device)
    return squares @ point.square() + products @ (point[left] * point[right]) + slopes @ point


def compare(
    squares: Tensor, products: Tensor, slopes: Tensor, start: Tensor, first: Tensor, gradient: Tensor
) -> Measured:
    before, after = (cost(squares, products, slopes, point) for point in (start, first))
    change = gradient @ (first - start)
    return {"gradient": gradient, "first": first, "change": change, "actual": after - before}


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    def descend(points: list[Any]) -> tuple[list[Any], list[Any]]:
        at = [{**vars(p), "point": point} for p, point in zip(variants, points, strict=True)]
        slopes = [found["point"] for found in engine.batched_gradients(cost, at, ["point"], device=device)]
        steps = list(zip(points, slopes, [p.rate for p in variants], strict=True))
        return slopes, engine.sgd_step(steps, device=device)

    gradients, firsts = descend([p.start for p in variants])
    moves = [
        {**vars(p), "gradient": g, "first": v} for p, g, v in zip(variants, gradients, firsts, strict=True)
    ]
    found = engine.batched(compare, moves, device=device)
    return [{**one, "second": second} for one, second in zip(found, descend(firsts)[1], strict=True)]
