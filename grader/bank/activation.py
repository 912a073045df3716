"""The sigmoid, as a student's calculator gives it."""

from collections.abc import Sequence
from fractions import Fraction
from math import exp, fsum


def sigmoid(z: Fraction | float) -> float:
    return 1 / (1 + exp(-z))


def softmax(logits: Sequence[float | Fraction]) -> list[float]:
    largest = max(logits)
    powers = [exp(logit - largest) for logit in logits]
    return [power / fsum(powers) for power in powers]
