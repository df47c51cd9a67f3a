"""Emotion corpora in the layouts in which they are distributed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from labelspace.errors import InputError
from labelspace.formats.base import Folder, Open
from labelspace.formats.columns import column_key, split_in
from labelspace.formats.table import Rejected, Row, Rows, Table, printable, text_table

CORPORA = "dailydialog", "emotionlines", "iemocap", "emocontext"

_DAILYDIALOG_TEXTS = re.compile(r"dialogues_(text|train|validation|test)\.txt", re.IGNORECASE)
_DAILYDIALOG_NAMES = {
    "emotion": ("neutral", "anger", "disgust", "fear", "happiness", "sadness", "surprise"),
    "act": (None, "inform", "question", "directive", "commissive"),
}
_IEMOCAP_FILE = re.compile(r"(.*/)?EmoEvaluation/[^/]+\.txt", re.IGNORECASE)
_IEMOCAP_RATING = re.compile(
    r"\[\s*([\d.]+)\s*-\s*([\d.]+)\s*\]\s+(\S+)\s+(\w+)\s+\[([^,]+),([^,]+),([^,]+)\]"
)
_IEMOCAP_TURN = re.compile(r"(\S+)\s+\[\s*([\d.]+)\s*-\s*([\d.]+)\s*\]:\s?(.*)")
_IEMOCAP_NAMES = {
    **{"neu": "neutral", "hap": "happiness", "sad": "sadness", "ang": "anger", "fea": "fear"},
    **{"fru": "frustration", "exc": "excitement", "sur": "surprise", "dis": "disgust"},
    "oth": "other",
}


def _lines(path: Path, open_file: Open) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    return ((n, line.strip()) for n, line in open_file(path, path.name).lines() if line.strip())


def _table(name: str, kind: str, columns: Sequence[str], rows: Rows) -> Table:
    table = text_table(name, ["id", "dialogue", "text", *columns], rows, {"format": kind})
    return replace(table, sample="text", label_columns=["emotion"], dialogue="dialogue")


def corpus_tables(folder: Folder) -> list[Table]:
    """None, unless the folder is DailyDialog or IEMOCAP."""
    if dialogues := list(filter(is_dailydialog, folder.others)):
        by_split = [file for file in dialogues if split_in(Path(file).name)]
        if by_split or not any(file.endswith("train.zip") for file in folder.others):
            files = by_split or dialogues
            return [read_dailydialog(folder.root / file, file, folder.open) for file in files]
    if ratings := list(filter(_IEMOCAP_FILE.fullmatch, folder.others)):
        return [_read_iemocap(folder, ratings)]
    if folder.options.format == "iemocap":
        raise InputError(
            f"{folder.name} has no Session*/dialog/EmoEvaluation. Name the folder above them."
        )
    return []


def is_dailydialog(name: str) -> bool:
    return _DAILYDIALOG_TEXTS.fullmatch(name.rpartition("/")[2]) is not None


def read_dailydialog(path: Path, name: str, open_file: Open) -> Table:
    """A dialogue on each line of `path`, and its labels on the same line of files beside it."""
    split = split_in(path.name)
    beside = {file.name.lower(): file for file in path.parent.iterdir()}
    ending = path.name.lower().removeprefix("dialogues") if split else ".txt"
    found = {kind: beside.get(f"dialogues_{kind}{ending}") for kind in _DAILYDIALOG_NAMES}
    labels = {kind: file for kind, file in found.items() if file}
    if "emotion" not in labels:
        raise InputError(f"{name} needs dialogues_emotion{ending} beside it. Name the whole zip.")
    lengths = {
        file.name: sum(1 for _ in _lines(file, open_file)) for file in (path, *labels.values())
    }
    if len(set(lengths.values())) > 1:
        raise InputError(f"These files must have a line for each dialogue, but have {lengths}.")

    def rows() -> Iterator[Row | Rejected]:
        files = (_lines(file, open_file) for file in labels.values())
        for dialogue, ((line, text), *others) in enumerate(
            zip(_lines(path, open_file), *files, strict=True)
        ):
            turns = [turn.strip() for turn in text.removesuffix("__eou__").split("__eou__")]
            codes = [written.split() for _, written in others]
            codes[1:] = [each if len(each) == len(turns) else [] for each in codes[1:]]
            for turn, cells in enumerate(zip_longest(turns, *codes, fillvalue="")):
                id = f"{dialogue}-{turn}"
                if len(codes[0]) == len(turns):
                    yield line, [id, str(dialogue), *cells], len(cells[0])
                elif turn < len(turns):  # which turn lacks its label cannot be told
                    problem = f"the dialogue has {len(turns)} turns but {len(codes[0])} labels"
                    yield Rejected(name, line, problem, id, printable(cells[0]))

    table = _table(name, "dailydialog", list(labels), rows)
    table.files, table.folder, table.split = [path, *labels.values()], path.parent, split
    for kind in labels:
        names = enumerate(_DAILYDIALOG_NAMES[kind])
        table.label_names[kind] = {str(code): label for code, label in names if label}
    return table


def _read_iemocap(folder: Folder, ratings: Sequence[str]) -> Table:
    """`ratings` are its EmoEvaluation files. Turns come in the order of speaking."""
    root, open_file = folder.root, folder.open
    pairs = {
        file: ((path := root / file), path.parent.with_name("transcriptions") / path.name)
        for file in ratings
    }
    for file, (_, transcript) in pairs.items():
        if not transcript.is_file():
            raise InputError(
                f"{file} has no transcript. Keep `transcriptions` beside EmoEvaluation."
            )

    def rows() -> Iterator[Row | Rejected]:
        for file, (rated, transcript) in pairs.items():
            spoken: dict[str, tuple[float, int, str]] = {}
            for line, text in _lines(transcript, open_file):
                if turn := _IEMOCAP_TURN.match(text):
                    spoken[turn[1]] = float(turn[2]), line, turn[4]
                else:
                    table.warn("transcript lines that have no turn id are left out.")
            labels = {}
            for line, text in _lines(rated, open_file):
                if not text.startswith("["):
                    continue  # the header, or a single rater's answer
                if not (rating := _IEMOCAP_RATING.match(text)):
                    yield Rejected(file, line, "the line is no rating", content=printable(text))
                elif rating[3] not in spoken:
                    yield Rejected(file, line, "the turn has no transcript", rating[3], text)
                else:
                    labels[rating[3]] = [cell.strip() for cell in rating.groups()[3:]]
            session = next((part for part in Path(file).parts if part.startswith("Session")), "")
            for id in sorted(spoken, key=spoken.__getitem__):
                _, line, text = spoken[id]
                yield line, [id, rated.stem, text, *labels.get(id, [""] * 4), session], len(text)

    columns = ["emotion", "valence", "arousal", "dominance", "session"]
    table = _table(folder.name, "iemocap", columns, rows)
    table.files, table.folder = [path for pair in pairs.values() for path in pair], root
    table.label_names["emotion"], table.unlabelled = dict(_IEMOCAP_NAMES), ["xxx"]
    return table


def recognise_corpus(table: Table) -> str | None:
    """Note what EmotionLines and EmoContext mean by their columns; they are ordinary tables."""
    columns = {column_key(name): name for name in table.schema.names}
    if table.dialogue and {"speaker", "utterance", "emotion"} <= columns.keys():
        kind, table.sample = "emotionlines", columns["utterance"]
        table.label_columns = [columns["emotion"]]
        table.unlabelled = ["non-neutral"]  # the raters reached no majority
    elif {"id", "turn1", "turn2", "turn3"} <= columns.keys() and "turn4" not in columns:
        kind, table.sample = "emocontext", columns["turn3"]
        table.earlier_turns = [columns["turn2"], columns["turn1"]]
    else:
        return None
    table.detected["format"] = kind
    return kind
