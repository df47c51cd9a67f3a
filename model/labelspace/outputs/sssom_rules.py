"""A mapping set in SSSOM's TSV, ours or another tool's, read as rules."""

import codecs
import csv
import io
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from labelspace.errors import InputError
from labelspace.labels.targets import LabelFinder
from labelspace.outputs.sssom import BASE, NO_TERM, as_written, shown
from labelspace.space.manifest import Taxonomy

_SIDES = ("subject", "object")
# Predicates, without their prefixes.
_SAME = {"exactmatch", "equivalentclass", "equivalentproperty", "sameas"}
_MATCHES = _SAME | {"closematch", "broadmatch", "narrowmatch", "relatedmatch", "hasdbxref"}
_MATCHES |= {"subclassof", "superclassof", "subpropertyof", "seealso"}
_DENIES = {"differentfrom": _SAME, "disjointwith": _MATCHES}

Row = dict[str, str]


class _Term(NamedTuple):
    taxonomy: str | None  # None until it is known
    attribute: str | None
    label: str | None  # None where no term was found


class _Mapping(NamedTuple):
    subject: _Term
    object: _Term
    asserts: set[str]  # predicates
    denies: set[str]


def holds_sssom(path: Path) -> bool:
    """A CSV does only if it has the header, for rules that are written to one are YAML."""
    return path.suffix.lower() == ".tsv" or (path.suffix.lower() == ".csv" and bool(_table(path)))


def sssom_rules(path: Path, taxonomies: Mapping[str, Taxonomy], to: str | None) -> dict[str, Any]:
    """A label may become those that it matches, and never one whose match is denied.

    It is renamed only to one that is the same. A mapping holds both ways, so it does not matter
    on which side `to` stands.
    """
    mappings = list(_mappings(path, taxonomies, to))
    if to is None and len(targets := {each.object.taxonomy for each in mappings} - {None}) != 1:
        raise InputError(f"{path.name} maps to several taxonomies, or to none. Give `to`.")
    to = to or targets.pop()
    stated, implied = defaultdict(list), defaultdict(list)
    for each in mappings:
        if each.subject.label is not None and each.object.taxonomy == to:
            stated[each.subject].append(each)
        elif each.object.label is not None and each.subject.taxonomy == to:
            implied[each.object].append(each._replace(subject=each.object, object=each.subject))
    rules = [
        {**term._asdict(), **_action(term, stated[term], implied[term], taxonomies.get(to or ""))}
        for term in dict.fromkeys([*stated, *implied])
    ]
    if not rules:
        raise InputError(f"{path.name} maps nothing to or from {to!r}. Check `to`, and its rows.")
    return {"to": to, "rules": rules}


def _action(
    term: _Term, stated: list[_Mapping], implied: list[_Mapping], target: Taxonomy | None
) -> dict[str, Any]:
    """The matches that are stated of a label itself outrank those that point at it."""
    matches = [each for each in stated if each.asserts] or [e for e in implied if e.asserts]
    holds, denied = (defaultdict[str | None, set[str]](set) for _ in range(2))
    for each in matches:
        holds[each.object.label] |= each.asserts
    for each in (each for each in (*stated, *implied) if each.denies):
        denied[each.object.label] |= each.denies
    allowed = [name for name, own in holds.items() if name is not None and own - denied[name]]
    if allowed:
        is_same = len(allowed) == 1 and (holds[allowed[0]] - denied[allowed[0]]) & _SAME
        return {"rename": allowed[0]} if is_same else {"restrict": allowed}
    if target and None not in holds:
        never = [name for name in denied if name is not None]
        layers = (each for each in target.layers if term.attribute in (None, each.attribute))
        for names in ([label.name for label in layer.labels] for layer in layers):
            if None not in (found := set(map(LabelFinder(names), never))):
                allowed = [name for at, name in enumerate(names) if at not in found]
                break
        else:
            raise InputError(f"{target.name!r} lacks one of the labels {never}. Check their rows.")
    return {"restrict": allowed} if allowed else {"abstain": True}


def _mappings(path: Path, taxonomies: Mapping[str, Taxonomy], to: str | None) -> Iterator[_Mapping]:
    if not (table := _table(path)):
        raise InputError(
            f"{path.name} is no SSSOM table: no line names the columns subject_id, predicate_id "
            "and object_id. Keep its header, or give rules in a .yaml file."
        )
    metadata, rows = table
    unknown = set()
    for line, cells in rows.items():
        # What the set states, such as `subject_source`, holds for each row that does not.
        row = defaultdict(str, metadata | {key: cell for key, cell in cells.items() if cell})
        predicate = _local(row["predicate_id"]).lower()
        if predicate not in _MATCHES and predicate not in _DENIES:
            unknown.add(row["predicate_id"])
            continue
        try:
            terms = _terms(row, taxonomies, to)
        except InputError as error:
            raise InputError(f"{path.name}, line {line}: {error}") from None
        if row["predicate_modifier"].lower() != "not":
            yield _Mapping(*terms, {predicate} & _MATCHES, _DENIES.get(predicate, set()))
        elif predicate in _MATCHES and None not in (term.label for term in terms):
            yield _Mapping(*terms, set(), _SAME if predicate in _SAME else {predicate})
    if unknown:
        warnings.warn(
            f"{path.name}: rows with the predicates {sorted(unknown)} make no rules, since those "
            "do not say whether two labels match.",
            stacklevel=2,
        )


def _terms(row: Row, taxonomies: Mapping[str, Taxonomy], to: str | None) -> tuple[_Term, _Term]:
    terms = [_term(row, side, taxonomies) for side in _SIDES]
    of_ids = [term.label or "" for term in terms]
    of_cells = [row[f"{side}_label"] or own for side, own in zip(_SIDES, of_ids, strict=True)]
    of_cells = [
        own if shown(own).lstrip("'") == shown(cell).lstrip("'") else cell
        for own, cell in zip(of_ids, of_cells, strict=True)
    ]
    if of_ids != of_cells and not row["comment"].endswith(as_written(*of_cells)):
        if not row["comment"].endswith(as_written(*of_ids)):
            raise InputError(
                f"its ids say {of_ids}, and its labels {of_cells}. Make them agree, or empty the "
                "labels."
            )
        terms = [t._replace(label=cell or None) for t, cell in zip(terms, of_cells, strict=True)]
    object_ = _placed(terms[1], "object", terms[0].taxonomy, taxonomies, to)
    subject = _placed(terms[0], "subject", object_.taxonomy, taxonomies, None)
    return subject, object_


def _term(row: Row, side: str, taxonomies: Mapping[str, Taxonomy]) -> _Term:
    """In another tool's file, the taxonomy is an id's prefix or the side's source."""
    curie, source = row[f"{side}_id"], unquote(_local(row[f"{side}_source"])) or None
    prefix, _, local = curie.partition(":")
    iri = row[f"curie_map/{prefix}"] + local if row[f"curie_map/{prefix}"] else curie
    if curie == NO_TERM:
        return _Term(source, None, None)
    if iri.startswith(BASE) and iri.removeprefix(BASE).count("/") == 3:
        return _Term(*map(unquote, iri.split("/")[-3:]))
    if not (label := row[f"{side}_label"] or unquote(local)):
        raise InputError(f"it has neither a `{side}_id` nor a `{side}_label`. Give one.")
    named = [name for name in (prefix, source) if name and (name in taxonomies or not taxonomies)]
    return _Term(next(iter(named), None), None, label)


def _placed(
    term: _Term, side: str, other: str | None, taxonomies: Mapping[str, Taxonomy], to: str | None
) -> _Term:
    """A term whose taxonomy is not stated, such as a literal, is of the one that has its label."""
    if term.taxonomy or term.label is None:
        return term if term.taxonomy or to == other else term._replace(taxonomy=to)
    owners = [
        name
        for name, taxonomy in taxonomies.items()
        if name != other and (taxonomy.origin != "union" or name == to)
        for find in [LabelFinder([e.name for layer in taxonomy.layers for e in layer.labels])]
        if find(term.label) is not None
    ]
    if to not in owners and len(owners) != 1:
        raise InputError(
            f"{'several taxonomies have' if owners else 'no taxonomy has'} the label "
            f"{term.label!r}. Check its spelling, and name its taxonomy as `{side}_source`."
        )
    return term._replace(taxonomy=to if to in owners else owners[0])


def _local(name: str) -> str:
    return name.replace("#", ":").rpartition(":")[2].rpartition("/")[2]


def _table(path: Path) -> tuple[Row, dict[int, Row]] | None:
    """The set's metadata, and its rows by line. A spreadsheet may have saved it in its own way."""
    try:
        content = path.read_bytes()
        text = content.decode("utf-16" if content.startswith(codecs.BOM_UTF16) else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. Name a file of text in UTF-8.") from None
    for separator in "\t,;|":
        lines = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        for at, cells in enumerate(lines):
            header = ["_".join(name.lower().split()) for name in cells]
            has_sides = all({f"{side}_id", f"{side}_label"} & set(header) for side in _SIDES)
            if has_sides and "predicate_id" in header:
                remarks = [each[0][1:] for each in lines[:at] if each and each[0].startswith("#")]
                return _metadata(remarks), {
                    line: dict(zip_longest(header, map(str.strip, each), fillvalue=""))
                    for line, each in enumerate(lines[at + 1 :], at + 2)
                    if any(each) and not each[0].startswith("#")
                }
    return None


def _metadata(remarks: list[str]) -> Row:
    """Line by line, since a spreadsheet may have cut the YAML. A prefix is `curie_map/PREFIX`."""
    found, parent = {}, ""
    margin = min((len(each) - len(each.lstrip()) for each in remarks if each.strip()), default=0)
    for remark in remarks:
        key, _, value = remark[margin:].partition(":")
        if key.startswith(" "):
            key = f"{parent}/{key.strip()}"
        else:
            parent = key
        found[key] = value.strip().strip("'\"")
    return found
