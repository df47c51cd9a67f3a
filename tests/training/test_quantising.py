import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from labelspace.space.runtime.graphs import Graph
from labelspace.training.backbones.quantising import round_weights

PRODUCT = """
<ir_version: 8, opset_import: ["": 17]>
product (uint8[N, K] states) => (int32[N, 64] sums) { sums = MatMulInteger(states, weights) }
"""


@pytest.mark.parametrize(("rows", "width"), [(1, 256), (5, 1537), (40, 384)])
def test_products_of_the_largest_states_do_not_overflow(tmp_path, rows, width):
    matrix = np.random.default_rng(0).uniform(-1, 1, (width, 64)).astype(np.float32)
    weights, steps = round_weights(matrix)
    assert (np.abs(weights * steps - matrix) <= steps * 0.501).all() and steps.max() < 2 / 126
    assert np.abs(weights[:-1:2].astype(int) + weights[1::2]).max() <= 128
    model = parser.parse_model(PRODUCT)
    model.graph.initializer.append(numpy_helper.from_array(weights, "weights"))
    onnx.save(model, path := tmp_path / "product.onnx")
    (sums,) = Graph(path)(states=np.full((rows, width), 255, np.uint8))
    assert (sums == 255 * weights.sum(axis=0)).all()
