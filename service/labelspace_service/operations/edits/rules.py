"""Writing a crosswalk as rules, where that loses nobody's edits."""

from contextlib import suppress
from pathlib import Path

from labelspace.backend import (
    PLAUSIBLE,
    Crosswalk,
    Rules,
    crosswalk,
    has_own_checksum,
    is_sssom,
    load_rules,
    refusal,
    rules_text,
    sssom_text,
    with_checksum,
    write_whole,
)
from labelspace.errors import LabelspaceError
from labelspace_service.operations.versions.spaces import list_spaces, open_space
from labelspace_service.store.store import Store


def write_rules(store: Store, table: Crosswalk, output: Path) -> None:
    if output.is_file() and output.stat().st_size and not _is_unedited(store, output):
        raise refusal(output, "edited rules, or another file that `crosswalk` did not write")
    text = sssom_text(table) if is_sssom(output) else with_checksum(rules_text(table))
    write_whole(output, text.encode())


def _is_unedited(store: Store, path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace")
    if has_own_checksum(text):
        return True
    # With no checksum, a file is unedited if a stored version gives the same.
    with suppress(LabelspaceError):
        written = load_rules(path)
        for source in {rule.taxonomy for rule in written.rules}:
            for each in list_spaces(store).items:
                if written.to and {source, written.to} <= set(each.taxonomies):
                    space = open_space(store, f"{each.name}@{each.version}").space
                    table = crosswalk(space, source, written.to)
                    if text in (sssom_text(table), rules_text(table)) or _is_first(written, table):
                        return True
    return False


def _is_first(written: Rules, table: Crosswalk) -> bool:
    """Whether they are the rules that release 0.1 wrote: each label's best and plausible ones."""
    expected = {
        (attribute, label): {
            entry.best,
            *(n for n, p in entry.probabilities.items() if p >= PLAUSIBLE),
        }
        for attribute, entries in table.attributes.items()
        for label, entry in entries.items()
        if entry.best
    }
    own = [rule for rule in written.rules if rule.taxonomy == table.source]
    found = {(rule.attribute, rule.label): set(rule.allowed) for rule in own}
    return len(found) == len(written.rules) and found == expected
