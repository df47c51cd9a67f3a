import json

import pytest

from labelspace.config.reader_options import FileSpec, ReaderOptions
from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.errors import InputError

RATINGS = """\
% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]

[6.2901 - 8.2357]\tSes01F_impro01_F000\tneu\t[2.5000, 2.5000, 3.0000]
C-E2:\tNeutral;\t()
A-E3:\tval 3; act 2; dom  2;\t()

[12.0 - 13.0]\tSes01F_impro01_F001\txxx\t[2.0000, 3.0000, 3.0000]

[9.0000 - 10.4750]\tSes01F_impro01_M000\tfru\t[1.5000, 2.0000, 2.5000]

[20.0 - 21.0]\tSes01F_impro01_M001\tang\t[1.5000, 2.0000, 2.5000]
"""
TRANSCRIPT = """\
Ses01F_impro01_F000 [006.2901-008.2357]: Is this the queue?
M: Mm.
Ses01F_impro01_F001 [012.0000-013.0000]: Oh: I see.
Ses01F_impro01_M000 [009.0000-010.4750]: No, it is not.
"""


@pytest.fixture
def dailydialog(write):
    write("train/dialogues_emotion_train.txt", "0 4 \n1 0 \n6 \n")
    lines = "Hi . __eou__ Hello ! __eou__\nA __eou__ B __eou__ C __eou__\nWhat ? __eou__\n"
    return write("train/dialogues_train.txt", lines)


def test_dailydialog_rejects_a_dialogue_whose_labels_do_not_line_up(read, dailydialog):
    for path in (dailydialog, dailydialog.parent):
        found = read(path, "emotion")
        assert (found.ids, found.samples) == (["0-0", "0-1", "2-0"], ["Hi .", "Hello !", "What ?"])
        assert found.labels == [("neutral",), ("happiness",), ("surprise",)]
        assert [(row.line, row.content) for row in found.rejected] == [(2, "A"), (2, "B"), (2, "C")]


def test_a_corpus_label_can_be_renamed_by_code_or_name(read, dailydialog):
    found = read(dailydialog, "emotion", label_names={"happiness": "joy", "0": "none"})
    assert found.labels == [("none",), ("joy",), ("surprise",)]


def test_emotionlines_takes_context_from_its_own_dialogue_only(read, write):
    dialogues = [
        [{"speaker": "A", "utterance": text, "emotion": label} for text, label in turns]
        for turns in (
            [("a", "joy"), ("b", "non-neutral"), ("c", "joy"), ("d", "fear")],
            [("e", "joy")],
        )
    ]
    found = read(write("friends.json", json.dumps(dialogues)), "emotion", context=2, size=1)
    assert found.samples == ["a", "b\na", "c\nb\na", "d\nc\nb", "e"]
    assert (found.names, found.labels[1]) == (list("abcde"), ())


def test_iemocap_joins_ratings_and_transcripts_in_the_order_of_speaking(read, write, tmp_path):
    write("Session1/dialog/EmoEvaluation/Ses01F_impro01.txt", RATINGS)
    write("Session1/dialog/EmoEvaluation/Categorical/Ses01F_impro01_e2_cat.txt", "one rater")
    write("Session1/dialog/transcriptions/Ses01F_impro01.txt", TRANSCRIPT)
    found = read(tmp_path, "emotion", context=1)
    assert found.names == ["Is this the queue?", "No, it is not.", "Oh: I see."]
    assert found.samples[2] == "Oh: I see.\nNo, it is not."
    assert found.labels == [("neutral",), ("frustration",), ()]
    assert (found.rows[1]["valence"], found.rows[1]["session"]) == ("1.5000", "Session1")
    assert [row.id for row in found.rejected] == ["Ses01F_impro01_M001"]
    assert "no turn id" in found.warnings


def test_emocontext_labels_the_third_turn_and_has_no_quoting(read, write):
    rows = 'id\tturn1\tturn2\tturn3\tlabel\n0\thi\t"hey\tso glad\thappy\n1\ta\tb\t"go"\tangry\n'
    path = write("train.txt", rows)
    assert read(path).samples == ["so glad", '"go"']
    assert read(path, context=1, format="emocontext").samples == ['so glad\n"hey', '"go"\nb']
    assert read(path, context=5).samples[0] == 'so glad\n"hey\nhi'


def test_any_table_can_have_context_once_its_dialogues_are_named(read, write):
    path = write("a.csv", "talk,text,label\n1,a,x\n1,b,x\n2,c,x\n")
    assert read(path, context=1, dialogue="talk").samples == ["a", "b\na", "c"]
    with pytest.raises(InputError, match="Name that column with `dialogue`"):
        read(path, context=1)


@pytest.mark.parametrize(
    ("name", "splits", "rejected", "labels"),
    [  # as the corpora's own papers and readme files give them
        ("goemotions", {"train": 43_410, "dev": 5_426, "test": 5_427}, 0, [28]),
        ("meld", {"train": 9_989, "dev": 1_109, "test": 2_610}, 0, [7, 3]),
        ("emotionlines", {"train": 10_561, "dev": 1_178, "test": 2_764}, 0, [7]),
        ("dailydialog", {"train": 87_170 - 11, "dev": 8_069, "test": 7_740}, 12, [7]),
        ("emobank", {"train": 8_062, "dev": 1_000}, 0, []),
    ],
)
def test_public_corpora_are_read_as_they_lie(shared_data, name, splits, rejected, labels):
    found = inspect_dataset(shared_data / name)
    assert (found.splits, found.rejected, found.modality) == (splits, rejected, "text")
    assert list(map(len, found.labels.values())) == labels


def test_xed_is_read_from_its_two_files(shared_data):
    files = [
        FileSpec(path=shared_data / "xed/en-annotated.tsv", columns=["text", "codes"]),
        FileSpec(path=shared_data / "xed/neu_en.txt", columns=["codes", "text"]),
    ]
    found = inspect_dataset(files, ReaderOptions(labels={"e": "codes"}, label_separator=","))
    neutral = 9_675 - 1  # one line is blank
    assert (found.rows, found.rejected) == (17_528 + neutral, 0)
    assert (list(found.labels["e"]), found.labels["e"]["9"]) == (list("123456789"), neutral)
