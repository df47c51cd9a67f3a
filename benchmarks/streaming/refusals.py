"""How quickly, and in how much memory, input past each default limit is refused."""

import gzip
import http.client
import io
import struct
import tempfile
import time
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
from PIL import Image

from benchmarks.service.target import Target
from benchmarks.streaming.runs import run
from labelspace.limits import Limits
from tests.service.harness import COMMAND, Site

_LIMITS = Limits()


def _zip_that_claims(members, size):
    """A directory of `members` entries of `size` bytes each, which zipfile would take long over."""
    entry = struct.pack("<4s4B4HL2L5H2L", b"PK\x01\x02", 20, 3, 20, *[0] * 7, size, 5, *[0] * 6)
    start, directory = b"PK\x03\x04" + bytes(26), (entry + b"a.png") * members
    counts = members, members, len(directory), len(start)
    end64 = struct.pack("<4sQ2H2L4Q", b"PK\x06\x06", 44, 45, 45, 0, 0, *counts)
    locator = struct.pack("<4sLQL", b"PK\x06\x07", 0, len(start) + len(directory), 1)
    end = struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 0xFFFF, 0xFFFF, *counts[2:], 0)
    return start + directory + end64 + locator + end


def _swelling_zip():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", bytes(2**28))
    return file.getvalue()


def _huge_png():
    file = io.BytesIO()
    Image.new("1", (10_000, 10_000)).save(file, "PNG")
    return file.getvalue()


def _files():
    """Each limit, and the name and content of a file that is past it."""
    labels = "".join(f"text {n},label {n}\n" for n in range(200_000))
    yield "pixels", "a.png", _huge_png()
    yield "image_bytes", "a.png", bytes(_LIMITS.image_bytes + 1)
    yield "text_length", "a.csv", b"text,label\n" + b"word " * 10**6 + b",x\n"
    yield "row_length", "a.csv", b"text,label\n" + b"word " * 10**8
    yield "row_length", "a.json", b'[{"text": "' + b"word " * 10**8
    yield "columns", "a.csv", b"a," * 10**6
    yield "labels_per_taxonomy", "a.csv", f"text,label\n{labels}".encode()
    yield "archive_members", "a.zip", _zip_that_claims(_LIMITS.archive_members + 1, 0)
    yield "archive_bytes", "a.zip", _zip_that_claims(30, 2**32 - 2)
    yield "expansion", "a.zip", _swelling_zip()
    yield "expansion", "a.csv.gz", gzip.compress(bytes(2**26)) * 160
    yield "nesting", "a.json", b"[" * 10**7
    yield "nesting", "a.yaml", b"[" * 10**7
    yield "body_bytes", "a.json", b'{"text": [' + b'"word",' * 10**7 + b'"word"]}'


def _requests():
    """Each limit, and a route, a body and the length that is declared for it."""
    project = "/v1/spaces/vector/project"
    batch = b'{"vectors": %b}' % str(np.zeros((_LIMITS.batch_length + 1, 16)).tolist()).encode()
    yield "batch_length", project, batch, len(batch)
    yield "nesting", project, b"[" * 10**7, 10**7
    yield "body_bytes", project, b"{", _LIMITS.body_bytes + 1
    yield "upload_bytes", "/v1/datasets?filename=a.csv", b"text", _LIMITS.upload_bytes + 1


def _targets(limit, what, message, seconds, megabytes):
    if f"LABELSPACE_MAX_{limit.upper()}" not in message:
        raise RuntimeError(f"{what} was not refused for {limit}: {message[:500]}")
    yield Target(f"{limit}, {what}, seconds", seconds, below=2)
    yield Target(f"{limit}, {what}, MB", megabytes, below=500)


def measure(inputs):
    with tempfile.TemporaryDirectory(dir=inputs.folder) as folder:
        for limit, name, content in _files():
            (path := Path(folder) / name).write_bytes(content)
            command = ["fit", path] if name == "a.yaml" else ["inspect", path]
            flags = ["--label", "x=label"] if limit == "labels_per_taxonomy" else []
            done = run(inputs.home, *command, *flags)
            print(f"       {limit}, {name}: {done}", flush=True)
            yield from _targets(
                limit, name, done.output + done.errors, done.seconds, done.megabytes
            )
    inputs.space("vector")
    with Site(inputs.folder, command=COMMAND) as site:
        server = site.serve()
        server.post("/v1/spaces/vector/project", json={"vectors": [[0] * 16]}).raise_for_status()
        for limit, route, body, length in _requests():
            connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=60)
            headers = {"Content-Type": "application/json", "Content-Length": str(length)}
            start = time.perf_counter()
            connection.request("POST", route, body, headers)
            message = connection.getresponse().read().decode()
            seconds = time.perf_counter() - start
            connection.close()
            yield from _targets(limit, "HTTP", message, seconds, _peak(server.popen.pid))


def _peak(pid):
    """The largest peak, in MB, of a server and the processes that it started. Linux only."""
    family = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    states = (Path(f"/proc/{each}/status").read_text() for each in family)
    return max(int(state.partition("VmHWM:")[2].split()[0]) for state in states) * 1024 / 1e6
