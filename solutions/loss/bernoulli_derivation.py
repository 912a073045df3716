"""The negative log-likelihood from `torch.distributions`, and its slope from autograd."""

import torch
from torch import Tensor
from torch.distributions import Bernoulli

from exercises.loss.bernoulli_derivation import Params
from grader import engine
from grader.bank import Measured


def nll(given: dict[str, Tensor]) -> Tensor:
    logs: Tensor = Bernoulli(given.get("lambda"), given.get("f"), validate_args=False).log_prob(given["y"])
    return -logs.sum()


def slope(given: dict[str, Tensor]) -> Tensor:
    logit = given["f"].requires_grad_()
    return torch.autograd.grad(nll(given), logit)[0]


def value(ending: str, y: Tensor, outputs: Tensor) -> Tensor:
    return nll({"y": y, "lambda" if ending == "probability" else "f": outputs})


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    loss, gradient = (engine.of_symbols(each, engine.choose_device(device)) for each in (nll, slope))
    values = engine.batched(value, variants, device=device)
    return [{"steps": loss, "gradient": gradient, "value": found} for found in values]
