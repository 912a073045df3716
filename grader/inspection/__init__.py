"""Find a network by name, and report its layers, its receptive fields and its regions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.errors import InputError

if TYPE_CHECKING:
    from torch import nn

    from grader.inspection.measuring import Inspection
    from grader.inspection.picture import Box


def inspect_network(
    network: nn.Module | str | Path | Sequence[Mapping[str, Any]] | Mapping[str, Any],
    input_shape: Sequence[int] | None = None,
    *,
    case: str | None = None,
    box: Box | None = None,
    picture: bool = False,
    max_regions: int | None = None,
    device: str = "auto",
) -> Inspection:
    """Measure a module, a Python `module:attribute`, or a layer list given as data, JSON text or a file.

    A layer list may be wrapped in an object with `layers`, and defaults for the `input` shape and the `box`.
    From a file with one such object on each line, `case` picks the one with that `id`.
    """
    from grader.engine import EngineError
    from grader.inspection.loading import load_network
    from grader.inspection.measuring import measure_network

    try:
        return measure_network(load_network(network, case), input_shape, box, picture, max_regions, device)
    except EngineError as error:
        raise InputError(str(error)) from error
