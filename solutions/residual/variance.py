"""Pass each variance through real blocks, as a symmetric signal that meets both signs of the weights."""

from functools import cache
from itertools import zip_longest

import torch
from torch import Tensor
from torch.nn.functional import batch_norm, linear

from exercises.residual.variance import GROWS, SHRINKS, STEADY, Params
from grader import engine
from grader.bank import Measured

WIDTH = 4


def signal(variance: Tensor) -> Tensor:
    """[example, variant, unit]. A very wide network's signal is symmetric again at every block."""
    signs = variance.new_tensor([1, -1, 1, -1])
    return torch.outer(signs, variance.sqrt())[..., None].repeat(1, 1, WIDTH)


def block(h: Tensor, design: str = "basic", skips: bool = True, halved: bool = False) -> Tensor:
    he = engine.he_deviation((WIDTH, WIDTH)) ** 2
    weights, read = engine.balanced_weights(WIDTH, he / 2 if halved else he, h.device), h
    if design == "normalised":
        read = batch_norm(h.flatten(1), None, None, training=True, eps=1e-300).view_as(h)
    first, second = read.relu().chunk(2)
    total = skips * h + torch.cat([linear(first, weights), linear(second, -weights)])
    return total / 2**0.5 if design == "scaled" else total


def after(variance: Tensor, design: str) -> Tensor:
    return block(signal(variance), design).var((0, 2), correction=0)


@cache
def trend(skips: bool, halved: bool, backward: bool, device: torch.device) -> str:
    h = signal(torch.ones(1, dtype=torch.float64, device=device)).requires_grad_()
    output = block(h, skips=skips, halved=halved)
    [gradient] = torch.autograd.grad(output.sum(), h)
    factor = round((gradient if backward else output).square().mean().item(), 9)
    return GROWS if factor > 1 else SHRINKS if factor < 1 else STEADY


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    target = engine.choose_device(device)
    rows = [(float(p.start), float(p.limit)) for p in variants]
    start, limit = torch.tensor(rows, dtype=torch.float64, device=target).T
    variance, chains = start, [[design for design, n in p.stages for _ in range(n)] for p in variants]
    for designs in zip_longest(*chains):
        for design in set(designs) - {None}:
            chosen = torch.tensor([each == design for each in designs], device=target)
            variance = after(variance, design).where(chosen, variance)
    growing, first = start, torch.zeros_like(start, dtype=torch.int64)
    while (below := growing <= limit * (1 + 1e-12)).any():  # a tie with the limit must survive rounding
        growing, first = after(growing, "basic").where(below, growing), first + below
    return [
        {"variance": last, "first": number, "trend": trend(p.skips, p.halved, p.backward, target)}
        for p, last, number in zip(variants, variance.tolist(), first.tolist(), strict=True)
    ]
