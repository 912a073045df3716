"""Build a network that folds its input as often as it can, and enumerate its regions."""

from functools import cache
from itertools import count

import torch

from exercises.deep.regions_depth import Params
from grader import engine
from grader.bank import Measured


def fold(units: int) -> list[torch.Tensor]:
    """A zigzag between 0 and units + 1 that turns at 1, 2, ... Unit 3 faces left, so no end is flat."""
    facing = torch.tensor([-1 if j == 2 else 1 for j in range(units)])
    weights = torch.tensor([3] + [2 * (-1) ** j for j in range(1, units)])
    joints, height = torch.arange(1, units + 1), units + 1
    return [facing[:, None], -facing * joints, height * weights[None], torch.tensor([-4 * height])]


@cache
def folded_regions(inputs: int, width: int, depth: int, device: engine.Device) -> int:
    into, bias, out, offset = (
        torch.block_diag(*[part] * inputs) if part.dim() == 2 else part.repeat(inputs)
        for part in fold(width // inputs)
    )
    # The last layer is shrunk about 2, so that all its crossings lie within the zigzag's range.
    lines, intercepts = map(torch.tensor, engine.general_position(inputs, width))
    lines *= 2**inputs
    layers = [(into, bias)] * (depth - 1) + [(lines, intercepts - 2 * lines.sum(1))]
    net = layers[:1] + [(weight @ out, weight @ offset + shift) for weight, shift in layers[1:]]
    return engine.count_regions([[*net, (out, offset)]], device=device)[0]


@cache
def shallow_width(inputs: int, regions: int, device: engine.Device) -> int:
    """Such a network is too wide to enumerate, so continue the differences of the counts of narrow ones."""
    counts = torch.tensor([engine.most_regions(inputs, width, device=device) for width in range(1, 8)])
    steps = counts.diff(n=inputs)
    if len(steps.unique()) > 1:
        raise ValueError("the counts of narrow networks do not grow as a polynomial")
    continued = steps[:1].repeat(regions)
    for order in reversed(range(inputs)):
        continued = torch.cat([counts.diff(n=order)[:1], continued]).cumsum(0)
    return int(torch.searchsorted(continued, regions)) + 1


def measure(p: Params, device: torch.device) -> Measured:
    regions = folded_regions(p.inputs, p.width, p.depth, device)
    layers = engine.dense_layers([p.inputs, *[p.width] * p.depth, p.outputs])
    return {
        "regions": regions,
        "parameters": sum(layer.parameters for layer in layers),
        "width": shallow_width(p.inputs, regions, device),
        "depth": next(k for k in count(1) if folded_regions(1, p.other_width, k, device) >= p.target),
    }
