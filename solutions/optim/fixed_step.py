"""Minimise over the sphere, where a linear map has its extremes along its leading singular vector."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from exercises.optim.fixed_step import Params
from grader import engine
from grader.bank import Measured


def best(gradient: Tensor, length: Tensor, direction: Tensor) -> Measured:
    extreme = length * torch.linalg.svd(gradient[None]).Vh[0]
    step = torch.where(gradient @ extreme < 0, extreme, -extreme)
    rate = (torch.linalg.pinv(-gradient[:, None]) @ step)[0]
    found = {"step": step, "rate": rate, "change": gradient @ step}
    return {**found, "other": gradient @ (length * normalize(direction, dim=0))} if len(direction) else found


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    return engine.batched(best, variants, device=device)
