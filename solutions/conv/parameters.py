"""Build the convolution and the fully connected layer in torch, and count what they hold."""

import torch
from torch import nn

from exercises.conv.parameters import Params
from grader import engine
from grader.bank import Measured


def measure(p: Params, device: torch.device) -> Measured:
    kind, convolve = (nn.Conv1d, torch.conv1d) if len(p.size) == 1 else (nn.Conv2d, torch.conv2d)
    layer = engine.layer_sizes(kind, p.inputs, p.outputs, p.kernel)
    x = torch.empty(0, p.inputs, *p.size, device=device)  # an empty batch costs no arithmetic
    y = convolve(x, x.new_empty(layer.weight), None, p.stride, "same" if p.padded else "valid")
    dense = engine.layer_sizes(nn.Linear, x.shape[1:].numel(), y.shape[1:].numel(), bias=False)
    return {"weights": layer.weight.numel(), "biases": layer.biases, "dense": dense.parameters}
