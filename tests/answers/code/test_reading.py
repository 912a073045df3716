import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.answers import Mark
from grader.answers.code.attempt import find_attempt
from grader.answers.code.files import code_of
from tests.answers.code.doubling import KEY, doubling

PART = doubling()
WRONG = "def double(x):\n    return 3 * x\n"

SCRATCH = [
    "print(double(np.ones(3)))",
    "import matplotlib.pyplot as plt\nplt.plot(double(np.ones(3)))\nplt.show()",
    "%matplotlib inline",
    "!pip install numpy",
    "files = !ls",
    "%%bash\necho it's (broken",
    "double?",
    "try:\n    import google.colab\n    !pip install torch\nexcept ImportError:\n    pass",
    "x = (1,\n",
    "def other(:\n    pass",
    'def other():\n    """never closed\n    pass',
    "undefined_name + 1",
    "name = input('Name? ')",
    "import sys; sys.exit(1)",
    "exit()",
    "import os\nos._exit(1)",
    "while True:\n    x = double(np.ones(1))",
    "import time\ntime.sleep(1000)",
    "if __name__ == '__main__':\n    double = None",
    "'''\ndef double(x):\n    return 0\n'''",
    "def double(x):\n    raise NotImplementedError",
    "def double(x):\n    return (",
    "\x00",
]


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(True), "outputs": []} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": WRONG}, *code], "nbformat": 4})


@pytest.mark.parametrize("scratch", SCRATCH)
def test_scratch_work_does_no_harm(scratch):
    for text in (f"{KEY}\n{scratch}\n", f"{scratch}\n{KEY}", notebook(scratch, KEY, scratch)):
        assert PART.mark(text).verdict == "right", text


@pytest.mark.parametrize(
    "text",
    [
        WRONG + KEY,
        "\ufeff" + KEY.replace("\n", "\r\n"),
        f"```python\n{KEY}```",
        notebook(f"%%time\n{KEY}"),
        notebook("  def double(x):\n      return 2 * x"),
        "double = lambda x: 2 * x",
        "import scipy, numpy as np\ndef double(x: torch.Tensor) -> scipy.X:\n    return np.add(x, x)",
        "from numpy import *\ndef double(x):\n    return add(x, x)",
        "é = 'é'; TWO = 2; exit()\ndef double(x):\n    return TWO * x",
        "%time TWO = 2\ndef double(x):\n    return (TWO\n% 5) * x",
        "def double(x):\n    return helper(x)\ndef helper(x, by=len('ab')):\n    return by * x",
        "T = {}\nT['by'] = 1\nfor _ in 'a':\n    T['by'] += 1\ndef double(x):\n    return T['by'] * x",
        "T = []\nT.append(2)\ndef double(x):\n    return T[0] * x",
        "T = []\ndef fill(t):\n    t.append(2)\nfill(T)\ndef double(x):\n    return T[0] * x",
        "def a():\n    global T\n    T = 2\ndef b():\n    a()\nb()\ndef double(x):\n    return T * x",
        "T = []\ndef keep(f):\n    T.append(f)\n@keep\ndef two():\n    return 2\n"
        "double = lambda x: T[0]() * x",
        "from dataclasses import dataclass\n@dataclass\nclass C:\n    by: int = 2\n"
        "double = lambda x: C().by * x",
        "class C:\n    by = 1\nC.by = 2\ndef double(x):\n    return [C.by * v for v in x]",
        "for v in iter(int, 1):\n    pass\ndef double(x):\n    return [2 * v for v in x]",
        "by = [2]\ndef double(x):\n    return [by * x for by in by][0]",
        "v = 2\ndef double(x):\n    [v for v in x]\n    return v * x",
        "import matplotlib.pyplot as plt\nfrom tqdm import tqdm\ndef double(x):\n"
        "    _, axes = plt.subplots()\n"
        "    axes[0].plot(x)\n    print(x)\n    return [2 * v for v in tqdm(x)]",
        "import statistics, numpy.random\ndef double(x):\n    return statistics.mean([1, 3]) * x",
    ],
)
def test_all_that_the_function_needs_is_run(text):
    mark = PART.mark(text)
    assert mark.verdict == "right", mark.message


def test_the_last_definition_counts():
    assert PART.mark(notebook(KEY, WRONG)).verdict == "wrong"


@pytest.mark.parametrize(
    ("text", "verdict", "said"),
    [
        (PART.starter(), "blank", "as the starter left it"),
        ("x = 1", "blank", "No function `double`"),
        ("def Double(x):\n    return 2 * x", "unreadable", "If `Double` is meant"),
        ("x = 1\ndef double(x)\n    return 2 * x", "unreadable", "answers.py, line 2: SyntaxError"),
        (
            notebook(PART.starter(), "def double(x):\nreturn x"),
            "unreadable",
            "cell 3, line 1: IndentationError",
        ),
        ("class A:\n    def double(x):\n        return 2 * x", "unreadable", "left margin"),
        ("def two(:\n    return 2\ndef double(x):\n    return two() * x", "wrong", "line 1: SyntaxError"),
        ("import scipy\ndouble = scipy.double", "wrong", "Only NumPy"),
        (code_of("hw.ipynb", notebook("def double(x):\n    1 / 0")), "wrong", "hw.ipynb, cell 2, line 2"),
        pytest.param("#" * 600_000, "unreadable", "longer than the limit", id="huge"),
        pytest.param("double = " + "-" * 100_000 + "1", "unreadable", "Python cannot read", id="deep"),
    ],
)
def test_what_cannot_be_marked_is_explained(text, verdict, said):
    mark = PART.mark(text)
    assert mark.verdict == verdict
    assert said in mark.message


@given(st.lists(st.sampled_from([*SCRATCH, KEY]) | st.text(), max_size=6))
def test_any_text_is_read_without_an_exception_and_cells_cannot_spoil_each_other(pieces):
    find_attempt("double", "\n".join(pieces))
    found = find_attempt("double", notebook(*pieces, KEY))
    assert not isinstance(found, Mark)
    assert found.statements[-1].text in KEY


@pytest.mark.parametrize(
    "scratch",
    [
        "while True:\n    train(model, BY)",
        "def train():\n    while True:\n        step(BY, device)\ntrain()",
        "while True:\n    device.upper()",
        "while True:\n    axes = 1\naxes.set_xlim(0, np.pi)",
        "double = double(np.ones(2))\nprint(double)",
        "for double in range(3):\n    pass",
    ],
)
def test_scratch_work_that_shares_names_with_the_function_does_no_harm(scratch):
    answer = (
        "import numpy as np\nONE: float = 1.0\nBY = np.sqrt(4 * ONE)\ndevice = 'gpu' if ONE < 0 else 'cpu'\n"
        "def step(*given): pass\ndef train(*given): pass\nmodel = None\n"
        "def double(x):\n    return BY * np.asarray(x, device=device)"
    )
    mark = PART.mark(notebook(answer, scratch))
    assert mark.verdict == "right", mark.message


@pytest.mark.parametrize(
    "start",
    [
        "BY = 1\ndef set_up():\n    global BY\n    BY = 2\nset_up()",
        "BY = None\nBY = np.ones(1)\nBY.fill(2)",
        "BY = np.sqrt(np.ones(1))\nBY.fill(2)",
    ],
)
def test_a_name_that_only_starts_as_a_constant_is_still_followed(start):
    assert PART.mark(f"import numpy as np\n{start}\ndef double(x):\n    return BY * x").verdict == "right"


@pytest.mark.parametrize(
    "body",
    [
        "bar = tqdm.tqdm(iterable=x)\nfor v in bar:\n    bar.set_postfix(v=v)\n    out.append(2 * v)",
        "with tqdm.trange(len(x)) as bar:\n    out = [2 * x[i] for i in bar]\ntqdm.tqdm.write('done')",
        "from tqdm import notebook\nout = [2 * v for v in notebook.tqdm(x, desc='x')]",
        "_, (a, b, c) = plt.subplots(1, 3)\n(line,) = a.plot(x)\nout = 2 * x",
        "_, grid = plt.subplots(2, ncols=3)\n(a, b, c), _ = grid\nout = 2 * x\ngrid.ravel()[5].plot(x)",
        "from IPython.display import clear_output\nclear_output()\ndisplay(x)\nout = 2 * x",
    ],
)
def test_plots_and_progress_bars_inside_the_function_are_idle(body):
    lines = "".join(f"    {line}\n" for line in ["out = []", *body.split("\n"), "return out"])
    mark = PART.mark(f"import tqdm, matplotlib.pyplot as plt\ndef double(x):\n{lines}")
    assert mark.verdict == "right", mark.message


def test_feedback_names_only_the_unreadable_lines_that_may_matter():
    cells = ["np.pad?", "def other(:", "def helper(x:", "def double(x):\n    return helper(x)"]
    message = PART.mark(notebook(*cells)).message
    assert "def helper(x:" in message
    assert "other" not in message
    assert "np.pad" not in message


def test_a_print_that_needs_a_newer_python_is_left_out():
    text = 'def double(x):\n    sizes = {"x": 1}\n    print(f"{sizes["x"]} entries")\n    return 2 * x'
    assert PART.mark(text).verdict == "right"
    assert PART.mark(text.replace('entries"', "entries").replace('["x"]', "")).verdict == "unreadable"


def cell(name, by):
    return f"BY = {by}\ndef scale(x):\n    return BY * x\ndef {name}(x):\n    return scale(x)"


@pytest.mark.parametrize(
    "cells",
    [
        [cell("double", 2), cell("triple", 3)],
        [cell("triple", 3), cell("double", 2)],
        [cell("double", 2), "def scale(x):\n    return 3 * x\ndef triple(x):\n    return scale(x)"],
        [cell("double", 5), "BY = 2"],
        [cell("double", 5), "BY = 2\ndef unrelated():\n    return 1"],
        [cell("double", 5), "BY = 2\ndef error():\n    return double(1) - BY"],
        [cell("double", 5), "def scale(x):\n    return 2 * x\ndef test_scale():\n    return scale(1) == 2"],
        ["def double(x):\n    return scale(x)", cell("other", 2)],
    ],
)
def test_a_later_cell_replaces_a_helper_unless_it_is_for_another_function(cells):
    assert PART.mark(notebook(*cells)).verdict == "right"


WHOLE_NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": KEY.splitlines(True)}]}, indent=1)


@given(st.integers(1, len(WHOLE_NOTEBOOK) - 1))
def test_a_notebook_that_is_cut_short_anywhere_is_named_as_the_cause(length):
    mark = find_attempt("double", code_of("answers.ipynb", WHOLE_NOTEBOOK[:length]))
    assert (
        mark.verdict == "unreadable" and "answers.ipynb: it is a notebook that is cut short" in mark.message
    )


def test_a_file_that_is_only_named_as_a_notebook():
    page = find_attempt("double", code_of("answers.ipynb", "<!DOCTYPE html>\n<p>def double(x):"))
    assert page.verdict == "unreadable" and "it is a web page" in page.message
    assert not isinstance(find_attempt("double", code_of("answers.ipynb", KEY)), Mark)
