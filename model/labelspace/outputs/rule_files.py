"""Rules as users hold them, in YAML or SSSOM: read, and written from a crosswalk."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from labelspace.folders import write_whole
from labelspace.outputs import sssom
from labelspace.outputs.sssom_rules import holds_sssom, sssom_rules
from labelspace.overwriting import refusal
from labelspace.space.manifest import Taxonomy
from labelspace.space.translate.crosswalk import Crosswalk
from labelspace.space.translate.rules import Rules, load_rules, parse_rules
from labelspace.space.translate.rules_file import has_own_checksum, rules_text, with_checksum

RulesLike = str | Path | Mapping[str, Any] | Sequence[Mapping[str, Any]] | None


def read_rules(rules: RulesLike, taxonomies: Mapping[str, Taxonomy], to: str | None) -> Rules:
    if not isinstance(rules, str | Path):
        return parse_rules(rules)
    if holds_sssom(path := Path(rules)):
        return parse_rules(sssom_rules(path, taxonomies, to), path.name)
    return load_rules(path)


def write_rules(table: Crosswalk, output: Path) -> None:
    """SSSOM to a .tsv, and else YAML. It replaces only such a file that nobody has edited."""
    old = output.read_text("utf-8", "replace") if output.is_file() else ""
    if old and not (has_own_checksum(old) or old == sssom.with_checksum(old.partition("\n")[2])):
        raise refusal(output, "edited rules, or another file that `crosswalk` did not write")
    is_sssom = output.suffix.lower() == ".tsv"
    text = sssom.sssom_text(table) if is_sssom else with_checksum(rules_text(table))
    write_whole(output, text.encode())
