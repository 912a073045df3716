from hypothesis import given
from hypothesis import strategies as st

from grader.marking.packing import Packed, PackedList


@given(st.lists(st.dictionaries(st.text(), st.floats(allow_nan=False))), st.slices(5))
def test_a_packed_list_reads_as_the_list(items, part):
    packed = PackedList(map(Packed, items[:2]))
    for item in items[2:]:
        packed.append(item)
    assert list(packed) == [packed[at] for at in range(len(packed))] == items
    assert list(packed[part]) == items[part]
