"""Counting pieces after a change of variable gives what counting them in place does."""

from hypothesis import given, settings
from hypothesis import strategies as st

from grader import engine

NUMBERS = st.fractions(-4, 4, max_denominator=3)


def test_a_joint_on_an_end_makes_no_piece():
    net = [([[1], [1], [-2]], [-1, -2, 6]), ([[1, 1, 1]], [0])]
    assert [engine.pieces_between(net, *ends) for ends in [(1, 3), (0, 4), (2, 3)]] == [2, 4, 1]


@settings(max_examples=30, deadline=None)
@given(st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS), min_size=1, max_size=4), NUMBERS, st.integers(1, 5))
def test_any_network_on_any_interval(units, low, length):
    slopes, intercepts, weights = zip(*units, strict=True)
    net = [([[slope] for slope in slopes], intercepts), ([weights], [1]), ([[-2]], [0])]
    assert [engine.pieces_between(net, low, low + length)] == engine.count_pieces(
        [net], [(low, low + length)]
    )
