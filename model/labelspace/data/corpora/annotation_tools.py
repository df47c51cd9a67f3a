"""What the exports of labelling tools, crowd platforms and survey tools mean by their columns."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from labelspace.config.spelling import fold
from labelspace.data.labels.lists import chosen_labels
from labelspace.formats.columns import column_key, texts, values
from labelspace.formats.nested_fields import Derived, field_at, with_columns
from labelspace.formats.table import Chunk, Table

_ANSWERS = {"accept", "reject", "ignore"}
_PRODIGY_COLUMNS = {"inputhash", "taskhash", "viewid", "sessionid"}
# A platform's column, and what it holds for work that the requester did not accept.
_REFUSED_WORK = {"assignmentstatus": "rejected", "assignment:status": "rejected", "tainted": "true"}
_TASK = re.compile(r"(?i)(input|answer|output)[.:]")  # the columns that are not a platform's own
_RESPONSE_IDS = {"responseid", "respondentid"}
_ABOUT_A_RESPONSE = re.compile(  # by Qualtrics and SurveyMonkey
    r"(start|end|recorded)date|status|ipaddress|progress|duration\(inseconds\)|finished"
    r"|recipient\w+|external\w*reference|location(lat|long)itude|distributionchannel|userlanguage"
    r"|collectorid|emailaddress|(first|last)name|customdata\d*"
)


def recognise_export(table: Table) -> Table:
    """`table`, with what the tool that wrote it means by it; any other table as it is."""
    columns = {column_key(name): name for name in table.schema.names}
    if _RESPONSE_IDS & columns.keys() and "startdate" in columns:
        table.asides = [name for key, name in columns.items() if _ABOUT_A_RESPONSE.fullmatch(key)]
    for key in columns.keys() & _REFUSED_WORK:
        return _crowd_work(table, columns[key], _REFUSED_WORK[key])
    return recognise_labelling_tool(table)


def recognise_labelling_tool(table: Table) -> Table:
    """Label Studio or Prodigy."""
    columns = {column_key(name): name for name in table.schema.names}
    annotations = columns.get("annotations") or columns.get("completions")
    if annotations and "data" in columns:
        return _label_studio(table, columns["data"], annotations)
    if "answer" in columns:
        first = set(map(fold, texts(table.head.table, columns["answer"]))) - {""}
        marked = bool(_PRODIGY_COLUMNS & columns.keys())
        alike = table.detected["format"] in ("json", "jsonl") and first <= _ANSWERS
        if first & _ANSWERS and (marked or alike):
            _prodigy(table, columns["answer"], columns.get("accept"))
    return table


def _crowd_work(table: Table, status: str, refused: str) -> Table:
    """Work that its requester rejected rejects its row."""

    why = f"the requester rejected this work (see the column {status!r})"

    def is_refused(chunk: Chunk) -> list[bool]:
        return [fold(cell) == refused for cell in texts(chunk.table, status)]

    def chunks(size: int) -> Iterator[Chunk]:
        return (chunk.rejecting(is_refused(chunk), table.name, why) for chunk in table.chunks(size))

    if count := sum(sum(is_refused(chunk)) for chunk in table.chunks(4096)):
        table.warn(f"the requester rejected the work in {count:,} of the rows, which are left out.")
    names = table.schema.names
    asides = [name for name in names if not _TASK.match(name)] * any(map(_TASK.match, names))
    return replace(table, chunks=chunks, typed=False, asides=asides)


def _prodigy(table: Table, answer: str, choices: str | None) -> None:
    """A task's label holds only where its annotator's answer is `accept`."""
    answers = Counter(fold(c) for chunk in table.chunks(4096) for c in texts(chunk.table, answer))
    table.verdict, table.detected["exported by"] = answer, "Prodigy"
    table.label_columns = [choices] if choices else []
    if refused := answers.total() - answers["accept"] - answers[""]:
        table.warn(
            f"the annotator rejected or ignored the label of {refused:,} of the rows "
            f"(see the column {answer!r}). Those rows are unlabelled."
        )


def _label_studio(table: Table, data: str, annotations: str) -> Table:
    """A column for each field of `data`, and one of votes for each question that was answered."""
    fields: dict[str, None] = {}
    questions: dict[str, bool] = {}  # whether its answers are labels of the whole sample
    spellings: dict[str, str] = {}
    is_export = False
    for chunk in table.chunks(1024):
        for task, given in zip(*(values(chunk.table, c) for c in (data, annotations)), strict=True):
            if not (isinstance(task, dict) and isinstance(given, list | None)):
                return table
            fields |= dict.fromkeys(task)
            is_export |= any(isinstance(each, dict) and "result" in each for each in given or ())
            for results in _results(given):
                for written, labels in results:
                    question = spellings.setdefault(fold(written), written.strip())
                    questions[question] = questions.get(question, False) or labels is not None
    if not is_export:
        return table
    names = table.schema.names
    derived: dict[str, Derived] = {
        f"{data}.{key}": (data, partial(field_at, steps=[key]))
        for key in fields
        if f"{data}.{key}" not in names
    }
    voted = {
        f"{annotations}.{question}" if question in names else question: question
        for question, whole in questions.items()
        if whole
    }
    derived |= {name: (annotations, partial(_votes, question=q)) for name, q in voted.items()}
    table = with_columns(table, derived)
    table.label_columns = table.vote_columns = list(voted)
    table.detected["exported by"] = "Label Studio"
    if others := [question for question, whole in questions.items() if not whole]:
        table.warn(f"the answers to {others} are no labels of a whole sample, and are not read.")
    return table


def _results(annotations: Any) -> Iterator[list[tuple[str, list[str] | None]]]:
    """The questions and labels of each annotation that was not cancelled."""
    for each in annotations or ():
        if isinstance(each, dict) and not (each.get("was_cancelled") or each.get("skipped")):
            results = each.get("result")
            yield [
                (str(result.get("from_name") or "label"), chosen_labels(result["value"]))
                for result in (results if isinstance(results, list) else ())
                if isinstance(result, dict) and isinstance(result.get("value"), dict)
            ]


def _votes(annotations: Any, question: str) -> list[str]:
    votes: list[str] = []
    for results in _results(annotations):
        own = (labels or () for asked, labels in results if fold(asked) == fold(question))
        votes += dict.fromkeys(chain(*own))
    return votes
