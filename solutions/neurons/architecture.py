"""A walk with as many links as there are neurons must repeat one, so it exists only if there is a loop."""

import torch

from exercises.neurons.architecture import NAMES, Params
from grader import engine
from grader.bank import Measured


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    networks = [links for p in variants for links in p.networks]
    entries = [(number, start - 1, end - 1) for number, links in enumerate(networks) for start, end in links]
    places = torch.tensor(entries, device=engine.choose_device(device))
    size = int(places[:, 1:].max()) + 1
    adjacency = torch.zeros(len(networks), size, size, device=places.device)
    adjacency[places.unbind(1)] = 1
    walks = iter(torch.linalg.matrix_power(adjacency, size).sum((1, 2)).tolist())
    named = (NAMES[: len(p.networks)] for p in variants)
    return [{"recurrent": {f"Network {name}" for name in names if next(walks)}} for names in named]
