"""Where SSSOM was. It goes with the branch for it in `load_rules`."""

from pathlib import Path
from typing import Any

from labelspace.outputs import sssom_rules as reading  # FORWARD
from labelspace.outputs.sssom import sssom_text as sssom_text  # FORWARD

holds_sssom = reading.holds_sssom


def sssom_rules(path: Path) -> dict[str, Any]:
    return reading.sssom_rules(path, {}, None)
