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
