"""Seeded: a file gives the same rows however it was saved, with at most its encoding stated."""

import csv
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.inspect.inspection import inspect_dataset

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
line_ends = st.sampled_from(["\n", "\r\n", "\r", "\n\n"])
cases = st.sampled_from([str.lower, str.upper, str.title])

MOODS = ["anger", "fear", "joy"]
TEXTS = [f"the café was shut, so on day {n} we left" for n in range(12)]
ONE = [(MOODS[n % 3],) for n in range(12)]
SOME = [(MOODS[n % 3], MOODS[n % 3 - 1])[: 1 + (n < 3)] for n in range(12)]


def with_texts(header, cells, labels):
    rows = [[text, *cells(own)] for text, own in zip(TEXTS, labels, strict=True)]
    return ["text", *header], rows, TEXTS, labels


def as_choices(labels):
    return json.dumps({"choices": labels}) if labels[1:] else labels[0]


# A header and rows, then the samples and labels that they hold.
TABLES = {
    "printed lists": with_texts(["labels"], lambda own: [np.array(own)], SOME),
    "joined labels": with_texts(["label"], lambda own: ["#".join(own)], SOME),
    "choices": with_texts(["annotator", "sentiment"], lambda own: [1, as_choices(own)], SOME),
    "one-hot": with_texts(MOODS, lambda own: [int(mood in own) for mood in MOODS], ONE),
    "votes": with_texts(["rater_1", "rater_2", "rater_3"], list, [(*o, *o, "joy") for o in ONE]),
    "verdicts": with_texts(
        ["label", "_input_hash", "answer"],
        lambda own: [*own, 7, "accept"] if own else ["joy", 7, "reject"],
        [(), *ONE[1:]],
    ),
    "pairs": (
        ["premise", "hypothesis", "label"],
        [[text, "it was shut", *own] for text, own in zip(TEXTS, ONE, strict=True)],
        [f"{text}\nit was shut" for text in TEXTS],
        ONE,
    ),
    "signs": (
        ["share", "price", "label"],
        [[f"{25 * n}%", f"£1,20{n % 9}.50", *own] for n, own in enumerate(ONE)],
        [[n / 4, 1200.5 + n % 9] for n in range(12)],
        ONE,
    ),
}


def arff(case):
    header = [f"{case('@relation')} moods", f"{case('@attribute')} text {case('string')}"]
    header += [f"{case('@attribute')} mood {{{','.join(MOODS)}}}", case("@data")]
    return header + [f"'{text}',{mood}" for text, (mood,) in zip(TEXTS, ONE, strict=True)]


def fasttext(case):
    return [f"{case('__label__')}{mood} {text}" for text, (mood,) in zip(TEXTS, ONE, strict=True)]


def label_studio(case):
    results = ([{"from_name": case("mood"), "value": {"choices": own}}] for own in ONE)
    tasks = [
        {case("data"): {case("text"): text}, case("annotations"): [{"result": result}]}
        for text, result in zip(TEXTS, results, strict=True)
    ]
    return json.dumps(tasks, indent=1, ensure_ascii=False).splitlines()


@pytest.fixture(scope="module")
def guessed(read):
    def guessed(files, encoding, name=""):
        with tempfile.TemporaryDirectory() as folder:
            for file, content in files.items():
                Path(folder, file).parent.mkdir(exist_ok=True)
                Path(folder, file).write_bytes(content.encode(encoding))
            stated = ReaderOptions(encoding=None if encoding.startswith("utf-8") else encoding)
            options = inspect_dataset(Path(folder, name), stated).options
            found = read(Path(folder, name), None, **options)
        assert found.rejected == []
        return found.samples, [tuple(map(str.lower, own)) for own in found.labels]

    return guessed


@pytest.mark.parametrize("kind", TABLES)
@seeded
@given(
    mark=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from([[], [["Spring survey"], []], [["Spring survey"], ["Made", "in May"]]]),
    gap=st.integers(0, 12),
    end=line_ends,
    encoding=encodings,
    case=cases,
)
def test_a_table(guessed, kind, mark, quoting, title, gap, end, encoding, case):
    header, rows, samples, labels = TABLES[kind]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=mark, quoting=quoting, lineterminator=end)
    writer.writerows([*title, map(case, header), *rows[:gap], [""] * len(header), *rows[gap:]])
    assert guessed({"a.csv": file.getvalue()}, encoding, "a.csv") == (samples, labels)


@pytest.mark.parametrize("lines", [arff, fasttext, label_studio])
@seeded
@given(end=line_ends, encoding=encodings, case=cases)
def test_a_file_of_lines_with_no_telling_name(guessed, lines, end, encoding, case):
    assert guessed({"upload": end.join(["", *lines(case)])}, encoding, "upload") == (TEXTS, ONE)


@seeded
@given(end=line_ends, encoding=encodings, case=cases)
def test_texts_in_class_folders(guessed, end, encoding, case):
    names = (case(f"{mood}/{n}.txt") for n, (mood,) in enumerate(ONE))
    samples, labels = guessed({n: t + end for n, t in zip(names, TEXTS, strict=True)}, encoding)
    assert dict(zip(samples, labels, strict=True)) == dict(zip(TEXTS, ONE, strict=True))
