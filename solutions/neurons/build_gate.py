"""Run each key's perceptrons on every row."""

from functools import cache
from typing import Any

import torch

from exercises.neurons.build_gate import Params
from grader.bank import Measured


@cache
def truth_table(units: tuple[Any, ...], device: torch.device) -> tuple[int, ...]:
    bits = torch.tensor([0.0, 1.0], dtype=torch.float64, device=device)
    values = torch.cartesian_prod(*[bits] * len(units[0][0]))
    for weights, bias in units:
        fired = torch.heaviside(values @ bits.new_tensor(weights) + float(bias), bits[0])
        values = torch.column_stack([values, fired])
    return tuple(values[:, -1].tolist())


def measure(p: Params, device: torch.device) -> Measured:
    return {
        "single": lambda units: truth_table(tuple(units), device) == p.separable,
        "network": lambda units: truth_table(tuple(units), device) == p.inseparable,
    }
