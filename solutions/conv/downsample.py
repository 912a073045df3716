"""Pool in torch, and subsample with a strided kernel that has a single weight of one."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, max_pool2d, pad

from exercises.conv.downsample import Params
from grader import engine
from grader.bank import Measured


def downsampled(x: Tensor, window: int, stride: int) -> dict[str, Tensor]:
    corner = pad(x.new_ones(1, 1, 1, 1), (0, window - 1) * 2)
    return {
        "subsampled": torch.conv2d(x[None], corner, stride=stride)[0],
        "maxima": max_pool2d(x[None], window, stride)[0],
        "means": avg_pool2d(x[None], window, stride)[0],
    }


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    found = engine.batched(downsampled, variants, settings=["window", "stride"], device=device)
    shapes = [max_pool2d(torch.empty(0, *p.input), p.window, p.stride).shape[1:] for p in variants]
    return [{**maps, "shape": shape} for maps, shape in zip(found, shapes, strict=True)]
