"""One self-contained HTML file that shows a space and how far to trust it."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from labelspace.errors import InputError
from labelspace.folders import write_whole
from labelspace.modalities import modality_named
from labelspace.report import sections
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Calibration


def write_report(space: FrozenSpace, path: str | Path) -> None:
    """Write the report on `space`. It has no script, makes no request, and quotes some rows."""
    path = Path(path)
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write the report to {path}. Name a file that ends in .html.")
    page = _render(space)
    try:
        write_whole(path, page.encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _render(space: FrozenSpace) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "whole": "{:,}".format,
        "percent": "{:.0%}".format,
        "decimal": "{:z.2f}".format,
    }
    manifest, pairs = space.manifest, sections.taxonomy_pairs(space)
    crosswalks = sections.crosswalks(space, pairs)
    return templates.get_template("report.html").render(
        space=space,
        manifest=manifest,
        modality=modality_named(space.modality),
        findings=manifest.findings,
        calibrations=[each for each in manifest.additions if isinstance(each, Calibration)],
        rated=[sections.rated(space, name) for name in space.axes if space.scales(name)],
        layers=[each for name in space.axes for each in sections.label_tables(space, name)],
        crosswalks=crosswalks,
        undrawn=len(pairs) - len(crosswalks),
        frames=sections.FRAMES,
        axes=[axis for name in space.axes for axis in sections.axes(space, name)],
    )
