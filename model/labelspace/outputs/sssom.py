"""A crosswalk as a mapping set in SSSOM's TSV."""

import csv
import hashlib
import io
import re
from urllib.parse import quote

import yaml

from labelspace.space.translate.crosswalk import Crosswalk

BASE = "https://labelspace.invalid/"  # SSSOM wants IRIs. These name things, and lead nowhere.
NO_TERM = "sssom:NoTermFound"
# `A skos:broadMatch B` says that B is the broader one.
_PREDICATES = {
    "same": "skos:exactMatch",
    "broader": "skos:narrowMatch",
    "narrower": "skos:broadMatch",
    "overlaps": "skos:relatedMatch",
}
_COLUMNS = (
    *("subject_id", "subject_label", "predicate_id", "object_id", "object_label"),
    *("mapping_justification", "confidence", "comment"),
)


def sssom_text(crosswalk: Crosswalk) -> str:
    space, sides = f"{BASE}{_quoted(crosswalk.space)}/", (crosswalk.source, crosswalk.target)
    source, target = (_prefix(crosswalk.space, name) for name in sides)
    revision = f"{crosswalk.version}.{crosswalk.revision}"
    metadata = {
        "curie_map": {
            source: f"{space}{_quoted(crosswalk.source)}/",
            target: f"{space}{_quoted(crosswalk.target)}/",
            "labelspace": f"{BASE}taxonomies/",
        },
        "mapping_set_id": f"{space}{revision}/{'/'.join(map(_quoted, sides))}",
        "mapping_set_version": revision,
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_tool": "labelspace",
        "subject_source": f"labelspace:{_quoted(crosswalk.source)}",
        "object_source": f"labelspace:{_quoted(crosswalk.target)}",
    }
    text = io.StringIO()
    text.writelines(f"# {line}\n" for line in yaml.safe_dump(metadata, width=10**6).splitlines())
    rows = csv.writer(text, delimiter="\t", lineterminator="\n")
    rows.writerow(_COLUMNS)
    for attribute, entries in crosswalk.attributes.items():
        for label, entry in entries.items():
            found = [
                (relation, name, entry.evidence[name].confidence, entry.evidence[name].rows)
                for name, relation in entry.relations.items()
            ] or [("same", "", round(entry.missing, 3), entry.count)]
            for relation, name, confidence, count in found:
                own, other = (f"{_quoted(attribute)}/{_quoted(each)}" for each in (label, name))
                rows.writerow(
                    [
                        *(f"{source}:{own}", shown(label), _PREDICATES[relation]),
                        *(f"{target}:{other}" if name else NO_TERM, shown(name)),
                        *("semapv:UnspecifiedMatching", confidence),
                        f"{count} rows{as_written(label, name)}",
                    ]
                )
    return with_checksum(text.getvalue())


def shown(label: str) -> str:
    """Its id is exact. This is its name on one line, which no spreadsheet takes for a formula."""
    label = " ".join(label.split())
    return f"'{label}" if label.startswith(tuple("=+-@")) else label


def as_written(subject: str, object_: str) -> str:
    """How a row's comment ends. A reader can then tell whether an id was edited, or a label."""
    return f" of {shown(subject)}, to {shown(object_) or 'nothing'}"


def with_checksum(text: str) -> str:
    return f"# comment: Written by labelspace, with the checksum {_digest(text)}\n{text}"


def _prefix(space: str, taxonomy: str) -> str:
    """One for each taxonomy of each space, so that several sets can be merged."""
    plain = re.sub(r"^[^A-Za-z]+|[^A-Za-z0-9_-]", "", f"{space}_{taxonomy}")
    is_exact = plain == f"{space}_{taxonomy}" and "_" not in space
    return plain if is_exact else f"{plain}_{_digest(f'{space}/{taxonomy}')[:6]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _quoted(name: str) -> str:
    return quote(name, safe="")
