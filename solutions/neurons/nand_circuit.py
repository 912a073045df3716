"""Run thresholded layers on every input, and compare the second circuit with torch's own logic."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from exercises.neurons.nand_circuit import CIRCUITS, Params, Wiring
from grader import engine
from grader.bank import Measured


def run(weight: Tensor, bias: Tensor, inputs: int, sources: Tensor) -> Tensor:
    """A row for each input and then for each gate, and a column for each row of the truth table."""
    bit = torch.arange(2, dtype=bias.dtype, device=bias.device)
    signals = torch.cartesian_prod(*[bit] * inputs).reshape(-1, inputs).T
    for pair in sources.long():
        z = linear(signals[pair].T, weight.expand(1, 2), bias[None])
        signals = torch.cat([signals, (z.T > 0).double()])
    return signals


def circuit(weight: int, bias: int, inputs: int, gates: Wiring) -> dict[str, Any]:
    sources = [[int(name[2:]) - 1 + inputs * (name[0] == "g") for name in pair] for pair in gates]
    return {"weight": weight, "bias": bias, "inputs": inputs, "sources": sources}


@lru_cache(maxsize=1024)
def functions(weight: int, bias: int, known: str, device: engine.Device) -> set[str]:
    _, outputs, gates = CIRCUITS[known]
    [rows] = engine.batched(run, [circuit(weight, bias, 2, gates)], settings=["inputs"], device=device)
    signals = torch.tensor(rows).long()
    u, v = signals[:2]
    meanings = {
        "not": [u == 0],
        "and": [u & v],
        "or": [u | v],
        "xor": [u ^ v],
        "nor": [(u | v) == 0],
        "xnor": [u == v],
        "first-only": [u > v],
        "second-only": [v > u],
        "adder": [(u + v) % 2, (u + v) // 2],
        "subtractor": [(u - v) % 2, u - v < 0],
        "reverse-subtractor": [(v - u) % 2, v - u < 0],
        "comparator": [u > v, v > u],
        "sorter": [u.maximum(v), u.minimum(v)],
    }
    found = signals[-outputs:]
    return {CIRCUITS[name][0] for name, bits in meanings.items() if torch.stack(bits).long().equal(found)}


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    circuits = [circuit(p.weight, p.bias, p.inputs, p.gates) for p in variants]
    found = engine.batched(run, circuits, settings=["inputs"], device=device)
    return [
        {"table": signals[-1], "function": functions(p.weight, p.bias, p.circuit, device)}
        for p, signals in zip(variants, found, strict=True)
    ]
