from fractions import Fraction

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.engine import BatchNorm, EngineError, batch_norm


@settings(max_examples=30)
@given(st.lists(st.lists(st.integers(2, 3), min_size=2, max_size=4), max_size=6))
def test_outputs_are_those_of_torch_in_training(shapes):
    rng = np.random.default_rng(0)
    arrays = [
        [rng.integers(-99, 99, size) / 10 for size in (shape, shape[1], shape[1])] for shape in shapes * 2
    ]
    jobs = [
        BatchNorm(*(part.tolist() for part in parts), eps=1 + index) for index, parts in enumerate(arrays)
    ]
    for job, parts, found in zip(jobs, arrays, batch_norm(jobs), strict=True):
        values, scale, offset = map(torch.from_numpy, parts)
        expected = F.batch_norm(values, None, None, scale, offset, training=True, eps=job.eps)
        np.testing.assert_allclose(found.output, expected, atol=1e-11)
        np.testing.assert_allclose(
            np.float64(found.variance), values.transpose(0, 1).flatten(1).var(1, False)
        )


def test_statistics_are_exact_and_eps_may_be_zero():
    [found] = batch_norm([BatchNorm([[0.1, 1], [0.2, 3]], offset=(0, 5), eps=0)])
    assert (found.mean, found.variance) == ([Fraction("0.15"), 2], [Fraction("0.0025"), 1])
    np.testing.assert_allclose(found.output, [[-1, 4], [1, 6]])


def test_jobs_of_one_shape_may_differ_in_form():
    batch = [[1, 2], [3, Fraction(5, 2)]]
    jobs = [BatchNorm(batch, eps=0), BatchNorm(batch, [2, 3], eps=0), BatchNorm(batch, 1, 0, 0, [0, 2], 4)]
    expected = [[[-1, -1], [1, 1]], [[-2, -3], [2, 3]], [[0.5, 0], [1.5, 0.25]]]
    np.testing.assert_allclose([found.output for found in batch_norm(jobs)], expected)


def test_frozen_statistics():
    assert batch_norm([BatchNorm([[7]], scale=3, eps=1, mean=1, variance=3)])[0].output == [[9]]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (BatchNorm([1, 2]), r"shape \[B, C\]"),
        (BatchNorm([[1], [float("nan")]]), "NaN"),
        (BatchNorm([[1], ["2"]]), "not a number"),
        (BatchNorm([[0.1]] * 7, eps=0), "not both 0"),
        (BatchNorm([[1], [1]], eps=0), "not both 0"),
        (BatchNorm([[1], [2]], scale=[1, 2]), "each of 1 channels"),
        (BatchNorm([[1], [2]], offset=float("nan")), "offset holds a NaN"),
        (BatchNorm([[1], [2]], mean=0), "both a mean and a variance"),
    ],
)
def test_bad_jobs_are_named(job, message):
    with pytest.raises(EngineError, match=message):
        batch_norm([job])
