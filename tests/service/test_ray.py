"""Relabelling on a local Ray instance, which stays on loopback."""

import os
import shutil
import subprocess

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


def test_a_local_instance_asks_no_cloud_where_it_runs(tmp_path, monkeypatch):
    """`--ray local` relies on this habit of Ray's, which a new release could drop."""
    from ray._common.usage import usage_lib

    asked = []
    monkeypatch.setattr(usage_lib, "get_cloud_from_metadata_requests", lambda: asked.append(1))
    usage_lib.get_cluster_config_to_report(str(tmp_path / "ray_bootstrap_config.yaml"))
    assert asked == [1]
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    usage_lib.get_cluster_config_to_report(str(tmp_path / "ray_bootstrap_config.yaml"))
    assert asked == [1]
