"""Relabelling on a local Ray instance, which stays on loopback."""

import os
import shutil
import subprocess
from pathlib import Path
from unittest.mock import patch

from labelspace_service.operations.rows.ray_runner import _connected
from tests.service.harness import COMMAND


def test_rays_output_equals_the_local_output(fitted, sprites, tmp_path):
    folder = shutil.copytree(sprites.folder / "squares", tmp_path / "squares")
    (folder / "images" / "000123.png").write_bytes(b"damaged")
    fitted.settings["chunk_rows"] = 16  # several windows of chunks
    asked = ["relabel", "sprites", folder / "labels.csv", "--taxonomy=hp", "--label=x=column"]
    asked += ["--to=ap", "-o"]
    assert fitted.cli(*asked, tmp_path / "here.csv")["written"] == 399
    run = subprocess.run(
        [*COMMAND, *asked, tmp_path / "ray.csv", "--ray", "local"],
        env=os.environ | fitted.variables(),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    for name in ("csv", "csv.rejected.csv"):
        assert (tmp_path / f"ray.{name}").read_bytes() == (tmp_path / f"here.{name}").read_bytes()


def test_a_local_instance_asks_no_cloud_where_it_runs(monkeypatch):
    """No instance starts. In its place, Ray's usage report is made as a new head would make it."""
    import ray
    from ray._common.usage import usage_lib

    lookups, started = [], {}

    def report():
        usage_lib.get_cluster_config_to_report(str(Path.home() / "ray_bootstrap_config.yaml"))

    def init(address, **options):
        report()
        started.update(os.environ, address=address, **options)

    monkeypatch.setattr(usage_lib, "get_cloud_from_metadata_requests", lambda: lookups.append(1))
    monkeypatch.setattr(ray, "init", init)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    home = Path.home()
    with patch.dict(os.environ):
        with _connected("local"):
            assert lookups == []
        assert Path.home() == home
    assert (started["address"], started["include_dashboard"]) == ("local", False)
    assert started["RAY_USAGE_STATS_ENABLED"] == started["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    usage_lib.get_cluster_config_to_report(str(home / "no such file.yaml"))
    assert lookups == [1]  # so it was labelspace's file that kept Ray from asking
