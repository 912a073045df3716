"""Exact products of vectors and matrices."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.bank.vectors import apply, inner, transposed

PAIR = st.tuples(st.fractions(), st.fractions())


def test_a_matrix_times_a_vector_is_exact():
    assert apply([[1, 2], [0, -3]], [Fraction(1, 3), 1]) == [Fraction(7, 3), -3]


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="shorter"):
        inner([1, 2], [1])


@given(st.tuples(PAIR, PAIR), PAIR, PAIR)
def test_the_transpose_moves_a_matrix_across_a_dot_product(matrix, u, v):
    assert inner(u, apply(matrix, v)) == inner(apply(transposed(matrix), u), v)
