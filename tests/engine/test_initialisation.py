from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from grader.engine import balanced_weights, he_deviation


@pytest.mark.parametrize(
    ("shape", "slope", "variance"), [((1, 1), 0, 2), ((5, 64, 3, 3), 0, 2 / 576), ((3, 8), 0.5, 0.2)]
)
def test_he_deviation_has_no_sampling_error(shape, slope, variance):
    assert he_deviation(shape, slope) ** 2 == pytest.approx(variance, rel=1e-13)


@given(st.lists(st.integers(-9, 9), min_size=3, max_size=3))
def test_balanced_weights_stand_for_every_matrix_of_signs(values):
    x = torch.tensor(values, dtype=torch.float64)
    every = 2 * x.new_tensor(list(product([-1, 1], repeat=9))).view(-1, 3, 3)
    balanced = balanced_weights(3, 4, x.device)
    found, expected = (x + weights @ x.relu() for weights in (torch.stack([balanced, -balanced]), every))
    torch.testing.assert_close(torch.var_mean(found, correction=0), torch.var_mean(expected, correction=0))
