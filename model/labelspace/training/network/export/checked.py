"""Export of a network to ONNX, checked against torch before it is accepted."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from labelspace.errors import FitError
from labelspace.space.runtime.graphs import Graph

TOLERANCE = 1e-4


def export_graph(
    network: nn.Module,
    example: Mapping[str, Tensor],
    outputs: Sequence[str],
    path: Path,
    *,
    ragged: bool = False,
    plain: bool = False,
) -> None:
    """Write `network` as one file whose batch size, and with `ragged` its length, is free.

    `example` holds real inputs, at least three rows. Two are traced; all of them, and one alone,
    must then give the same outputs in onnxruntime as in torch. A `plain` network has no
    branch that depends on its input.
    """
    network = network.cpu().eval()
    free = {0: "batch", 1: "length"} if ragged else {0: "batch"}
    traced = tuple(tensor[:2].clone() for tensor in example.values())
    names: dict[str, Any] = {"input_names": list(example), "output_names": list(outputs)}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        if not (plain and _traced(network, traced, names, path)):
            _captured(network, traced, names, free, path)
    check_parity(network, example, path)


def _traced(
    network: nn.Module, inputs: tuple[Tensor, ...], names: dict[str, Any], path: Path
) -> bool:
    """Export by tracing, which is seconds quicker. False if this torch no longer can."""
    free = {name: {0: "batch"} for group in names.values() for name in group}
    try:
        torch.onnx.export(network, inputs, path, dynamo=False, dynamic_axes=free, **names)
    except (TypeError, RuntimeError, NotImplementedError):
        return False
    return True


def _captured(
    network: nn.Module,
    inputs: tuple[Tensor, ...],
    names: dict[str, Any],
    free: dict[int, str],
    path: Path,
) -> None:
    shapes = tuple(free for _ in inputs)
    program = torch.onnx.export(network, inputs, dynamic_shapes=shapes, verbose=False, **names)
    if program is None:
        raise FitError(f"torch could not export {path.name}. Report this with your project file.")
    # Nodes carry stack traces, which would leak the paths of the machine that made them.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.graph.metadata_props.clear()
    program.save(path, external_data=False)


def check_parity(network: nn.Module, example: Mapping[str, Tensor], path: Path) -> None:
    graph = Graph(path)
    for rows in (slice(None), slice(0, 1)):
        with torch.no_grad():
            expected = network(*(tensor[rows] for tensor in example.values()))
        actual = graph(**{name: tensor[rows].numpy() for name, tensor in example.items()})
        wanted = [expected] if isinstance(expected, Tensor) else expected
        for ours, theirs in zip(wanted, actual, strict=True):
            scale = max(1.0, float(ours.abs().max()))
            gap = float(np.abs(ours.numpy() - theirs).max()) / scale
            if not gap <= TOLERANCE:
                path.unlink()
                raise FitError(
                    f"The exported {path.name} differs from its network by {gap:.2g}, more than "
                    f"{TOLERANCE:g}, so nothing was saved. Install the pinned versions of torch "
                    "and onnxruntime (constraints.txt) and fit again."
                )
