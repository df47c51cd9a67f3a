"""Installed outside the checkout: from a wheel, from a git URL, and as the Dockerfile does it.

Each install is real, but borrows its dependencies from the environment that runs the tests.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import httpx
import pytest
import yaml
from packaging.requirements import Requirement

from tests.service.harness import Process, Server, Site

ROOT = Path(__file__).parents[2]
SECRETS = {"LABELSPACE_API_KEY": "key", "POSTGRES_PASSWORD": "password"}


@pytest.fixture(autouse=True)
def no_checkout_on_the_path(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(target, folder, cwd=None):
    """The `bin` of a new environment that has `target` and cannot see the checkout."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed"
    run(folder / "bin/python", *pip, *target, cwd=cwd)
    script = "import labelspace, labelspace_service as s; print(labelspace.__file__, s.__file__)"
    for file in run(folder / "bin/python", "-c", script, cwd=folder).split():
        assert Path(file).is_relative_to(packages)
    return folder / "bin"


def instructions(name):
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [line.removeprefix(name).strip() for line in lines if line.startswith(f"{name} ")]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files as they are now, without what git ignores."""
    folder = tmp_path_factory.mktemp("clone")
    ignored = shutil.ignore_patterns("__pycache__")
    for name in ("model", "service", "migrations"):
        shutil.copytree(ROOT / name, folder / name, ignore=ignored)
    for name in ("pyproject.toml", "constraints.txt", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = "git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *arguments)
    return folder


def test_the_demo_and_the_server_run_from_a_wheel(clone, tmp_path):
    run(
        sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, clone
    )  # via an sdist
    command = install(tmp_path.glob("*.whl"), tmp_path / "venv") / "labelspace"
    with Site(tmp_path, command=[command]) as site:
        environment = os.environ | site.variables() | {"HF_HUB_OFFLINE": "1"}
        demo = json.loads(
            run(command, "demo", "--count=200", "--json", cwd=tmp_path, env=environment)
        )
        assert min(demo["correlation"].values()) > 0.95
        assert (tmp_path / demo["output"]).read_text().count("\n") == 401
        assert "far-left-hp" in (tmp_path / demo["report"]).read_text()
        server = site.serve()
        page = server.get("/").raise_for_status().text
        assets = re.findall(r'(?:src|href)="([^"#:]+\.(?:js|css))', page)
        assert assets and {server.get(asset).status_code for asset in assets} == {200}
        merged = server.result(server.submit("/v1/spaces/sprites/merges", {"to": "hp"}))
        assert merged.content == (tmp_path / demo["output"]).read_bytes()


def test_a_server_from_a_git_url_creates_its_store(clone, sprites, tmp_path):
    command = install([f"git+{clone.as_uri()}"], tmp_path / "venv") / "labelspace"
    with Site(tmp_path, command=[command]) as site:
        server = site.serve("--no-worker")
        assert server.get("/v1/spaces").json()["total"] == 0
        assert server.upload(sprites.archive("squares"))


def test_the_ranges_hold_the_pins_and_no_version_that_is_known_to_fail():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    ranges = {each.name: each.specifier for each in map(Requirement, listed)}
    pins = dict(re.findall(r"(?m)^(\S+)==(\S+)", (ROOT / "constraints.txt").read_text().lower()))
    pins = {name.replace("_", "-"): version for name, version in pins.items()}
    for name, allowed in ranges.items():
        assert pins[name.replace("_", "-")] in allowed, name
    # Several processes cannot start; no backbone can be exported; AVIF cannot be read.
    for name, version in {"uvicorn": "0.50.0", "onnxscript": "0.5.0", "pillow": "11.0.0"}.items():
        assert version not in ranges[name], name


def test_the_compose_file_is_valid_and_needs_its_secrets():
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed.")
    command = "docker-compose", "-f", ROOT / "docker-compose.yml", "config"
    services = yaml.safe_load(run(*command, env=os.environ | SECRETS))["services"]
    assert services.keys() == {"database", "api", "worker"}
    assert services["api"]["volumes"] == services["worker"]["volumes"]
    assert subprocess.run(command, capture_output=True).returncode


def test_the_images_own_commands_run_outside_docker(postgresql, sprites, tmp_path):
    """The build's copies and install, compose's two commands, and the health check."""
    source = tmp_path / "src"
    source.mkdir()
    sent = (ROOT / ".dockerignore").read_text().split()
    for *names, target in (line.split() for line in instructions("COPY") if "--from" not in line):
        for name in names:
            assert f"!{name}" in sent
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
                ROOT / name, source / target
            )
    built = [line for line in instructions("RUN") if line.startswith("pip install")][-1]
    programs = install(shlex.split(built)[2:], tmp_path / "venv", cwd=source)
    assert instructions("USER") == ["1000"]

    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert services["api"]["command"][:-1] == json.loads(instructions("CMD")[0])
    (entrypoint,) = json.loads(instructions("ENTRYPOINT")[0])
    with Site(tmp_path, postgresql.new_database(), [programs / entrypoint]) as site:
        site.settings["api_key"] = "key"
        here = {"0.0.0.0": "127.0.0.1", "8000": "0"}
        serve = [here.get(word, word) for word in services["api"]["command"]]
        server = site.start(Server, [*serve, "--json"])
        site.start(Process, services["worker"]["command"])
        site.cli("space", "import", sprites.exported)
        server.client.headers["Authorization"] = "Bearer key"
        asked = {"dataset": server.upload(sprites.archive("squares"))}
        job = server.submit("/v1/spaces/sprites/relabellings", asked)
        assert server.result(job).text.count("\n") == 401

        python, *check = json.loads(instructions("HEALTHCHECK")[0].partition("CMD")[2])
        check = [word.replace(":8000", f":{httpx.URL(server.url).port}") for word in check]
        run(programs / python, *check)
        server.stop()
        assert subprocess.run([programs / python, *check], capture_output=True).returncode
