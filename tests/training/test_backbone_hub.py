"""Finding a backbone's files, against a small hub of our own on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import huggingface_hub
import pytest

from labelspace.errors import InputError
from labelspace.training.backbones import DEFAULT_TEXT_BACKBONE, install_backbone, locate

COMMIT = "0" * 40
MODULES = [{"path": "", "type": "Transformer"}, {"path": "1_Pooling", "type": "Pooling"}]
PLAIN = {
    name: f'"{name}"'.encode()
    for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
}
SENTENCES = PLAIN | {
    "modules.json": json.dumps(MODULES).encode(),
    "sentence_bert_config.json": b"{}",
    "1_Pooling/config.json": b"[]",
}
MODELS = {"sentence-transformers/mini": SENTENCES, "bert-tiny": PLAIN}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        path, _, rest = unquote(self.path).partition("?")[0].partition("/resolve/")
        name = path.removeprefix("/api/models").split("/tree/")[0].split("/revision/")[0].strip("/")
        status, headers, files = 200, {"X-Repo-Commit": COMMIT}, MODELS.get(name)
        if files is None:
            code = "GatedRepo" if name == "maker/gated" else "RepoNotFound"
            status, headers, body = 401, {"X-Error-Code": code}, b"{}"
        elif rest:
            body = files[rest.partition("/")[2]]
        elif "/tree/" in path:
            entries = [
                {"type": "file", "path": f, "size": len(b), "oid": "1"} for f, b in files.items()
            ]
            body = json.dumps(entries).encode()
        else:
            body = json.dumps({"id": name, "sha": COMMIT}).encode()
        self.send_response(status)
        headers |= {"ETag": hashlib.sha1(body).hexdigest(), "Content-Length": str(len(body))}
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        url, server.requests = f"http://127.0.0.1:{server.server_port}", 0
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    "absent", ["tokenizer.json", "modules.json", "1_Pooling/config.json", None]
)
def test_what_the_cache_lacks_is_fetched_and_nothing_else(hub, absent):
    for file in SENTENCES.keys() - {absent}:
        huggingface_hub.hf_hub_download("sentence-transformers/mini", file)
    hub.requests = 0
    assert contents(locate("mini")) == SENTENCES
    assert bool(hub.requests) == bool(absent)


def test_a_name_with_no_owner_is_found_and_then_needs_no_network(hub):
    assert contents(locate("bert-tiny")) == PLAIN
    hub.requests = 0
    assert (contents(locate("bert-tiny")), hub.requests) == (PLAIN, 0)


@pytest.mark.parametrize(("name", "cause"), [("maker/gated", "is gated"), ("none", "Cannot fetch")])
def test_a_model_that_cannot_be_fetched_is_named_with_the_token(hub, name, cause):
    with pytest.raises(InputError, match=f"{cause}.*HF_TOKEN") as refused:
        locate(name)
    assert repr(name) in str(refused.value)


def test_a_cached_export_needs_neither_torch_nor_the_network(default_export, hub, tmp_path):
    program = (
        "import pathlib, sys\n"
        "from labelspace.training.backbones import DEFAULT_TEXT_BACKBONE, install_backbone\n"
        "print(install_backbone(DEFAULT_TEXT_BACKBONE, 'text', pathlib.Path()).digest)\n"
        "assert not {'torch', 'transformers', 'sentence_transformers'} & sys.modules.keys()"
    )
    environment = os.environ | {"HF_ENDPOINT": huggingface_hub.constants.ENDPOINT}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment
    )
    assert (printed.decode().strip(), hub.requests) == (default_export.digest, 0)


@pytest.fixture(scope="module")
def default_export(tmp_path_factory):
    return install_backbone(DEFAULT_TEXT_BACKBONE, "text", tmp_path_factory.mktemp("export"))
