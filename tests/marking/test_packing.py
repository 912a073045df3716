import io

from hypothesis import given
from hypothesis import strategies as st

from grader.marking.packing import Packed, PackedList, Spool


@given(st.lists(st.dictionaries(st.text(), st.floats(allow_nan=False))), st.slices(5))
def test_a_packed_list_reads_as_the_list(items, part):
    packed = PackedList(map(Packed, items[:2]))
    for item in items[2:]:
        packed.append(item)
    assert list(packed) == [packed[at] for at in range(len(packed))] == items
    assert list(packed[part]) == items[part]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.binary())))
def test_a_spool_gives_back_each_names_items_even_between_additions(pairs):
    spool = Spool(io.BytesIO())
    for count, (name, item) in enumerate(pairs, 1):
        spool.add(name, item)
        assert spool["a"] == [item for name, item in pairs[:count] if name == "a"]
