"""Projection as a LitServe API. It is pickled to LitServe's workers, so it has its own module."""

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
