"""Likelihoods from `torch.distributions`, and the best constant by Newton's method."""

from functools import lru_cache
from math import exp, isclose
from typing import Any

import torch
from torch.distributions import Bernoulli, Normal

from exercises.loss.nll_value import FIRST, NEITHER, SECOND, Params, Predictions
from grader import engine
from grader.bank import Measured


def job(p: Params, predictions: Predictions) -> engine.Likelihood:
    if p.distribution == "normal":
        return engine.Likelihood("gaussian", p.y, {"loc": predictions, "scale": p.sd})
    labels = [y - (p.distribution == "categorical") for y in p.y]
    return engine.Likelihood(p.distribution, labels, {"probs": predictions})


@lru_cache(maxsize=4096)
def best_constant(targets: tuple[int, ...], normal: bool, device: torch.device) -> float:
    y = torch.tensor(targets, dtype=torch.float64, device=device)
    output = y.new_zeros((), requires_grad=True)
    # One step finds the bottom of a parabola.
    for _ in range(1 if normal else 12):
        model: Any = Normal(output, 1, validate_args=False) if normal else Bernoulli(logits=output)
        [slope] = torch.autograd.grad(-model.log_prob(y).sum(), output, create_graph=True)
        [curvature] = torch.autograd.grad(slope, output)
        output = (output - slope / curvature).detach().requires_grad_()
    return float((output if normal else output.sigmoid()).detach())


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    jobs = [job(p, predictions) for p in variants for predictions in (p.first, p.second)]
    losses, target = engine.negative_log_likelihood(jobs, device=device), engine.choose_device(device)
    measured: list[Measured] = []
    for p, ours, theirs in zip(variants, losses[::2], losses[1::2], strict=True):
        normal = p.distribution == "normal"
        targets = tuple(sorted(y if normal else y == 1 for y in p.sample))
        better = NEITHER if isclose(ours, theirs) else FIRST if ours < theirs else SECOND
        constant = best_constant(targets, normal, target)
        measured.append({"likelihood": exp(-ours), "nll": ours, "better": better, "constant": constant})
    return measured
