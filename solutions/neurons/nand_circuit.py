"""Run thresholded layers on every input, and compare the second circuit with torch's own logic."""

from functools import lru_cache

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


def numbered(gates: Wiring, inputs: int) -> list[list[int]]:
    return [[int(name[2:]) - 1 + inputs * (name[0] == "g") for name in pair] for pair in gates]


@lru_cache(maxsize=1024)
def functions(weight: int, bias: int, circuit: str, device: engine.Device) -> set[str]:
    _, outputs, gates = CIRCUITS[circuit]
    w, b = torch.tensor([weight, bias], dtype=torch.float64, device=engine.choose_device(device))
    signals = run(w, b, 2, w.new_tensor(numbered(gates, 2))).long()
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
    circuits = [{**vars(p), "sources": numbered(p.gates, p.inputs)} for p in variants]
    found = engine.batched(run, circuits, settings=["inputs"], device=device)
    return [
        {"table": signals[-1], "function": functions(p.weight, p.bias, p.circuit, device)}
        for p, signals in zip(variants, found, strict=True)
    ]
