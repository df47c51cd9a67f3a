"""Spans of texts: the mean state of a span's tokens, after a pretrained model has read the text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from labelspace.errors import InputError
from labelspace.formats.regions.documents import Document
from labelspace.formats.table import without_halves
from labelspace.limits import current_limits
from labelspace.modalities.base import CacheUse, Embedded, Embedder, Front, Given, Prepared
from labelspace.modalities.decoding.texts import text_problem
from labelspace.modalities.fingerprints import Region, Whole
from labelspace.modalities.inputs import Inputs
from labelspace.modalities.readers import Samples
from labelspace.modalities.regions.base import RegionModality, embed_by_document
from labelspace.modalities.regions.token_states import TokenStates
from labelspace.modalities.sources import Part
from labelspace.modalities.text import TextModality

_MARKED = re.compile(r"(?:\[\[|⟦)(.+?)(?:\]\]|⟧)", re.DOTALL)
_AROUND = 110  # characters that are shown on each side of a span
_AT_ONCE = 100_000  # characters, whose tokens' states are held together


class Spans(RegionModality, TextModality):
    name, noun, plural = "spans", "span", "spans"
    document_modality = content_key = "text"
    place = ("start", "end")
    formats = "a CoNLL file, or JSONL with `text` and `spans`"
    json_schema: ClassVar[dict[str, Any]] = {
        "description": "Texts, each with its spans in characters. A result for each span.",
        "examples": [[{"text": "Ada left London.", "regions": [[0, 3], [9, 15]]}]],
    }
    exporter = "labelspace.training.backbones.tokens", "export_token_states"
    default_backbone = "distilbert/distilroberta-base"
    has_spans = True

    def whole(self, content: Any) -> Whole:
        if problem := text_problem(content, current_limits()):
            raise InputError(problem)
        return Whole(without_halves(content))

    def read_document(self, document: Document, part: Part, found: Samples) -> Whole:
        return Whole(self.whole(document.text).content, document)

    def region(self, whole: Whole, place: list[float], number: int = 0) -> Region:
        (start, end), length = map(int, place), len(whole.content)
        if not (0 <= start < end <= length and whole.content[start:end].strip()):
            raise InputError(f"{start} to {end} is no span of a text of {length} characters")
        return Region(whole, (start, end), number)

    def sole_region(self, sample: Any) -> Region:
        """What stands in [[double brackets]], or else all of the text."""
        before, *marked = _MARKED.split(self.whole(sample).content)
        if len(marked) > 2:
            raise InputError("it has several spans in [[brackets]]. Mark one at a time")
        place = [len(before), len(before) + len(marked[0])] if marked else [0, len(before)]
        return self.region(Whole("".join([before, *marked])), [*place])

    def region_name(self, region: Region) -> str:
        text, (start, end) = region.whole.content, map(int, region.edges)
        before = "…" * (start > _AROUND) + text[max(0, start - _AROUND) : start]
        after = text[end : end + _AROUND] + "…" * (len(text) > end + _AROUND)
        return f"{before}⟦{text[start:end]}⟧{after}"

    def document_json(self, regions: Sequence[Region]) -> dict[str, Any]:
        return {"text": regions[0].whole.content, "regions": [each.edges for each in regions]}

    def front(self, inputs: Inputs, embedder: Embedder) -> Front:
        assert inputs.backbone
        states, width = TokenStates(embedder, inputs.backbone), inputs.backbone.width

        def embed(texts: list[list[Region]]) -> Iterator[Embedded]:
            ends = np.cumsum([len(spans[0].whole.content) for spans in texts]) // _AT_ONCE
            for part in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(ends)) + 1):
                found = states([texts[at][0].whole.content for at in part])
                for at, (places, own) in zip(part, found, strict=True):
                    yield np.array([_pooled(places, own, *span.edges) for span in texts[at]])

        def prepare(samples: Given, cache: CacheUse) -> Prepared:
            return Prepared(embed_by_document(samples, embed, embedder, cache, width), {})

        return prepare

    def describe(self, inputs: Inputs) -> list[str]:
        return [f"Spans are read in their texts by {inputs.backbone and inputs.backbone.name}."]


def _pooled(places: Any, states: Embedded, start: float, end: float) -> Embedded:
    """A span of characters that the tokenizer drops takes the token after it."""
    first = min(int(np.searchsorted(places[:, 1], start, "right")), len(states) - 1)
    mean = states[first : max(first + 1, int(np.searchsorted(places[:, 0], end)))].mean(axis=0)
    return np.asarray(mean / (np.linalg.norm(mean) + 1e-12), np.float32)
