import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from grader.bank import Mistake, Rng, merged
from grader.bank.batch_norm import moments, tidy_batch
from grader.bank.windows import PaddedWindow, pad


@pytest.mark.parametrize(
    ("mode", "padded"),
    [
        ("zeros", [0, 0, 1, 2, 3, 4, 0, 0]),
        ("reflect", [3, 2, 1, 2, 3, 4, 3, 2]),
        ("symmetric", [2, 1, 1, 2, 3, 4, 4, 3]),
        ("circular", [3, 4, 1, 2, 3, 4, 1, 2]),
    ],
)
def test_padding_modes(mode, padded):
    assert pad([1, 2, 3, 4], 2, mode) == padded


@given(st.integers(1, 4), st.integers(1, 3), st.integers(1, 3), st.integers(0, 3), st.integers(10, 14))
def test_a_window_reads_what_torch_unfolds(kernel, stride, dilation, padding, side):
    window, grid = PaddedWindow(kernel, stride, dilation, padding), torch.arange(side * 10.0).view(side, 10)
    unfolded = torch.nn.functional.unfold(grid[None], kernel, dilation, 0, stride).T.tolist()
    assert [patch for row in window.patches(grid.tolist()) for patch in row] == unfolded
    output = torch.conv1d(torch.ones(1, side), torch.ones(1, 1, kernel), None, stride, padding, dilation)
    inside = [sum(0 <= tap < side for tap in window.taps(unit)) for unit in range(window.length(side))]
    assert inside == output[0].tolist()


@pytest.mark.parametrize("variance", range(1, 26))
def test_a_tidy_batch_has_the_moments_asked_for(variance):
    assert moments(tidy_batch(Rng(variance), -3, variance)) == (-3, variance)


def test_mistakes_with_one_answer_keep_both_names_and_hints():
    mistakes = [Mistake("a", 1, "One."), Mistake("b", 2, "Two."), Mistake("c", 1, "Three.")]
    found = merged([*mistakes, Mistake("d", 2, "Four.", when=False)])
    assert found == [Mistake("a-or-c", 1, "One. Check this too: three."), mistakes[1]]
