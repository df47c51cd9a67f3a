"""What the service is measured against. None of it imports labelspace.

python -m benchmarks.service.rivals NAME ARGUMENT...
"""

import base64
import csv
import io
import json
import multiprocessing
import os
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def open_graph(path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    slower = ["SkipLayerNormFusion"]  # as the service has it
    return onnxruntime.InferenceSession(
        path, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower
    )


def decode(file):
    return np.asarray(Image.open(file).convert("L"))[..., None]


def bare_app():
    """The least that FastAPI can do: no thread, no validation, no log, no metrics."""
    import orjson
    from fastapi import FastAPI, Request, Response

    app, graph = FastAPI(), open_graph(os.environ["RIVAL_GRAPH"])

    @app.post("/predict")
    async def predict(request: Request):
        style = graph.run(None, {"inputs": decode(io.BytesIO(await request.body()))[None]})[0]
        reply = orjson.dumps({"coordinates": style[0].tolist()})
        return Response(reply, media_type="application/json")

    return app


def fastapi(graph, port, processes):
    import uvicorn

    os.environ["RIVAL_GRAPH"] = graph
    uvicorn.run(
        "benchmarks.service.rivals:bare_app",
        factory=True,
        host="127.0.0.1",
        port=int(port),
        workers=int(processes),
        access_log=False,
        proxy_headers=False,
        log_level="warning",
    )


def litserve(graph, port, settings):
    from litserve import LitServer

    from benchmarks.service.litserve_api import Projection, TextProjection

    batch, workers, servers, fast_queue = json.loads(settings)
    kind = TextProjection if Path(graph).with_name("tokenizer.json").exists() else Projection
    api = kind(graph, max_batch_size=batch, batch_timeout=0.002 * (batch > 1))
    server = LitServer(api, accelerator="cpu", workers_per_device=workers, fast_queue=fast_queue)
    server.run(
        host="127.0.0.1",
        port=int(port),
        num_api_servers=servers,
        log_level="warning",
        generate_client_file=False,
        access_log=False,
    )


def from_base64(text):
    return decode(io.BytesIO(base64.b64decode(text)))


def run_files(path, files):
    graph = open_graph(path)
    for start in range(0, len(files), 256):
        graph.run(None, {"inputs": np.stack([decode(file) for file in files[start : start + 256]])})


def loop(graph, table, processes):
    """Decode and run, on every core, and keep nothing."""
    folder, processes = str(Path(table).parent), int(processes)
    with Path(table).open(newline="") as file:
        files = [f"{folder}/{row['file']}" for row in csv.DictReader(file)]
    with multiprocessing.Pool(processes) as pool:
        pool.starmap(run_files, [(graph, files[part::processes]) for part in range(processes)])


def encode(model, table, *batch_sizes):
    """Prints the seconds that `encode` alone takes at each batch size, once it is warm."""
    from sentence_transformers import SentenceTransformer

    with Path(table).open(newline="", encoding="utf-8") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    encoder, seconds = SentenceTransformer(model, device="cpu"), {}
    encoder.encode(texts[:64])
    for size in batch_sizes:
        start = time.perf_counter()
        encoder.encode(texts, batch_size=int(size))
        seconds[size] = time.perf_counter() - start
    print(json.dumps(seconds))


if __name__ == "__main__":
    rivals = {rival.__name__: rival for rival in (fastapi, litserve, loop, encode)}
    rivals[sys.argv[1]](*sys.argv[2:])
