"""Records NumPy arithmetic as an ONNX graph, so that one formula serves fitting and serving."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from labelspace.errors import FitError
from labelspace.space.runtime.graphs import Graph

_OPERATORS = {
    **{"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "matmul": "MatMul"},
    **{"exp": "Exp", "log": "Log", "sqrt": "Sqrt", "absolute": "Abs", "sign": "Sign"},
    **{"maximum": "Max", "minimum": "Min"},
}
_OPSET, _IR_VERSION = 18, 9
_TOLERANCE = 1e-4


class _Recording:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> "Traced":
        names = [each.name if isinstance(each, Traced) else self._constant(each) for each in inputs]
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return Traced(self, name)

    def _constant(self, value: Any) -> str:
        """Stored in single precision where that loses nothing."""
        array, name = np.asarray(value, dtype=float), f"c{len(self.constants)}"
        if isinstance(value, list):
            self.constants.append(numpy_helper.from_array(np.array(value, np.int64), name))
            return name
        single = array.astype(np.float32)
        self.constants.append(
            numpy_helper.from_array(single if np.array_equal(single, array) else array, name)
        )
        return self.node("Cast", Traced(self, name), to=TensorProto.DOUBLE).name


class Traced(NDArrayOperatorsMixin):
    """Stands for an array of (batch, width) doubles. Kernel regression sums large terms of both
    signs, so in single precision a row's result would depend on its batch."""

    def __init__(self, recording: _Recording, name: str) -> None:
        self._recording, self.name = recording, name

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.arcsinh:  # onnxruntime has it in single precision only
            return np.sign(self) * np.log(abs(self) + np.sqrt(self * self + 1))
        return self._recording.node(_OPERATORS[ufunc.__name__], *inputs)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is not np.concatenate:
            return NotImplemented
        return self._recording.node("Concat", *arguments[0], **options)

    def sum(self, axis: int, keepdims: bool) -> "Traced":
        return self._recording.node("ReduceSum", self, [axis], keepdims=keepdims)

    def min(self, axis: int, keepdims: bool) -> "Traced":
        return self._recording.node("ReduceMin", self, [axis], keepdims=keepdims)


def export_formula(
    formula: Callable[..., Sequence[Any]],
    example: Mapping[str, NDArray[np.float32]],
    outputs: Sequence[str],
    path: Path,
) -> None:
    """Write `formula` as a graph, and check on `example` that it gives what NumPy gives."""
    expected = formula(*(each.astype(float) for each in example.values()))
    recording = _Recording()
    inputs = [recording.node("Cast", Traced(recording, n), to=TensorProto.DOUBLE) for n in example]
    for name, result in zip(outputs, formula(*inputs), strict=True):
        recording.nodes.append(
            helper.make_node("Cast", [result.name], [name], to=TensorProto.FLOAT)
        )

    def described(names: Any, arrays: Any) -> list[Any]:
        return [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *array.shape[1:]])
            for name, array in zip(names, arrays, strict=True)
        ]

    ends = described(example, example.values()), described(outputs, expected)
    graph = helper.make_graph(recording.nodes, path.stem, *ends, recording.constants)
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    path.write_bytes(model.SerializeToString())
    for ours, theirs in zip(expected, Graph(path)(**example), strict=True):
        if not np.allclose(theirs, ours, _TOLERANCE, _TOLERANCE):
            raise FitError(
                f"The exported {path.name} differs from its formula, so nothing was saved. "
                "Install the pinned version of onnxruntime (constraints.txt) and fit again."
            )
