"""Take the cost from torch's summed squared error, and try each condition on a case that meets it."""

from fractions import Fraction
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from exercises.optim.quadratic_cost import (
    ACCURATE,
    CANCELLING,
    CONFIDENT,
    EQUAL,
    NO_WORST,
    ROUNDS,
    SAME_MEAN,
    Params,
)
from grader import engine
from grader.bank import Measured


@cache
def guarantees() -> set[str]:
    y = torch.eye(2)
    blurred = 0.8 * y + 0.1
    candidates = [y, blurred, y.flip(0), torch.ones(2, 2)]
    conditions = {
        EQUAL: [a.equal(y) for a in candidates],
        NO_WORST: [(a - y).abs().max() == 0 for a in candidates],
        ACCURATE: [a.argmax(1).equal(y.argmax(1)) for a in candidates],
        CANCELLING: [torch.allclose(a.sum(1), y.sum(1)) for a in candidates],
        SAME_MEAN: [torch.allclose(a.mean(0), y.mean(0)) for a in candidates],
        CONFIDENT: [(a.diagonal() == 1).all() for a in candidates],
        ROUNDS: [a.round().equal(y) for a in candidates],
    }
    has_cost = torch.stack([mse_loss(a, y) for a in candidates]) > 0
    return {text for text, met in conditions.items() if not has_cost[torch.tensor(met)].any()}


def costs(outputs: Tensor, labels: Tensor, others: tuple[int, Fraction] | None) -> Measured:
    targets = labels[:, None] == torch.arange(outputs.shape[1], device=labels.device)
    each = mse_loss(outputs, targets.double(), reduction="none").sum(1) / 2
    further = each.new_tensor([float(others[1])] * others[0] if others else [])
    return {"cost": each.mean(), "pooled": torch.cat([each, further]).mean()}


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    found = engine.batched(costs, variants, settings=["others"], device=device)
    return [{**one, "zero": guarantees()} for one in found]
