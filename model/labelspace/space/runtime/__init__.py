"""Running ONNX graphs, and preparing samples for them."""
