"""What each axis means: the labels at its ends, and a traversal or typical rows along it."""

import base64
import io
from dataclasses import dataclass

from labelspace.labels.records import Example
from labelspace.report._labels import layers
from labelspace.space.decoding import shows_pictures, traverse
from labelspace.space.loaded import FrozenSpace

FRAMES = 9  # of a traversal
_AT_EACH_END = 3
_MOST_TRAVERSALS = 8


@dataclass(frozen=True)
class Axis:
    name: str  # as an output's column
    index: int
    share: float | None  # of the variance between labels
    sd: float
    low: list[str]
    high: list[str]
    strip: str | None  # a PNG in base64
    examples: list[Example]


def axes(space: FrozenSpace, name: str) -> list[Axis]:
    attribute, decodes = space.attribute(name), shows_pictures(space)
    labels = [label for _, layer in layers(space, name) for label in layer.labels]
    typical = space.manifest.findings.axis_examples
    examples = {each.axis: each.examples for each in typical if each.attribute == name}
    found = []
    for axis in range(attribute.axes):
        along = [label.name for label in sorted(labels, key=lambda label: label.mean[axis])]
        ends = min(_AT_EACH_END, len(along) // 2)
        found.append(
            Axis(
                name=f"{name}_{axis}",
                index=axis,
                share=attribute.shares[axis] if attribute.shares else None,
                sd=attribute.sd[axis],
                low=list(dict.fromkeys(along))[:ends],
                high=list(dict.fromkeys(reversed(along)))[:ends],
                strip=_strip(space, name, axis) if decodes and axis < _MOST_TRAVERSALS else None,
                examples=examples.get(axis, []),
            )
        )
    return found


def _strip(space: FrozenSpace, attribute: str, axis: int) -> str:
    file = io.BytesIO()
    traverse(space, attribute, axis, steps=FRAMES).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
