"""Torch modules as ONNX graphs."""
