"""Build each layer in torch, and count what it holds."""

from collections.abc import Mapping

import torch
from torch import nn

from exercises.norm.count_dense import Params
from grader import engine
from grader.bank import Measured


def measure(p: Params, device: torch.device) -> Measured:
    return {**counts(p), "rule": norm_rule if p.rule == "norm" else network_rule}


def counts(p: Params) -> dict[str, int]:
    features, dense, norms = p.inputs, [], []
    for number, width in enumerate(p.widths, 1):
        dense.append(engine.layer_sizes(nn.Linear, features, width, bias=p.biases or number in p.plain))
        features = dense[-1].weight[0]
        if number not in p.plain:
            norms.append(engine.layer_sizes(nn.BatchNorm1d, features))
    dense.append(engine.layer_sizes(nn.Linear, features, p.outputs))
    return {
        "scales": sum(norm.weight.numel() for norm in norms),
        "offsets": sum(norm.biases for norm in norms),
        "total": sum(layer.parameters for layer in dense + norms),
    }


def equal_layers(values: Mapping[str, float]) -> dict[str, int]:
    return counts(Params(1, (int(values["D"]),) * int(values["K"]), 1, (), True, "norm"))


def norm_rule(values: Mapping[str, float]) -> int:
    found = equal_layers(values)
    return found["scales"] + found["offsets"]


def network_rule(values: Mapping[str, float]) -> int:
    return equal_layers(values)["total"]
