"""Run both transposed convolutions in torch."""

import torch
from torch import Tensor

from exercises.conv.transposed import Params
from grader import engine
from grader.bank import Measured


def spread(x: Tensor, w: Tensor, stride: int, padding: int, dilation: int) -> Tensor:
    return torch.conv_transpose1d(x[None], w[None, None], None, stride, padding, dilation=dilation)[0]


def size(p: Params) -> int:
    x, w = torch.empty(0, 1, p.length), torch.empty(1, 1, p.other.kernel)
    output = torch.conv_transpose1d(x, w, None, p.other.stride, p.other.padding, dilation=p.other.dilation)
    return output.shape[-1]


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    outputs = engine.batched(spread, variants, settings=["stride", "padding", "dilation"], device=device)
    return [{"values": z, "size": size(p)} for p, z in zip(variants, outputs, strict=True)]
