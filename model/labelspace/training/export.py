"""Export of a network to ONNX, checked against torch before it is accepted."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from labelspace.errors import FitError
from labelspace.space.runtime import Graph

TOLERANCE = 1e-4


def export_graph(
    network: nn.Module,
    example: Mapping[str, Tensor],
    outputs: Sequence[str],
    path: Path,
    *,
    ragged: bool = False,
) -> None:
    """Write `network` as one file whose batch size, and with `ragged` its length, is free.

    `example` holds real inputs, at least three rows. Two are traced; all of them, and one alone,
    must then give the same outputs in onnxruntime as in torch.
    """
    network = network.cpu().eval()
    free = {0: "batch", 1: "length"} if ragged else {0: "batch"}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            tuple(tensor[:2].clone() for tensor in example.values()),
            input_names=list(example),
            output_names=list(outputs),
            dynamic_shapes=tuple(free for _ in example),
            verbose=False,
        )
    if program is None:
        raise FitError(f"torch could not export {path.name}. Report this with your project file.")
    # Nodes carry stack traces, which would leak the paths of the machine that made them.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.graph.metadata_props.clear()
    program.save(path, external_data=False)
    check_parity(network, example, path)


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
