"""The negative log-likelihood from `torch.distributions`, for the formulas and for the data."""

from torch import Tensor
from torch.distributions import Normal

from exercises.loss.gaussian_derivation import Params
from grader import engine
from grader.bank import Measured


def nll(given: dict[str, Tensor]) -> Tensor:
    sd = given["s"].exp().sqrt() if "s" in given else given["sigma"]
    logs: Tensor = Normal(given["f"], sd, validate_args=False).log_prob(given["y"])
    return -logs.sum()


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    loss = engine.of_symbols(nll, engine.choose_device(device))
    values = engine.batched(lambda y, f, sd: nll({"y": y, "f": f, "sigma": sd}), variants, device=device)
    return [{"steps": loss, "loss": loss, "value": value} for value in values]
