"""A text backbone's graph, with its matrix products done in 8-bit integers.

Each token is rounded on a scale of its own, so that no text depends on the others in its batch.
The few numbers of a state that dwarf the rest are first scaled down, and their weights up
(SmoothQuant: Xiao et al. 2023).
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from labelspace.modalities.inputs import BACKBONE_FILE, BACKBONE_WEIGHTS_FILE, TOKENIZER_FILE
from labelspace.modalities.tokens import Tokens, pad
from labelspace.space.runtime.graphs import Graph

_RUNTIME = "com.microsoft"  # the domain of onnxruntime's own operators
_LEAST_SIDE = 128  # of a matrix: with a smaller one, rounding takes longer than it saves
_TINY = np.float32(1e-12)
# Which numbers are large depends on the model, and hardly on the text. With fixed texts, every
# project shares one graph and one cache of embeddings.
_TEXTS = (
    "A short one.",
    "Somewhat longer, so that the others need padding.",
    "Why?",
    "I can't believe it's 3:45 already!",
    "thanks",
    "The committee (founded in 1998) rejected both proposals; nobody was surprised.",
    "where is my order",
    "Oh no... that was awful, and I'm so sorry.",
)


def quantise(source: Path, target: Path, max_tokens: int) -> bool:
    """Write the graph in the folder `source` to `target`. False if it has nothing to round."""
    model = onnx.load(source / BACKBONE_FILE)
    graph = model.graph
    stored = {each.name: each for each in graph.initializer}
    products: dict[str, list[onnx.NodeProto]] = {}  # by the state that they multiply
    for node in graph.node:
        sides = stored[node.input[1]].dims if _multiplies(node, stored) else ()
        if len(sides) == 2 and min(sides) >= _LEAST_SIDE:
            products.setdefault(node.input[0], []).append(node)
    if not products:
        return False
    states = _states(source, list(products), Tokens(source / TOKENIZER_FILE, max_tokens)(_TEXTS)[0])
    written, replaced = _Nodes(), {node.output[0] for own in products.values() for node in own}
    for node in graph.node:
        if node.output[0] not in replaced:
            written.nodes.append(node)
        elif own := products.pop(node.input[0], None):
            weights = {each.output[0]: numpy_helper.to_array(stored[each.input[1]]) for each in own}
            _round_products(written, node.input[0], states[node.input[0]], weights)
    spare = {node.input[1] for node in graph.node if node.output[0] in replaced}
    spare -= {name for node in written.nodes for name in node.input}
    constants = [each for each in graph.initializer if each.name not in spare] + written.constants
    rounded = helper.make_graph(
        written.nodes, graph.name, graph.input, graph.output, constants, value_info=graph.value_info
    )
    operators = [*model.opset_import, helper.make_opsetid(_RUNTIME, 1)]
    rewritten = helper.make_model(rounded, opset_imports=operators, ir_version=model.ir_version)
    apart = (source / BACKBONE_WEIGHTS_FILE).exists()  # one file cannot hold more than 2 GB
    onnx.save(
        rewritten,
        target / BACKBONE_FILE,
        save_as_external_data=apart,
        location=BACKBONE_WEIGHTS_FILE,
    )
    return True


def _multiplies(node: onnx.NodeProto, stored: dict[str, onnx.TensorProto]) -> bool:
    return node.op_type == "MatMul" and node.input[1] in stored and node.input[0] not in stored


def _states(
    source: Path, names: list[str], rows: Sequence[Sequence[int]]
) -> dict[str, NDArray[np.float32]]:
    """(tokens, numbers) for each of these values inside the graph."""
    model = onnx.load(source / BACKBONE_FILE, load_external_data=False)
    outputs = len(model.graph.output)
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    with tempfile.NamedTemporaryFile(dir=source, suffix=".onnx") as file:  # beside its weights
        onnx.save(model, path := Path(file.name))
        graph = Graph(path)
        runs = [graph(tokens=tokens, mask=mask)[outputs:] for tokens, mask in map(pad, zip(rows))]
    return {
        name: np.concatenate([each.reshape(-1, each.shape[-1]) for each in values])
        for name, values in zip(names, zip(*runs, strict=True), strict=True)
    }


class _Nodes:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, output: str = "", domain: str = "") -> str:
        """Inputs that are no names become constants."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"rounded_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain))
        return output

    def _constant(self, value: Any) -> str:
        name = f"rounding_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def round_weights(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Integers, and each column's step.

    A processor without VNNI adds the products of rows 0 and 1, 2 and 3, and so on, in 16 bits.
    States reach 255, so the two weights of such a pair may sum to 128 at most.
    """
    pairs = np.add.reduceat(matrix, range(0, len(matrix), 2))
    steps = np.abs(np.vstack([matrix, pairs])).max(axis=0) / 127 + _TINY
    return np.round(matrix / steps).astype(np.int8), steps


def _round_products(
    add: _Nodes, name: str, seen: NDArray[np.float32], weights: dict[str, NDArray[np.float32]]
) -> None:
    """The products of the state `name` with each of `weights`, under the names of its keys."""
    reach = np.abs(np.hstack(list(weights.values()))).max(axis=1)
    sizes = np.abs(seen).max(axis=0)
    # A number that these few texts left at zero may be large in another.
    smoothing = np.sqrt((np.maximum(sizes, sizes.mean() / 100) + _TINY) / (reach + _TINY))
    high, low = (seen / smoothing).max(axis=1), -(seen / smoothing).min(axis=1)
    # After an activation few numbers are negative, so zero need not lie in the middle.
    zero = min(range(1, 255), key=lambda z: np.square(np.maximum(high / (255 - z), low / z)).sum())
    last, one, offset = np.array([-1]), np.float32(1), np.uint8(zero)
    smooth = add("Mul", name, 1 / smoothing)
    above = add("Div", add("ReduceMax", smooth, last), np.float32(255 - zero))
    below = add("Div", add("ReduceMin", smooth, last), np.float32(-zero))
    step = add("Max", above, below, _TINY)
    integers = add("QuantizeLinear", add("Div", smooth, step), one, offset)
    for output, matrix in weights.items():
        rounded, steps = round_weights(matrix * smoothing[:, None])
        product = add(
            "MatMulIntegerToFloat", integers, rounded, one, steps, offset, domain=_RUNTIME
        )
        add("Mul", product, step, output=output)
