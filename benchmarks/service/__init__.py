"""The service beside its rivals, in one run, on the same ONNX graph and cores."""
