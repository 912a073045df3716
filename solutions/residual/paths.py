"""Send a unit signal through linear blocks, in which each branch moves it one place along a vector."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from exercises.residual.paths import Params
from grader import engine
from grader.bank import Measured


def by_length(skips: Tensor, branches: Tensor) -> Tensor:
    """Each row is one network, and each column one of its blocks. Entry l of a result has met l branches."""
    h = pad(torch.ones_like(skips[:, :1]), (0, skips.shape[1]))
    for skip, branch in zip(skips.T, branches.T, strict=True):
        h = skip[:, None] * h + branch[:, None] * pad(h, (1, -1))
    return h


def networks(p: Params) -> dict[str, list[list[int]]]:
    """The whole network; then with one skip cut; and then with the avoided branches cut too."""
    blocks = range(1, p.blocks + 1)
    branches = [1] * (p.blocks - p.doubled) + [2] * p.doubled
    forced = [int(block != p.through) for block in blocks]
    allowed = [0 if block in p.avoided else branches[block - 1] for block in blocks]
    return {"skips": [[1] * p.blocks, forced, forced], "branches": [branches, branches, allowed]}


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    found = engine.batched(by_length, [networks(p) for p in variants], device=device)
    return [
        {"paths": sum(full), "length": full[p.length], "through": sum(via), "restricted": cut[p.other_length]}
        for p, (full, via, cut) in zip(variants, found, strict=True)
    ]
