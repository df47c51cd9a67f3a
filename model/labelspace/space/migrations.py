"""Manifests of earlier formats, brought to the current one as they are read."""

import re
from typing import Any

from labelspace.space.manifest import FORMAT_VERSION


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    """Each step changes `manifest` in place."""
    for step in (_add_grades, _add_kinds)[manifest["format_version"] - 1 :]:
        step(manifest)
    return manifest | {"format_version": FORMAT_VERSION}


def _add_grades(manifest: dict[str, Any]) -> None:
    """1 to 2. Only the first reason's grade was stored. The reasons that only state figures were
    good, and any other was weak."""
    verdict = manifest["verdict"]
    figures = re.compile(r"(?<!labels)(?<!judge)(?<!better): macro-F1 \d|: the datasets overlap: ")
    grades = ["good" if figures.search(each) else "weak" for each in verdict["reasons"]]
    verdict["grades"] = verdict.get("grades") or [verdict["grade"], *grades[1:]]


def _add_kinds(manifest: dict[str, Any]) -> None:
    """2 to 3. Each attribute names its kind of label."""
    for attribute in manifest["attributes"]:
        kind = "bands" if attribute.get("ordered") else "classes"
        attribute["kind"] = "circle" if attribute.get("period") else kind
