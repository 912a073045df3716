import pytest
import torch
from torch import nn

from grader.engine import describe_layer, layer_sizes


@pytest.mark.parametrize(
    ("kind", "args", "kwargs", "sizes"),
    [
        (nn.Conv2d, (3, 16, 5), {}, ((16, 3, 5, 5), 16, 1216, 0)),
        (nn.Linear, (10**6, 10**6), {"bias": False}, ((10**6, 10**6), 0, 10**12, 0)),
        (nn.BatchNorm2d, (8,), {}, ((8,), 8, 16, 16)),
        (nn.BatchNorm1d, (8,), {"affine": False}, ((0,), 0, 0, 16)),
    ],
)
def test_what_a_layer_holds(kind, args, kwargs, sizes):
    state = torch.get_rng_state()
    assert layer_sizes(kind, *args, **kwargs) == sizes
    assert torch.get_rng_state().equal(state)


def test_one_layer_is_described_from_its_arguments():
    found = describe_layer(nn.Conv2d, (3, 32, 32), 3, 16, 5, stride=2)
    assert (found.output_shape, found.parameters) == ((16, 14, 14), 1216)
