"""Convolve the pixel, and pass an empty batch through each layer for its shape."""

import torch
from torch import Tensor

from exercises.conv.pointwise import Params
from grader import engine
from grader.bank import Measured


def values(pixel: Tensor, weights: Tensor, biases: Tensor, relu: bool) -> Tensor:
    z = torch.conv2d(pixel[:, None, None], weights[..., None, None], biases).flatten()
    return z.relu() if relu else z


def shapes(p: Params) -> Measured:
    x = torch.empty(0, len(p.pixel), *p.size)
    output = torch.conv2d(x, x.new_empty(len(p.weights), len(p.pixel), 1, 1), stride=p.stride)
    return {"shape": output.shape[1:], "pooled": torch.max_pool2d(x, p.pool).shape[1:]}


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    found = engine.batched(values, variants, device=device)
    return [{"values": z, **shapes(p)} for p, z in zip(variants, found, strict=True)]
