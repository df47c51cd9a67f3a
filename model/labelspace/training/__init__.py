"""Networks, objectives, the training loop and ONNX export. Only this package imports torch."""

from labelspace.extras import require

require("fit", "A fit", "torch", "onnx", "sklearn", "threadpoolctl")
