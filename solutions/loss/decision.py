"""The modes of torch's distributions."""

from torch import Tensor
from torch.distributions import Bernoulli, Categorical, Normal

from exercises.loss.decision import Params
from grader import engine
from grader.bank import Measured


def modes(outputs: str, binary: Tensor, threshold: Tensor, classes: Tensor, normals: Tensor) -> Measured:
    logits = outputs == "logits"
    # Weighting the odds by the costs moves the threshold to a half. A half rounds to the even label, 0.
    weighted = (binary if logits else binary.logit()) - threshold.logit()
    return {
        "labels": Bernoulli(logits=weighted, validate_args=False).mean.round(),
        "classes": Categorical(logits=classes if logits else classes.log(), validate_args=False).mode + 1,
        "values": Normal(normals[:, 0], normals[:, 1], validate_args=False).mode,
    }


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    return engine.batched(modes, variants, device=device)
