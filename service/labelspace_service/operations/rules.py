"""Writing a crosswalk as rules, where that loses nobody's edits."""

from contextlib import suppress
from pathlib import Path

from labelspace.errors import LabelspaceError
from labelspace.folders import write_whole
from labelspace.overwriting import refusal
from labelspace.space.rules import has_own_checksum, load_rules, rules_text, with_checksum
from labelspace.space.translate.crosswalk import Crosswalk, crosswalk
from labelspace_service.operations.spaces import list_spaces, open_space
from labelspace_service.store.store import Store


def write_rules(store: Store, table: Crosswalk, output: Path) -> None:
    if output.is_file() and output.stat().st_size and not _is_unedited(store, output):
        raise refusal(output, "edited rules, or another file that `crosswalk` did not write")
    write_whole(output, with_checksum(rules_text(table)).encode())


def _is_unedited(store: Store, path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace")
    if has_own_checksum(text):
        return True
    # Release 0.1 wrote no checksum. Its file is unedited if a stored version gives the same.
    with suppress(LabelspaceError):
        written = load_rules(path)
        for source in {rule.taxonomy for rule in written.rules}:
            for each in list_spaces(store).items:
                if written.to and {source, written.to} <= set(each.taxonomies):
                    space = open_space(store, f"{each.name}@{each.version}").space
                    if text == rules_text(crosswalk(space, source, written.to)):
                        return True
    return False
