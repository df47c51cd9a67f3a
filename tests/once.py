"""Costly fixtures, made once for a whole run however many workers it has."""

import os
import shutil

from filelock import FileLock


def run_folder(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


def original(tmp_path_factory, name):
    return run_folder(tmp_path_factory) / f"shared-{name}"


def made_once(tmp_path_factory, name, make):
    """A private copy of the folder that `make(folder)` fills."""
    folder = original(tmp_path_factory, name)
    with FileLock(folder.with_suffix(".lock")):
        if not (done := folder.with_suffix(".done")).exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            done.touch()
    return shutil.copytree(folder, tmp_path_factory.mktemp(name), dirs_exist_ok=True)
