"""Run the perceptron, and search for the biases that behave as asked."""

import torch
from torch import Tensor
from torch.nn.functional import linear

from exercises.neurons.perceptron import Params
from grader import engine
from grader.bank import Measured


def run(weights: Tensor, bias: Tensor, inputs: Tensor, threshold: Tensor) -> Measured:
    sums, near = linear(inputs, weights), torch.arange(-2, 3, device=bias.device)
    # A perceptron's behaviour changes only at a bias that cancels a sum, so try those on each side.
    totals = torch.cat([sums, threshold[None]])
    biases = (torch.cat([totals, -totals])[:, None] + near).flatten()
    always = (sums[:, None] + biases > 0).all(0)
    alike = (threshold + biases <= 0) & (threshold + 0.5 + biases > 0)
    return {
        "outputs": (sums + bias).sign().relu(),
        "bias": biases.where(alike, torch.inf).min(),
        "least": biases.where(always, torch.inf).min(),
    }


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    return engine.batched(run, variants, device=device)
