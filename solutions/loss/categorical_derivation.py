"""The negative log-likelihood from `torch.distributions`, and its slope from autograd."""

import torch
from torch import Tensor
from torch.distributions import Categorical

from exercises.loss.categorical_derivation import Params
from grader import engine
from grader.bank import Measured


def nll(given: dict[str, Tensor]) -> Tensor:
    logits, y = given["f"], given["y"]
    labels = y.argmax(-1) if y.dim() == logits.dim() else y.long() - 1
    logs: Tensor = Categorical(logits=logits, validate_args=False).log_prob(labels)
    return -logs.sum()


def log_odds(given: dict[str, Tensor], own: int) -> Tensor:
    chances = torch.stack([given["f_1"], given["f_2"]]).softmax(0)
    return (chances[own - 1] / chances[2 - own]).log()


def slope(given: dict[str, Tensor], label: int, varied: int) -> Tensor:
    logits = given["f"].requires_grad_()
    return torch.autograd.grad(nll({"f": logits, "y": logits.new_tensor(label)}), logits)[0][varied - 1]


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    values = engine.batched(lambda logits, label: nll({"f": logits, "y": label}), variants, device=device)
    target = engine.choose_device(device)
    return [
        {
            "steps": engine.of_symbols(nll, target),
            "pair": engine.of_symbols(log_odds, target, p.pair_class),
            "gradient": engine.of_symbols(slope, target, p.label, p.varied),
            "value": value,
        }
        for p, value in zip(variants, values, strict=True)
    ]
