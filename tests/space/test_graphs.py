import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from labelspace.space.runtime import graphs

PRODUCT = """
<ir_version: 8, opset_import: ["": 17]>
product (uint8[4, 256] states) => (int32[4, 64] sums) { sums = MatMulInteger(states, weights) }
"""


@pytest.mark.parametrize("careful", [False, True])
def test_products_of_the_largest_8_bit_numbers_are_exact(tmp_path, monkeypatch, careful):
    if careful:
        monkeypatch.setattr(graphs, "_has_vnni", lambda: False)
    model, weights = parser.parse_model(PRODUCT), np.full((256, 64), 127, np.int8)
    model.graph.initializer.append(numpy_helper.from_array(weights, "weights"))
    onnx.save(model, path := tmp_path / "product.onnx")
    (sums,) = graphs.Graph(path)(states=np.full((4, 256), 255, np.uint8))
    assert (sums == 255 * 127 * 256).all()
