"""Probe each stack for the inputs that reach a unit."""

from exercises.conv.rf_stack import Params
from grader import engine
from grader.bank import Measured


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    stacks = [[engine.Window(w.kernel, w.stride, w.dilation) for w in p.layers] for p in variants]
    return [
        {"jumps": [field.jump for field in fields], "fields": [field.span for field in fields]}
        for fields in engine.stack_fields(stacks, device=device)
    ]
