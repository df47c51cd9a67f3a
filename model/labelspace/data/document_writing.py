"""A dataset's documents, handed to the writer of a format of regions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from labelspace.data.dataset import Dataset
from labelspace.formats.regions.conll import ConllWriter
from labelspace.formats.regions.documents import Document, DocumentWriter
from labelspace.modalities.fingerprints import Whole
from labelspace.modalities.image import Images


def open_writer(
    kind: type[DocumentWriter], folder: Path, classes: Sequence[str], datasets: Sequence[Dataset]
) -> DocumentWriter:
    writer = kind(folder, classes)
    if isinstance(writer, ConllWriter):
        heads = (part.table.head.documents for each in datasets for part in each.parts)
        widths = (len(own.tokens[0]) for head in heads for own in head if own.tokens)
        writer.between = max(widths, default=1) - 1
    return writer


def add_document(writer: DocumentWriter, split: str, whole: Whole, document: Document) -> None:
    """A picture's name starts with a number: the sources' own may clash, or lead elsewhere."""
    picture = b""
    if isinstance(whole.content, bytes):
        picture, suffix = Images().as_file(whole.content)
        stem = re.sub(
            r"[^\w.-]", "_", PurePosixPath(document.name.replace("\\", "/")).stem, flags=re.A
        )
        name = f"{writer.splits.total():06}_{stem[:150]}.{suffix.replace('jpeg', 'jpg')}"
        fields = document.fields | {"source_file": document.name}
        document = replace(document, name=name, fields=fields)
    writer.add(split, document, picture)
