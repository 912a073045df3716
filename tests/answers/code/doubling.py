"""A small code part for tests."""

from grader.bank import Code, Limits
from grader.bank.code_cases import bug, cases, tensor

KEY = '''import numpy as np


def double(x):
    """Twice each entry."""
    return 2 * x
'''


def doubling(limits=None):
    groups = [
        cases("positive", lambda rng, size: [tensor(rng, 1 + 3 * size, low=100, high=999)], points=3),
        cases("negative", lambda rng, size: [tensor(rng, 2 + 3 * size, low=-999, high=-100)]),
    ]
    mistakes = [bug("absolute", KEY, "2 * x", "2 * abs(x)", "Keep the sign.")]
    return Code("twice", key=KEY, groups=groups, mistakes=mistakes, limits=limits or Limits())


def with_body(*lines):
    return "import numpy as np, os, sys, time\ndef double(x):\n" + "".join(f"    {line}\n" for line in lines)
