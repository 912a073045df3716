"""Enumerate the regions of networks in general position."""

from functools import partial
from itertools import count

import torch

from exercises.shallow.regions_max import Params
from grader import engine
from grader.bank import Measured


def measure(p: Params, device: torch.device) -> Measured:
    most = partial(engine.most_regions, device=device)
    fewest = next(width for width in count(1) if most(p.target_inputs, width) >= p.target)
    return {"most": most(p.inputs, p.width, p.outputs), "fewest": fewest}
