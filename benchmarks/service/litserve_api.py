"""Projection as a LitServe API. It is pickled to LitServe's workers, so it has its own module."""

from pathlib import Path

import numpy as np
from litserve import LitAPI

from benchmarks.service.rivals import from_base64, open_graph


class Projection(LitAPI):
    def __init__(self, path, **options):
        super().__init__(**options)
        self.path = path

    def setup(self, device):
        self.graph = open_graph(self.path)

    def decode_request(self, request):
        return from_base64(request["image"])

    def batch(self, images):
        return np.stack(images)

    def predict(self, images):
        if images.ndim == 3:
            return self.graph.run(None, {"inputs": images[None]})[0][0]
        return self.graph.run(None, {"inputs": images})[0]

    def encode_response(self, style):
        return {"coordinates": style.tolist()}


class TextProjection(Projection):
    """The same tokenizer, backbone and encoder. Every request is one text, so none is padded."""

    def setup(self, device):
        from tokenizers import Tokenizer

        super().setup(device)
        self.backbone = open_graph(Path(self.path).with_name("backbone.onnx"))
        self.tokenizer = Tokenizer.from_file(str(Path(self.path).with_name("tokenizer.json")))

    def decode_request(self, request):
        return np.array(self.tokenizer.encode(request["text"]).ids)

    def predict(self, tokens):
        rows = np.atleast_2d(tokens)
        embedded = self.backbone.run(None, {"tokens": rows, "mask": np.ones_like(rows)})[0]
        style = self.graph.run(None, {"inputs": embedded})[0]
        return style if tokens.ndim == 2 else style[0]
