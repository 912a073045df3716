"""Enumerate the linear pieces of the key."""

from typing import Any

import torch

from exercises.deep.build_sawtooth import Params
from grader import engine
from grader.bank import Measured


def measure(p: Params, device: torch.device) -> Measured:
    def is_valid(layers: list[Any]) -> bool:
        widths = [len(bias) for _, bias in layers[:-1]]
        pieces = engine.pieces_between(layers, *p.interval, device=device)
        return pieces == p.pieces and len(widths) <= p.depth and max(widths) <= p.width

    return {"network": is_valid}
