"""The one way a text is made ready for the encoder."""

import unicodedata
from collections.abc import Sequence

from labelspace.formats.table import without_halves
from labelspace.limits import Limits, current_limits

# Far beyond any backbone's window, so that the tokenizer still sees, and counts, a long text.
_MOST_TOKENIZED = 50_000


def text_problem(sample: object, limits: Limits) -> str | None:
    if not isinstance(sample, str):
        return f"expected a text, not {type(sample).__name__}"
    if len(sample) > limits.text_length:
        return str(limits.exceeded("text_length", f"the text has {len(sample):,} characters"))
    return None if sample and not sample.isspace() else "the text is empty"


def prepare_texts(samples: Sequence[object]) -> tuple[list[str], dict[int, str]]:
    """Texts for the tokenizer, "" where there is none, and why not by index."""
    limits = current_limits()
    prepared, problems = [], {}
    for index, sample in enumerate(samples):
        if problem := text_problem(sample, limits):
            problems[index], sample = problem, ""
        text = str(sample)[:_MOST_TOKENIZED].replace("\0", " ")
        if not text.isascii():
            text = unicodedata.normalize("NFC", without_halves(text))
        prepared.append(text)
    return prepared, problems
