"""Fill batch norm's buffers from the training batches, and then run it in evaluation mode."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import batch_norm

from exercises.norm.test_time import COMPANY, EARLIER, LARGER, ONE_VALUE, SHIFTED, SHUFFLED, SPREAD, Params
from grader.bank import Measured
from grader.bank.windows import Grid


def measure(p: Params, device: torch.device) -> Measured:
    mean, variance = buffers(p, device)
    scale, offset, value = mean.new_tensor([[p.scale], [p.offset], [p.value]])
    output = batch_norm(value[None], mean, variance, scale, offset, eps=0)
    changes = altering(p.source == "running", device)
    return {"mean": mean.item(), "variance": variance.item(), "output": output.item(), "changes": changes}


def buffers(p: Params, device: torch.device) -> tuple[Tensor, Tensor]:
    batches = torch.tensor(p.batches, dtype=torch.float64, device=device)
    if p.source == "whole-set":
        return batches.mean()[None], batches.var(correction=0)[None]
    mean, variance = batches.new_zeros(1), batches.new_ones(1)
    for batch in batches:
        batch_norm(batch[:, None], mean, variance, training=True, momentum=float(p.momentum))
    return mean, variance


@cache
def altering(running: bool, device: torch.device) -> set[str]:
    p = Params(((1, 4), (7, 13)), "running" if running else "whole-set", Fraction(1, 10), 1, 0, 5, ())

    def used(batches: Grid = p.batches, *tests: list[int]) -> list[float]:
        """The buffers once these test batches have been evaluated."""
        mean, variance = buffers(replace(p, batches=batches), device)
        for test in tests or [[5]]:
            batch_norm(mean.new_tensor(test)[:, None], mean, variance)
        return [round(mean.item(), 9), round(variance.item(), 9)]

    changed = {
        SHIFTED: used(((2, 5), (8, 14))),
        SPREAD: used(((3, 12), (21, 39))),
        ONE_VALUE: used(((2, 4), (7, 13))),
        SHUFFLED: used(((4, 1), (13, 7))),
        COMPANY: used(p.batches, [5, 20, 31]),
        EARLIER: used(p.batches, [20, 31], [8, 2], [5]),
        LARGER: used(p.batches, [6]),
    }
    return {change for change, found in changed.items() if found != used()}
