"""A crosswalk as a rules file to edit."""

import hashlib
import json

from labelspace.space.translate.crosswalk import Crosswalk

_HEADER = """\
# Rules for relabelling. Each names a taxonomy's `label` (or `labels`) and one action:
#   rename: NAME       the label always becomes NAME
#   group: NAME        the same, for several labels
#   restrict: [A, B]   the model chooses among these only
#   abstain: true      rows with this label get none
#   drop: true         rows with only this label go to the rejected file
# The model decides for a label with no rule. A rule on the target taxonomy itself may
# introduce a new name, and then applies to every row.
"""
_CHECKSUM = "# `crosswalk` replaces this file only while it is as written. Checksum: "
PLAUSIBLE = 0.1  # a counterpart less probable than this is left out of a written rule


def rules_text(crosswalk: Crosswalk) -> str:
    """A crosswalk as a rules file to edit. Only labels that are the same are renamed."""
    lines = [_HEADER + f"to: {_flow(crosswalk.target)}", "rules:"]
    for attribute, entries in crosswalk.attributes.items():
        for label, entry in entries.items():
            ranked = sorted(entry.probabilities.items(), key=lambda item: -item[1])
            note = ", ".join(
                f"{_flow(name)} {p:.0%}"
                + f" ({entry.relations.get(name)})" * (name in entry.relations)
                for name, p in ranked[:4]
                if p >= 0.01
            )
            allowed = [name for name, p in ranked if p >= PLAUSIBLE or name in entry.relations]
            if not entry.relations:
                note, action = f"No counterpart. The nearest: {note}", "abstain: true"
            elif [entry.relations.get(name) for name in allowed] == ["same"]:
                action = f"rename: {_flow(allowed[0])}"
            else:
                action = f"restrict: {_flow(allowed)}"
            lines += [
                f"  # {note}",
                f"  - {{taxonomy: {_flow(crosswalk.source)}, attribute: {_flow(attribute)}, "
                f"label: {_flow(label)}, {action}}}",
            ]
    return "\n".join(lines) + "\n"


def with_checksum(text: str) -> str:
    return f"{_CHECKSUM}{hashlib.sha256(text.encode()).hexdigest()[:16]}\n{text}"


def has_own_checksum(text: str) -> bool:
    """Whether `with_checksum` wrote `text`, and nobody has changed it since."""
    return text == with_checksum(text.partition("\n")[2])


def _flow(value: object) -> str:
    """JSON is YAML, once the characters that YAML treats as breaks or refuses are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
