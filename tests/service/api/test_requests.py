"""Who may call a server that has no key, and the parts of HTTP that every route shares."""

import socket

import httpx
import pytest

from labelspace_service.api.hosts import Hosts
from tests.service.harness import Site

PROJECT = "/v1/spaces/sprites/project"


def as_page(server, host, origin=None):
    """The headers of a request to the test's own server, as a browser would label it."""
    port = httpx.URL(server.url).port
    headers = {"Host": host, "Origin": origin or f"http://{host}"}
    return {name: value.format(port=port) for name, value in headers.items()}


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("other.example:{port}", None),
        ("localhost.other.example", None),
        ("203.0.113.5:{port}", None),
        ("[", None),
        ("localhost:{port}", "https://other.example"),
        ("localhost:{port}", "http://localhost:1"),
        ("localhost:{port}", "null"),
    ],
)
def test_another_sites_name_or_page_is_refused(served, host, origin):
    server = served.server
    headers, before = as_page(server, host, origin), server.get("/v1/datasets").json()
    for reply in (
        server.post("/v1/datasets?filename=a.csv", content="text,label\nab,c\n", headers=headers),
        server.delete("/v1/spaces/sprites", headers=headers),
        *(server.get(route, headers=headers) for route in ("/v1/spaces", "/metrics", "/")),
    ):
        assert reply.status_code == 403
        assert "LABELSPACE_ALLOWED_HOSTS" in reply.json()["detail"]
    assert server.get("/v1/datasets").json() == before
    assert server.get("/readyz", headers=headers).status_code == 200


def test_a_foreign_name_is_refused_with_no_origin_too(served):
    assert served.server.get("/v1/spaces", headers={"Host": "other.example"}).status_code == 403


def test_the_machines_own_names_are_answered(served):
    for name in ("127.0.0.1", "LocalHost", "localhost.", "[::1]", socket.gethostname()):
        headers = as_page(served.server, name + ":{port}")
        assert served.server.get("/v1/spaces", headers=headers).status_code == 200, name


def test_a_request_from_the_network_may_name_any_address_but_no_foreign_name():
    def objection(host):
        scope = {"method": "GET", "server": ("192.0.2.7", 8000)}
        return Hosts("").objection(scope, {b"host": host, b"origin": b"http://" + host})

    assert objection(b"192.0.2.7:8000") is objection(b"198.51.100.1:80") is None
    assert "own names" in objection(b"other.example:8000")


def test_a_setting_adds_names_and_a_key_lifts_the_check(tmp_path):
    with Site(tmp_path) as site:
        server = site.serve("--no-worker", allowed_hosts="Labels.example, api:8000")
        for host, origin, status in (
            ("api:{port}", None, 200),
            ("labels.example", "https://labels.example:8443", 200),
            ("127.0.0.1:{port}", "https://labels.example", 200),
            ("labels.example:{port}", "http://labels.example:1", 403),
            ("other.example", None, 403),
        ):
            reply = server.get("/v1/spaces", headers=as_page(server, host, origin))
            assert reply.status_code == status, (host, origin)
        server = site.serve("--no-worker", api_key="key")
        headers = as_page(server, "other.example") | {"Authorization": "Bearer key"}
        assert server.get("/v1/spaces", headers=headers).status_code == 200


@pytest.mark.parametrize("route", ["/healthz", "/", "/static/api.js", "/v1/spaces", "/v1/jobs/no"])
def test_head_gives_the_headers_of_get(served, route):
    head, got = served.server.client.head(route), served.server.get(route)
    assert (head.status_code, head.content) == (got.status_code, b"")
    for name in ("Content-Type", "Content-Length"):
        assert head.headers[name] == got.headers[name]


@pytest.mark.parametrize(
    ("route", "methods"),
    [
        ("/v1/datasets", "GET, HEAD, POST"),
        ("/v1/spaces/sprites", "GET, HEAD, DELETE"),
        (PROJECT, "POST"),
        ("/healthz", "GET, HEAD"),
    ],
)
def test_allow_names_every_method(served, route, methods):
    reply = served.server.client.put(route)
    assert (reply.status_code, reply.headers["Allow"]) == (405, methods)


def test_an_unknown_query_parameter_is_named(served, sprites):
    server, image = served.server, sprites.images(1)[0].read_bytes()
    plain = server.post(f"{PROJECT}?taxonomy=hp&prior=uniform", content=image).json()
    reply = server.post(f"{PROJECT}?taxonomy=hp&prior=uniform&abstain_below=", content=image).json()
    (warning,) = reply.pop("warnings")
    assert "'abstain_below'" in warning and reply == plain
    (warning,) = server.get("/v1/spaces?offset=0&limt=1").json()["warnings"]
    assert "'limt'" in warning and "Did you mean 'limit'" in warning
    picture = server.post("/v1/spaces/sprites/decode", params={"a\r\n\u00e9": 1}, json={})
    assert picture.headers["X-Ignored-Parameters"] == "a%0D%0A%C3%A9"
    assert picture.content.startswith(b"\x89PNG")


def test_no_documented_query_parameter_is_called_unknown(served):
    server, table = served.server, "text,label\nab,c\n"
    for reply in (
        server.get("/v1/spaces/sprites/crosswalk?from=hp&to=ap"),
        server.get("/v1/jobs?state=queued&limit=1&offset=0"),
        server.post("/v1/datasets?filename=a.csv&name=a&separator=,", content=table),
    ):
        assert reply.is_success and "X-Ignored-Parameters" not in reply.headers
