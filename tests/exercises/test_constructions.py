"""The construction exercises, with pinned parameters and answers other than their keys."""

import re

import pytest

from grader import api
from grader.bank.drawing import LEVELS
from grader.errors import InputError

FAMILIES = [listing.id for listing in api.list_exercises() if "construction" in listing.kinds]


def parts(exercise, **params):
    return {part.name: part for part in api.show(exercise, params=params).parts}


def outcome(part, typed):
    mark = part.mark(typed)
    return mark.mistake.name if mark.mistake else mark.verdict


def test_nand_needs_one_perceptron_and_xor_more():
    found = parts("neurons/build-gate", separable=[1, 1, 1, 0], inseparable=[0, 1, 1, 0])
    assert outcome(found["single"], "w = [-2, -2], b = 3") == "right"
    assert outcome(found["single"], "w = [-2, -2], b = 2") == "on-the-boundary"
    assert outcome(found["network"], "w = [1, 1], b = 0") == "lone-unit"
    assert outcome(found["network"], "n = step(3 - 2x1 - 2x2)\ny = step(x1 + x2 + 2n - 2)") == "right"


def test_a_unit_for_each_joint_weighted_by_its_change_of_slope():
    found = parts(
        "shallow/build-function", points=[[0, 1], [1, 3], [3, 1], [4, 2]], pieces=3, interval=[1, 2]
    )
    assert found["function"].key == "y = 2 relu(x) - 3 relu(x - 1) + 2 relu(x - 3) + 1"
    assert outcome(found["function"], "1 + 2relu(x) - relu(x - 1) + relu(x - 3)") == "slopes-as-weights"
    assert outcome(found["function"], "1 + 2relu(x) - 3relu(x + 1) + 2relu(x + 3)") == "mirrored-joints"
    assert outcome(found["pieces"], "relu(x - 1.5) - 5relu(7 - 4x)") == "right"
    assert outcome(found["pieces"], "relu(x - 1) + relu(x - 1.5)") == "joint-outside"
    assert outcome(found["pieces"], "relu(x - 1.5) + relu(3 - 2x)") == "shared-joint"


@pytest.mark.parametrize("depth", [2, 3, 5])
def test_the_tent_composed_k_times_has_two_to_the_k_pieces(depth):
    part = parts("deep/build-sawtooth", pieces=2**depth, width=2, depth=depth, interval=[0, 1])["network"]
    chain = "\ny = " + "t(" * depth + "x" + ")" * depth
    assert outcome(part, "t(x) = 2relu(x) - 4relu(x - ½)" + chain) == "right"
    assert outcome(part, "t(x) = relu(x) - 2relu(x - ½)" + chain) == "half-height-fold"
    assert "has 3 linear pieces" in part.mark("relu(x - 0.2) + relu(x - 0.4)").message
    assert outcome(part, "relu(x - 0.2) + relu(x - 0.4)") == "stays-shallow"


@pytest.mark.parametrize(("pieces", "width"), [(16, 3), (12, 3), (25, 4), (36, 5)])
def test_a_unit_that_faces_left_gives_a_fold_one_more_piece(pieces, width):
    part = parts("deep/build-sawtooth", pieces=pieces, width=width, depth=2, interval=[-1, 2])["network"]
    assert outcome(part, part.key) == "right"


def test_a_shift_to_the_right_puts_the_taps_on_the_left():
    steps = [{"kind": "shift", "amount": 1}, {"kind": "mean", "amount": 3}]
    part = parts("conv/build-kernel", channels=[{"steps": steps}], offset=0)["kernel"]
    assert part.key == "w = [1/3, 1/3, 1/3, 0, 0], b = 0"
    assert outcome(part, "[0, 0, 1, 1, 1]/3") == "not-reversed"
    assert outcome(part, "[0, 1, 1, 1, 0, 0, 0]") == "sum-for-mean"


def test_doubling_dilations_leave_no_gaps_and_equal_ones_do():
    part = parts("conv/build-stack", channels=2, output_length=32, shrink=1, kernel=3, field=15)["stack"]
    assert outcome(part, "conv k3 p1, conv k3 d2 p2, conv k3 d4 p4") == "right"
    assert outcome(part, "3 x conv(k=3, d=2, p=2)") == "dilation-gaps"
    assert outcome(part, "3 x conv(k=3, s=2, p=1)") == "stride-for-reach"


def test_either_sign_of_the_scale_meets_a_target_but_only_one_undoes():
    found = parts("norm/build-affine", units=[{"values": [1, 3], "mean": 5, "sd": 3}], eps=1)
    assert outcome(found["target"], "gamma = -3 sqrt(2), delta = 5") == "right"
    assert outcome(found["target"], "gamma = 9 sqrt(2), delta = 5") == "variance-for-sd"
    assert outcome(found["undo"], "gamma = 1.41, delta = 2") == "right"
    assert outcome(found["undo"], "gamma = -1.41, delta = 2") == "wrong"


@pytest.mark.parametrize(
    ("exercise", "params", "reason"),
    [
        ("neurons/build-gate", {"separable": [0, 1, 1, 0], "inseparable": [0, 1, 1, 0]}, "one perceptron"),
        ("shallow/build-function", {"points": [[0, 0], [1, 1], [2, 0]], "spare_unit": False}, "flat"),
        ("deep/build-sawtooth", {"pieces": 9, "width": 2, "depth": 3}, "at most 8"),
        ("deep/build-sawtooth", {"pieces": 29, "width": 3, "depth": 3}, "must be a product"),
        ("conv/build-stack", {"shrink": 1, "kernel": 3, "field": 8}, "multiple of 2"),
    ],
)
def test_impossible_pins_are_explained(exercise, params, reason):
    with pytest.raises(InputError, match=reason):
        api.show(exercise, params=params)


@pytest.mark.parametrize("exercise", FAMILIES)
def test_the_example_on_the_sheet_is_readable_and_never_right(exercise):
    for level in LEVELS:
        for part in api.show(exercise, level=level, seed=1).parts:
            spans = re.findall(r"`([^`]+)`", part.instructions())
            example = "\n".join(
                span.replace(", ...", "") for span in spans if len(span) > 11 and "(...)" not in span
            )
            assert part.mark(example).verdict == "wrong", example


def test_feedback_shows_the_students_own_function(tmp_path):
    (tmp_path / "set.toml").write_text(
        'id = "s"\ntitle = "S"\n[[question]]\nexercise = "shallow/build-function"\n'
    )
    (tmp_path / "roster.csv").write_text("id\nann\n")
    api.generate(tmp_path / "set.toml", tmp_path / "roster.csv", tmp_path / "release")
    blank = (tmp_path / "release/students/ann/answers.md").read_text()
    (tmp_path / "answers.md").write_text(blank.replace("## 1b", "y = 50 + relu(x - 2)\n\n## 1b"))
    api.grade(tmp_path / "release", tmp_path / "answers.md", tmp_path / "results")
    page = (tmp_path / "results/feedback/ann.html").read_text()
    assert "The graph of your function joins" in page
    assert "too high" in page
