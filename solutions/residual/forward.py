"""Run the blocks under autograd, and pass a feature map through each candidate branch."""

from torch import Tensor, nn

from exercises.residual.forward import Branch, Params
from grader import engine
from grader.bank import Measured

FUNCTIONS = {"linear": Tensor.clone, "square": Tensor.square, "tanh": Tensor.tanh, "relu": Tensor.relu}


def chain(x: Tensor, blocks: Tensor) -> Tensor:
    for bias, into, out in blocks:
        x = x + out * (bias + into * x).relu()
    return x


def other_chain(symbols: dict[str, Tensor], *curves: str) -> Tensor:
    h = symbols["x"]
    for weight, curve in zip("abc", curves, strict=False):
        h = h + symbols[weight] * FUNCTIONS[curve](h)
    return h


def keeps_shape(branch: Branch, channels: int, side: int, device: engine.Device) -> bool:
    shape: tuple[int, ...] = (channels, side, side)
    for layer in branch.layers:
        shape = engine.describe_layer(nn.Conv2d, shape, shape[0], *layer, device=device).output_shape
    return shape == (channels, side, side)


def measure_all(variants: list[Params], device: engine.Device) -> list[Measured]:
    outputs = engine.batched(chain, variants, device=device)
    gradients = engine.batched_gradients(chain, variants, ["x"], device=device)
    return [
        {
            "output": output,
            "derivative": gradient["x"],
            "unrolled": engine.of_symbols(other_chain, engine.choose_device(device), *p.curves),
            "legal": {str(branch) for branch in p.branches if keeps_shape(branch, *p.shape, device)},
        }
        for p, output, gradient in zip(variants, outputs, gradients, strict=True)
    ]
