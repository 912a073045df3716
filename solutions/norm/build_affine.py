"""Run batch norm in training mode with each key."""

from typing import Any

import torch
import torch.nn.functional as F

from exercises.norm.build_affine import Params
from grader.bank import Measured


def measure(p: Params, device: torch.device) -> Measured:
    batch = torch.tensor([unit.values for unit in p.units], dtype=torch.float64, device=device).T

    def output(key: Any) -> torch.Tensor:
        scales, offsets = batch.new_tensor(key)
        # In training, torch refuses an eps of exactly 0.
        return F.batch_norm(batch, None, None, scales, offsets, training=True, eps=float(p.eps) or 1e-30)

    def meets_target(key: Any) -> bool:
        sd, mean = torch.std_mean(output(key), dim=0, correction=0)
        return is_near(torch.stack([sd, mean], dim=1), batch.new_tensor([(u.sd, u.mean) for u in p.units]))

    return {"target": meets_target, "undo": lambda key: is_near(output(key), batch)}


def is_near(found: torch.Tensor, wanted: torch.Tensor) -> bool:
    return torch.dist(found, wanted, torch.inf).item() <= 1e-3
