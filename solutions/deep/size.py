"""Inspect the network's real layers."""

import torch

from exercises.deep.size import Params
from grader import engine
from grader.bank import Measured


def measure(p: Params, device: torch.device) -> Measured:
    layers = engine.dense_layers(p.sizes)
    # What the later layers read is what the hidden layers produce.
    hidden = [layer.shape[1] for layer in layers[1:]]
    return {
        "depth": len(hidden),
        "width": hidden[p.layer - 1],
        "capacity": sum(hidden),
        "parameters": sum(layer.parameters for layer in layers),
        "shape": layers[p.matrix].shape,
    }
