"""Compare the key with the target at the joints of both, and enumerate the other key's pieces."""

from typing import Any

import numpy as np
import torch

from exercises.shallow.build_function import Params
from grader import engine
from grader.bank import Measured


def measure(p: Params, device: torch.device) -> Measured:
    def is_target(layers: list[Any]) -> bool:
        [(rows, biases), ([outputs], [offset])] = layers
        units = [[slope for [slope] in rows], biases, outputs]
        slopes, intercepts, weights = torch.tensor(units, dtype=torch.float64, device=device)
        xs, ys = zip(*p.points, strict=True)
        x = torch.cat([slopes.new_tensor(xs), -intercepts / slopes]).clamp(xs[0], xs[-1])
        y = torch.relu(x[:, None] * slopes + intercepts) @ weights + float(offset)
        return torch.allclose(y, y.new_tensor(np.interp(x.tolist(), xs, ys)), rtol=0, atol=1e-9)

    def has_pieces(layers: list[Any]) -> bool:
        return engine.pieces_between(layers, *p.interval, device=device) == p.pieces

    return {"function": is_target, "pieces": has_pieces}
