"""Manifests of earlier formats, brought to the current one as they are read."""

import re
from typing import Any

from labelspace.space.manifest import FORMAT_VERSION


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    for step in (_graded, _with_kinds)[manifest["format_version"] - 1 :]:
        manifest = step(manifest)
    return manifest | {"format_version": FORMAT_VERSION}


def _graded(manifest: dict[str, Any]) -> dict[str, Any]:
    """1 to 2. Only the first reason's grade was stored. The reasons that only state figures were
    good, and any other was weak."""
    verdict = manifest["verdict"]
    figures = re.compile(r"(?<!labels)(?<!judge)(?<!better): macro-F1 \d|: the datasets overlap: ")
    grades = ["good" if figures.search(each) else "weak" for each in verdict["reasons"]]
    grades = verdict.get("grades") or [verdict["grade"], *grades[1:]]
    return manifest | {"verdict": verdict | {"grades": grades}}


def _with_kinds(manifest: dict[str, Any]) -> dict[str, Any]:
    """2 to 3. Each attribute names its kind of label."""
    attributes = [
        each
        | {
            "kind": "circle"
            if each.get("period")
            else "bands"
            if each.get("ordered")
            else "classes"
        }
        for each in manifest["attributes"]
    ]
    return manifest | {"attributes": attributes}
