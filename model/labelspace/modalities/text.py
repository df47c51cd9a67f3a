"""Texts: one column or several, embedded by a pretrained language model."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from labelspace.config.text_files import read_text
from labelspace.errors import InputError
from labelspace.formats.columns import TEXT_NAMES, column_key, texts
from labelspace.formats.error_cells import is_error_cell
from labelspace.formats.table import Chunk
from labelspace.limits import current_limits
from labelspace.modalities.base import (
    CacheUse,
    Embedded,
    Embedder,
    Front,
    Given,
    Modality,
    Prepared,
)
from labelspace.modalities.decoding.texts import prepare_texts, text_problem
from labelspace.modalities.detection import check_column
from labelspace.modalities.inputs import TOKENIZER_FILE, Inputs
from labelspace.modalities.readers import Reader, Samples
from labelspace.modalities.sources import Batch, Part
from labelspace.modalities.tokens import Tokens, embed_tokens


class TextModality(Modality):
    """What texts and spans share: a tokenizer, and a plain text as a sample."""

    has_tokens = True

    def files(self, inputs: Inputs) -> set[str]:
        return {TOKENIZER_FILE}

    def example(self, inputs: Inputs) -> Any:
        return "a"

    def from_body(self, body: bytes, media_type: str) -> Any | None:
        return body.decode(errors="replace") if media_type.startswith("text/plain") else None

    def from_file(self, path: Path) -> Any:
        return read_text(path)


class Texts(TextModality):
    name = noun = "text"
    json_type = str
    column_names = TEXT_NAMES
    exporter = "labelspace.training.backbones.text", "export_pretrained"
    default_backbone: ClassVar[str] = "sentence-transformers/all-MiniLM-L6-v2"
    reads_words = True

    def check_columns(self, part: Part) -> None:
        for column in part.sample:
            # Texts may well end in ".png".
            if column_key(column) not in TEXT_NAMES or column == part.table.sample:
                check_column(part.table, column, self.name)

    def reader(self, part: Part) -> Reader:
        return TextReader(part)

    def front(self, inputs: Inputs, embedder: Embedder) -> Front:
        assert inputs.backbone
        width, padded = inputs.backbone.width, not inputs.backbone.quantised
        tokenize = Tokens(embedder.folder / TOKENIZER_FILE, inputs.backbone.max_tokens or 0)

        def prepare(samples: Given, cache: CacheUse) -> Prepared:
            texts, problems = prepare_texts(list(samples))
            rows, truncated = tokenize(texts)

            def compute(indices: list[int]) -> Embedded:
                wanted = [rows[index] for index in indices]
                return embed_tokens(
                    embedder, wanted, width, padded=padded, on_each_core=embedder.on_each_core
                )

            values = embedder.fetch([text.encode() for text in texts], compute, cache)
            return Prepared(values, problems, truncated)

        return prepare

    def training_columns(self, batch: Batch, inputs: Inputs) -> dict[str, pa.Array]:
        """Under the name that trainers look for, and with any earlier turns."""
        return {"text": pa.array(batch.samples, pa.string())}


class TextReader(Reader):
    """With `context`, a sample is its own turn and then the preceding ones, the nearest first.

    In that order, a text that is too long for the backbone loses its oldest turns. The texts of
    several columns are one sample, with a line break between them.
    """

    def __init__(self, part: Part) -> None:
        table, context = part.table, part.options.context
        if context and not (part.dialogue or table.earlier_turns):
            raise InputError(
                f"{table.name}: `context` needs to know which rows are one conversation. "
                "Name that column with `dialogue`."
            )
        self._table, self._columns = table, part.sample
        self._dialogue = part.dialogue if context else None
        self._earlier = table.earlier_turns[:context]
        self._turns: deque[str] = deque(maxlen=context)
        self._current: str | None = None

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        limits, each = current_limits(), [texts(chunk.table, name) for name in self._columns]
        own = each[0]
        if len(each) > 1:
            own = ["\n".join(filter(str.strip, row)) for row in zip(*each, strict=True)]
        problems = {at: why for at, text in enumerate(own) if (why := text_problem(text, limits))}
        for cells in each:
            for at in (at for at, cell in enumerate(cells) if is_error_cell(cell)):
                problem = f"the text is a spreadsheet's error, {cells[at]}"
                if self._table.has_formulas:
                    problems[at] = problem
                else:  # published corpora have such rows, and count them
                    self._table.warn(f"in line {chunk.lines[at]}, {problem}. It is kept.")
        samples = own
        if self._earlier:
            turns = zip(own, *(texts(chunk.table, name) for name in self._earlier), strict=True)
            samples = ["\n".join(filter(None, row)) for row in turns]
        elif self._dialogue:
            samples = []
            for text, dialogue in zip(own, texts(chunk.table, self._dialogue), strict=True):
                if dialogue != self._current or not dialogue:
                    self._turns.clear()
                    self._current = dialogue
                samples.append("\n".join([text, *filter(None, self._turns)]))
                self._turns.appendleft(text)
        yield Samples(samples, own, problems)
