"""A dry run of the intake: what is detected in a dataset, what it holds, and what is wrong."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

import numpy as np
from pydantic import BaseModel

from labelspace.config.modality_names import ModalityName
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import Dataset, open_dataset
from labelspace.data.inspect.duplicates import DuplicateFinder, Duplicates
from labelspace.data.labels.cells import SeveralLabelsError
from labelspace.data.labels.columns import flag_columns, is_voter_name, shared_prefix
from labelspace.data.labels.guessing import guess_labels, is_quantity, is_rating_name
from labelspace.errors import InputError, LimitError, Remedy
from labelspace.formats.columns import listed, values
from labelspace.formats.nested_fields import field_paths
from labelspace.formats.numbers import read_numbers
from labelspace.modalities import modality_named
from labelspace.modalities.column_guessing import guess_id, is_id, weight_columns
from labelspace.modalities.decoding.cells import clean
from labelspace.modalities.detection import MOST_FIELDS
from labelspace.modalities.table import Tables
from labelspace.modalities.vector import Vectors
from labelspace.progress import Progress, silent

_MOST_RATINGS = 8
_MOST_SHOWN = 100  # rejected rows


class InspectedFile(BaseModel):
    name: str
    split: str | None
    detected: dict[str, str]  # format, encoding, separator, layout ...


class RejectedRow(BaseModel):
    file: str
    line: int
    id: str
    reason: str


class Inspection(BaseModel):
    """Counts are of accepted rows: `rows` + `rejected` is all that the dataset holds."""

    rows: int
    rejected: int
    labels: dict[str, dict[str, int]]  # attribute, label
    weighted: dict[str, dict[str, float]] = {}  # the same as sums of weights, if there are any
    unlabelled: dict[str, int]
    splits: dict[str, int]  # "none" where the data does not say
    labels_by_split: dict[str, dict[str, dict[str, int]]]
    modality: ModalityName | None
    columns: list[str]
    sample: list[str]
    label_columns: dict[str, str]  # several of one attribute are joined by commas
    labels_guessed: bool
    options: dict[str, Any]  # reader options that give this reading
    files: list[InspectedFile]
    ignored: int  # files that are no part of the dataset
    rejected_rows: list[RejectedRow]  # the first hundred
    duplicates: Duplicates
    warnings: list[str]


def inspect_dataset(
    data: Any,
    options: ReaderOptions | None = None,
    *,
    modality: str | None = None,
    confine: bool = False,
    progress: Progress = silent,
) -> Inspection:
    """Read every row and decode every file. Label columns are guessed unless some are named."""
    opened = open_dataset(data, options, modality=modality, confine=confine)
    dataset, notes = _with_likely_weight(opened)
    if not (opened.attributes or opened.ratings):
        labelled, guesses = _with_likely_labels(dataset)
        dataset, guesses = _with_likely_ratings(dataset, labelled) or (labelled, guesses)
        notes += guesses
    guessed = bool(dataset.attributes and not opened.attributes)
    found, odd = _inspect(dataset, notes, progress, guessed=guessed)
    # A vector has no room for a missing number, whether that is an empty cell or a -999.
    by_column = dataset.modality == Vectors.name and 0 < len(dataset.vector_columns) <= MOST_FIELDS
    if modality is None and by_column and (odd or (found.rejected and _has_gaps(dataset))):
        table = _reopened(dataset, Tables.name, sample=dataset.parts[0].sample)
        return _inspect(table, notes, progress, guessed=guessed)[0]
    return found


def _inspect(
    dataset: Dataset, notes: list[str], progress: Progress, *, guessed: bool
) -> tuple[Inspection, list[str]]:
    """Also those of its warnings that are about odd values in the sample's columns."""
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    weighted: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    splits: Counter[str] = Counter()
    unlabelled = dict.fromkeys(dataset.attributes, 0)
    rejected, shown, finder = 0, list[RejectedRow](), DuplicateFinder()
    for batch in dataset.batches():
        if dataset.modality and batch.samples is not None:
            batch = batch.without(modality_named(dataset.modality).problems(batch.samples))
        finder.add(batch)
        splits.update(split or "none" for split in batch.splits)
        for attribute, rows in batch.labels.items():
            for (split, labels), count in Counter(zip(batch.splits, rows, strict=True)).items():
                counts[split or "none"][attribute].update(dict.fromkeys(labels, count))
                unlabelled[attribute] += count * (not labels)
            if batch.weights is not None:
                for labels, weight in zip(rows, batch.weights, strict=True):
                    for label in set(labels):
                        weighted[attribute][label] += weight
        rejected += len(batch.rejected)
        for row in batch.rejected[: _MOST_SHOWN - len(shown)]:
            shown.append(RejectedRow(file=row.file, line=row.line, id=row.id, reason=row.reason))
        progress("Reading", splits.total() + rejected, dataset.count())
    order, part = dataset.label_counts(), dataset.parts[0]
    in_order = [split for split in ("train", "dev", "test", "none") if split in splits]
    by_split = {
        split: {
            name: {label: counts[split][name][label] for label in order[name]} for name in order
        }
        for split in in_order
    }
    duplicates = finder.result(dataset.batches())
    odd = _compared({part.table.name: dataset} if splits else {})
    return Inspection(
        rows=splits.total(),
        rejected=rejected,
        labels={
            name: {label: sum(each[name][label] for each in by_split.values()) for label in labels}
            for name, labels in order.items()
        },
        weighted=weighted,
        unlabelled=unlabelled,
        splits={split: splits[split] for split in in_order},
        labels_by_split=by_split,
        modality=dataset.modality,
        columns=dataset.schema.names,
        sample=part.sample,
        label_columns={
            name: ",".join(held.columns)
            for each in dataset.parts[::-1]
            for name, held in each.labels.items()
        },
        labels_guessed=guessed,
        options=part.options.given(),
        files=[
            InspectedFile(
                name=each.table.name,
                split=each.source.split or each.table.split,
                detected=each.table.detected,
            )
            for each in dataset.parts
        ],
        ignored=sum(source.ignored for source in dataset.sources),
        rejected_rows=shown,
        duplicates=duplicates,
        warnings=[
            *notes,
            *_missing_sample(dataset),
            *_once_merged(order, unlabelled),
            *dataset.warnings,
            *odd,
            *_duplicate_warnings(duplicates),
        ],
    ), odd


def compare_inspected(inspected: Mapping[str, tuple[Any, Inspection]]) -> list[str]:
    """How the columns of these datasets differ, besides what each one's inspection has said."""
    modality = shared_modality([found for _, found in inspected.values()])
    if not (modality and modality_named(modality).by_column):
        return []
    datasets = {
        name: _reopened(
            open_dataset(data, ReaderOptions(**found.options)),
            modality,
            **found.options | {"sample": found.sample},
        )
        for name, (data, found) in inspected.items()
    }
    said = {
        warning.partition(" holds ")[2]
        for _, found in inspected.values()
        for warning in found.warnings
    }
    return [each for each in _compared(datasets) if each.partition(" holds ")[2] not in said - {""}]


def shared_modality(inspections: Sequence[Inspection]) -> str | None:
    """That of a space for all of these. Columns of numbers are a table, beside one."""
    found = {
        Tables.name if each.sample[1:] and each.modality == Vectors.name else each.modality
        for each in inspections
    }
    own = {each.modality for each in inspections}
    return own.pop() if len(own) == 1 else found.pop() if len(found) == 1 else None


def _compared(datasets: Mapping[str, Dataset]) -> list[str]:
    first = next(iter(datasets.values()), None)
    if not (first and first.modality and first.has_samples):
        return []
    return modality_named(first.modality).compare(datasets)


def _reopened(dataset: Dataset, modality: str | None = None, **options: Any) -> Dataset:
    chosen = ReaderOptions(**options)
    sources = [replace(s, options=chosen.over(s.options), origin=s) for s in dataset.sources]
    return Dataset(sources, modality)


def _has_gaps(dataset: Dataset) -> bool:
    for part in dataset.parts:
        if (reader := part.reader()) is None:
            continue
        for chunk in part.table.chunks(4096):
            for at in (at for samples in reader.read(chunk) for at in samples.problems):
                row = chunk.table.slice(at, 1)
                if any(clean(values(row, column)[0]) is None for column in part.sample):
                    return True
    return False


def _with_likely_weight(dataset: Dataset) -> tuple[Dataset, list[str]]:
    part = dataset.parts[0]
    stated = part.sample if part.options.sample is not None else []
    found = [
        column for column in weight_columns(part.table) if column not in (*stated, *part.taken)
    ]
    if part.weight or not found or any(found[0] not in p.table.schema.names for p in dataset.parts):
        return dataset, []
    note = (
        f"{part.table.name}: {found[0]!r} is taken as each row's weight, and so as no part of its "
        "sample. If it is one, list it in `sample`."
    )
    return _reopened(dataset, weight=found[0]), [note]


def _with_likely_labels(dataset: Dataset) -> tuple[Dataset, list[str]]:
    part = dataset.parts[0]
    stated = part.options.sample is not None
    numbers = not stated and bool(dataset.vector_columns)  # one of which may be the label
    sample = [] if numbers else part.sample
    taken = [*sample, *filter(None, (part.id, part.split, part.weight, part.dialogue))]
    groups, by_name = guess_labels(part.table, taken, numbers_are_sample=numbers)
    notes = []
    for group in groups:
        if (flags := flag_columns(part.table, group)) and len(flags) < len(group) - 1:
            group[:] = [column for column in group if column not in flags]
            notes.append(
                f"{part.table.name}: {listed(flags)} looks like a remark on a row, and is not "
                f"taken as a label beside {listed(group)}. If it is one, list it with them."
            )
    columns = [column for group in groups for column in group]
    labels = {_attribute(group): group if group[1:] else group[0] for group in groups}
    guess: dict[str, Any] = {"labels": labels}
    id = None if part.id else guess_id(part.table, [*taken, *columns])
    if id and all(id in each.table.schema.names for each in dataset.parts):
        guess["id"] = id
    if not by_name:
        notes.append(
            f"{part.table.name}: no column is named as labels are, so those whose values repeat "
            f"were taken: {', '.join(columns)}. That is a guess. {Remedy.LABELS}"
        )
    while columns:
        try:
            labelled = _reopened(dataset, **guess)
            labelled.count()
        except SeveralLabelsError as error:
            guess["label_separator"] = error.separator
            notes.append(f"{error} It was read as several here.")
        except InputError as error:  # too many labels, or a file without that column
            cause = "" if isinstance(error, LimitError) else f" {error}"
            return dataset, [f"{', '.join(columns)} cannot be the labels.{cause} Name them."]
        else:
            return labelled, notes
    return dataset, ["No column looks like labels. If one is, name it."]


def _with_likely_ratings(dataset: Dataset, labelled: Dataset) -> tuple[Dataset, list[str]] | None:
    """Columns of numbers that are no part of the sample, or that are named as ratings are. None if
    some of the labels that were guessed are no such numbers."""
    part, guessed = dataset.parts[0], labelled.parts[0].taken
    counts = labelled.label_counts() if labelled.attributes else {}
    if counts and (part.table.label_names or not all(starmap(is_quantity, counts.items()))):
        return None
    numbers = [
        column
        for column in part.table.schema.names
        if column not in part.taken and not is_id(part.table, column)
        if np.isfinite(read_numbers(part.table.head.table, column, ".")).mean() > 0.5
        or np.isfinite(read_numbers(part.table.head.table, column, ",")).mean() > 0.5
        if column not in part.sample
        or column in guessed
        or (part.options.sample is None and is_rating_name(column))
    ]
    if not 0 < len(numbers) <= _MOST_RATINGS:
        return None
    ratings: dict[str, Any] = {_attribute([column]): column for column in numbers}
    if numbers[1:] and all(map(is_voter_name, numbers)):
        ratings = {"rating": numbers}
    note = (
        f"{part.table.name}: no column looks like labels, so {listed(numbers)} was taken as "
        "ratings. That is a guess: name them, or the labels, if it is wrong."
    )
    return _reopened(dataset, ratings={"rating": ratings}), [note]


def _missing_sample(dataset: Dataset) -> list[str]:
    part = dataset.parts[0]
    if dataset.has_samples or part.options.sample is not None:
        return []
    columns = listed([*part.table.schema.names, *field_paths(part.table)], 20)
    return [
        f"{part.table.name} has no sample column: none looks like texts, files or numbers, so "
        f"only labels are read. A fit needs samples. Name one of {columns} with `sample`."
    ]


def _once_merged(counts: dict[str, dict[str, int]], unlabelled: dict[str, int]) -> list[str]:
    """A CSV keeps a merged cell's value in its first row only."""
    return [
        f"Attribute {name!r}: each label stands in one row, and {unlabelled[name]:,} have none. "
        "If its cells were merged in a workbook, name that workbook, or fill the labels down."
        for name, labels in counts.items()
        if set(labels.values()) == {1} and unlabelled[name] >= len(labels) > 1
    ]


def _attribute(columns: list[str]) -> str:
    """A name that can start the names of output columns."""
    column = shared_prefix(columns) if columns[1:] else columns[0]
    column = "" if columns[1:] and is_voter_name(columns[0]) else column
    name = "_".join("".join(c if c.isalnum() else " " for c in column.lower()).split())[:40]
    return name or "label"


def _duplicate_warnings(found: Duplicates) -> list[str]:
    remarks = {
        "Samples that stand in more than one split, which flatters scores": found.across_splits,
        "Samples with different labels in different rows, each a vote": found.conflicting,
        "Rows that repeat an id of their split": found.repeated_ids,
    }
    return [f"{what}: {count:,}. All are kept." for what, count in remarks.items() if count]
