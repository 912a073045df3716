from fractions import Fraction
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from grader import engine
from grader.answers.constructions.corners import corners_of, height

values = st.fractions(-3, 3, max_denominator=3)


@st.composite
def networks(draw):
    widths = [1, *draw(st.lists(st.integers(1, 3), min_size=1, max_size=3)), 1]
    return [
        (
            [tuple(draw(values) for _ in range(inputs)) for _ in range(units)],
            [draw(values) for _ in range(units)],
        )
        for inputs, units in pairwise(widths)
    ]


@settings(max_examples=60, deadline=None)
@given(networks())
def test_the_graph_is_the_one_that_torch_finds(layers):
    ends = (Fraction(-5, 2), 3)
    corners = corners_of(layers, ends)
    [regions] = engine.find_regions([layers], [ends], device="cpu")
    for region in regions:
        [[slope]], [offset] = region.weight, region.bias
        assert all(height(corners, x) == slope * x + offset for x in map(Fraction, region.interval))
    assert len(corners) - 2 == sum(a.weight != b.weight for a, b in pairwise(regions))
