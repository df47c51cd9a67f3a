"""A fitted space and all that is done with one, on NumPy and onnxruntime."""
