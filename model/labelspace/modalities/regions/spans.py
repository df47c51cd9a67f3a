"""Spans of texts: the mean state of a span's tokens, after a pretrained model has read the text."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.formats.regions.documents import Document
from labelspace.formats.table import without_halves
from labelspace.limits import current_limits
from labelspace.modalities.base import CacheUse, Embedded, Embedder, Front, Given, Prepared
from labelspace.modalities.decoding.texts import text_problem
from labelspace.modalities.fingerprints import Region, Whole
from labelspace.modalities.inputs import TOKENIZER_FILE, Backbone, Inputs
from labelspace.modalities.readers import Samples
from labelspace.modalities.regions.base import RegionModality, embed_by_document
from labelspace.modalities.sources import Part
from labelspace.modalities.text import TextModality
from labelspace.modalities.tokens import load_tokenizer, run_in_batches

_MARKED = re.compile(r"(?:\[\[|⟦)(.+?)(?:\]\]|⟧)", re.DOTALL)
_AROUND = 110  # characters that are shown on each side of a span
_AT_ONCE = 100_000  # characters, whose tokens' states are held together
_CONTEXT = 8  # one part in this many of a window, at each end, is read only for the rest's sake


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
        return _SpanFront(embedder, inputs.backbone)

    def describe(self, inputs: Inputs) -> list[str]:
        return [f"Spans are read in their texts by {inputs.backbone and inputs.backbone.name}."]


class _SpanFront:
    def __init__(self, embedder: Embedder, backbone: Backbone) -> None:
        self._embedder, self._backbone = embedder, backbone

    @cached_property
    def _tokenizer(self) -> Any:
        return load_tokenizer(self._embedder.folder / TOKENIZER_FILE)

    def __call__(self, samples: Given, cache: CacheUse) -> Prepared:
        width = self._backbone.width
        return Prepared(embed_by_document(samples, self._embed, self._embedder, cache, width), {})

    def _embed(self, texts: list[list[Region]]) -> Iterator[Embedded]:
        ends = np.cumsum([len(spans[0].whole.content) for spans in texts]) // _AT_ONCE
        for part in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(ends)) + 1):
            found = self._token_states([texts[at][0].whole.content for at in part])
            for at, (places, own) in zip(part, found, strict=True):
                yield np.array([_pooled(places, own, *span.edges) for span in texts[at]])

    def _token_states(self, texts: list[str]) -> list[tuple[NDArray[np.intp], Embedded]]:
        """For each text, its tokens' (start, end) and their states. A text that is too long for
        the backbone is read in windows that overlap."""
        embedder, backbone = self._embedder, self._backbone
        found, windows, kept = [], [], []
        for encoding in self._tokenizer.encode_batch(texts):
            ids, plain = encoding.ids, np.flatnonzero(np.equal(encoding.special_tokens_mask, 0))
            first, last = (plain[0], plain[-1] + 1) if len(plain) else (0, len(ids))
            body, room = ids[first:last], (backbone.max_tokens or 0) - len(ids) + last - first
            states = np.zeros((max(len(body), 1), backbone.width), np.float32)
            found.append((np.reshape(encoding.offsets[first:last], (-1, 2)), states))
            context = 0 if len(body) <= room else room // _CONTEXT
            for start in range(0, len(body), room - 2 * context):
                low = max(0, start - context)
                windows.append([*ids[:first], *body[low : low + room], *ids[last:]])
                kept.append((states[start : start + room - 2 * context], first + start - low))
        padded = not backbone.quantised
        for at, own in run_in_batches(embedder, windows, embedder.on_each_core, padded=padded):
            target, skipped = kept[at]
            target[:] = own[skipped : skipped + len(target)]
        return found


def _pooled(places: Any, states: Embedded, start: float, end: float) -> Embedded:
    """A span of characters that the tokenizer drops takes the token after it."""
    first = min(int(np.searchsorted(places[:, 1], start, "right")), len(states) - 1)
    mean = states[first : max(first + 1, int(np.searchsorted(places[:, 0], end)))].mean(axis=0)
    return np.asarray(mean / (np.linalg.norm(mean) + 1e-12), np.float32)
