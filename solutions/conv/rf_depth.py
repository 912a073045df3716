"""Probe a deep stack for the inputs that reach a unit of each layer."""

from collections.abc import Mapping
from functools import lru_cache

import torch

from exercises.conv.rf_depth import Params
from grader import engine
from grader.bank import Measured


def measure(p: Params, device: torch.device) -> Measured:
    depth = 32
    while len(found := spans(p.kernel, p.dilation, depth, device)) < p.layers or found[-1] < p.target:
        depth *= 2
    needed = next(layers for layers, span in enumerate(found, 1) if span >= p.target)
    return {"field": found[p.layers - 1], "depth": needed, "rule": rule}


@lru_cache(maxsize=1024)
def spans(kernel: int, dilation: int, depth: int, device: engine.Device) -> list[int]:
    [fields] = engine.stack_fields([[engine.Window(kernel, dilation=dilation)] * depth], device=device)
    return [field.span for field in fields]


def rule(values: Mapping[str, float]) -> int:
    return spans(int(values["k"]), int(values.get("d", 1)), int(values["K"]), "cpu")[-1]
