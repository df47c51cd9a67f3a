"""A crosswalk as a mapping set in SSSOM's TSV, and such a file as rules."""

import csv
import io
from itertools import zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import yaml

from labelspace.data.formats.encoding import read_text
from labelspace.data.formats.sheets.delimited import SEPARATORS
from labelspace.errors import InputError
from labelspace.space.translate.crosswalk import Crosswalk

# `A skos:broadMatch B` says that B is the broader one.
_PREDICATES = {
    "same": "skos:exactMatch",
    "broader": "skos:narrowMatch",
    "narrower": "skos:broadMatch",
    "overlaps": "skos:relatedMatch",
}
_NEEDED = ("subject_id", "predicate_id", "object_id")
_NO_TERM = "sssom:NoTermFound"
_BASE = "https://labelspace.invalid/"  # SSSOM wants IRIs. These name things, and lead nowhere.
_COLUMNS = (
    *("subject_id", "subject_label", "predicate_id", "object_id", "object_label"),
    *("mapping_justification", "confidence", "comment"),
)


def is_sssom(path: Path) -> bool:
    return path.suffix.lower() == ".tsv"


def holds_sssom(path: Path) -> bool:
    """A CSV does only if it has the header, for rules that are written to one are YAML."""
    return is_sssom(path) or (path.suffix.lower() == ".csv" and _table(path) is not None)


def sssom_text(crosswalk: Crosswalk) -> str:
    space = f"{_BASE}{_quoted(crosswalk.space)}/"
    sides = {"source": crosswalk.source, "target": crosswalk.target}
    revision = f"{crosswalk.version}.{crosswalk.revision}"
    metadata = {
        "curie_map": {
            **{prefix: f"{space}{_quoted(name)}/" for prefix, name in sides.items()},
            "taxonomy": f"{_BASE}taxonomies/",
        },
        "mapping_set_id": f"{space}{revision}/{'/'.join(map(_quoted, sides.values()))}",
        "mapping_set_version": revision,
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_tool": "labelspace",
        "subject_source": f"taxonomy:{_quoted(crosswalk.source)}",
        "object_source": f"taxonomy:{_quoted(crosswalk.target)}",
    }
    text = io.StringIO()
    text.writelines(f"# {line}\n" for line in yaml.safe_dump(metadata, width=10**6).splitlines())
    rows = csv.writer(text, delimiter="\t", lineterminator="\n")
    rows.writerow(_COLUMNS)
    how = "semapv:UnspecifiedMatching"
    for attribute, entries in crosswalk.attributes.items():
        for label, entry in entries.items():
            subject = _term("source", attribute, label)
            for name, relation in entry.relations.items():
                evidence = entry.evidence[name]
                found = how, evidence.confidence, f"{evidence.rows} rows"
                rows.writerow(
                    [*subject, _PREDICATES[relation], *_term("target", attribute, name), *found]
                )
            if not entry.relations:
                found = how, round(entry.missing, 3), f"{entry.count} rows"
                rows.writerow([*subject, _PREDICATES["same"], _NO_TERM, "", *found])
    return text.getvalue()


def _quoted(name: str) -> str:
    return quote(name, safe="")


def _term(prefix: str, attribute: str, label: str) -> tuple[str, str]:
    """Its id, which is exact, and its name, which a spreadsheet must not take for a formula."""
    shown = " ".join(label.split())
    return f"{prefix}:{_quoted(attribute)}/{_quoted(label)}", "'" * (shown[:1] in "=+-@") + shown


def sssom_rules(path: Path) -> dict[str, Any]:
    """Each subject may become any of its objects, and is renamed only to one that is the same."""
    if (table := _table(path)) is None:
        raise InputError(
            f"{path.name} is no SSSOM table: no line names the columns {', '.join(_NEEDED)}. "
            "Keep its header, or give rules in a .yaml file."
        )
    stated, rows = table
    objects: dict[tuple[str, str | None, str], dict[str, str]] = {}
    for row in rows:
        if not row["subject_id"] or row["subject_id"] == _NO_TERM or row.get("predicate_modifier"):
            continue
        source, attribute, label = _named(row, "subject", stated)
        own = objects.setdefault((source, attribute, label), {})
        if row["object_id"] != _NO_TERM:
            stated["object_source"], _, name = _named(row, "object", stated)
            own[name] = row["predicate_id"].lower()
    rules = []
    for (source, attribute, label), own in objects.items():
        action: dict[str, Any] = {"restrict": list(own)} if own else {"abstain": True}
        if list(own.values()) == [_PREDICATES["same"].lower()]:
            action = {"rename": next(iter(own))}
        rules.append({"taxonomy": source, "attribute": attribute, "label": label, **action})
    return {"to": stated.get("object_source"), "rules": rules}


def _table(path: Path) -> tuple[dict[str, str], list[dict[str, str]]] | None:
    """What the remarks state, and the rows. A spreadsheet may have saved it in its own way."""
    text = read_text(path)
    for separator in SEPARATORS:
        lines = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        for at, cells in enumerate(lines):
            header = ["_".join(name.lower().split()) for name in cells]
            if set(_NEEDED) <= set(header):
                remarks = (each[0][1:] for each in lines[:at] if each and each[0].startswith("#"))
                return dict(map(_source, remarks)), [
                    dict(zip_longest(header, map(str.strip, each), fillvalue=""))
                    for each in lines[at + 1 :]
                    if each and not each[0].startswith("#")
                ]
    return None


def _source(remark: str) -> tuple[str, str]:
    key, _, value = remark.strip().partition(":")
    return key, unquote(value.strip().strip("'\"").rpartition(":")[2])


def _named(row: dict[str, str], side: str, stated: dict[str, str]) -> tuple[str, str | None, str]:
    """The taxonomy, attribute and label. In another tool's file, an id's prefix is the taxonomy."""
    prefix, _, local = row[f"{side}_id"].partition(":")
    if prefix in ("source", "target") and "/" in local:
        attribute, _, label = local.partition("/")
        return stated.get(f"{side}_source", prefix), unquote(attribute), unquote(label)
    return prefix, None, row.get(f"{side}_label") or unquote(local)
