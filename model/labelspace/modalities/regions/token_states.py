"""A state for each token of a text, however long that is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.modalities.base import Embedded, Embedder
from labelspace.modalities.inputs import TOKENIZER_FILE, Backbone
from labelspace.modalities.tokens import Run, each_batch, load_tokenizer, pad

_CONTEXT = 8  # one part in this many of a window, at each end, is read only for the rest's sake


class TokenStates:
    def __init__(self, embedder: Embedder, backbone: Backbone) -> None:
        self._embedder, self._backbone = embedder, backbone
        self._tokenizer: Any = None

    def __call__(self, texts: Sequence[str]) -> list[tuple[NDArray[np.intp], Embedded]]:
        """For each text, its tokens' (start, end) and their states. A text that is too long for
        the backbone is read in windows that overlap."""
        self._tokenizer = self._tokenizer or load_tokenizer(self._embedder.folder / TOKENIZER_FILE)
        found, rows, kept = [], [], []
        for encoding in self._tokenizer.encode_batch(list(texts)):
            ids, plain = encoding.ids, np.flatnonzero(np.equal(encoding.special_tokens_mask, 0))
            first, last = (plain[0], plain[-1] + 1) if len(plain) else (0, len(ids))
            body, room = ids[first:last], (self._backbone.max_tokens or 0) - len(ids) + last - first
            states = np.zeros((max(len(body), 1), self._backbone.width), np.float32)
            found.append((np.reshape(encoding.offsets[first:last], (-1, 2)), states))
            context = 0 if len(body) <= room else room // _CONTEXT
            for start in range(0, len(body), room - 2 * context):
                low = max(0, start - context)
                rows.append([*ids[:first], *body[low : low + room], *ids[last:]])
                kept.append((states[start : start + room - 2 * context], first + start - low))

        def read(graph: Run, batch: list[int]) -> None:
            tokens, mask = pad([rows[at] for at in batch])
            for at, own in zip(batch, graph(tokens=tokens, mask=mask)[0], strict=True):
                target, skipped = kept[at]
                target[:] = own[skipped : skipped + len(target)]

        padded = not self._backbone.quantised
        each_batch(read, rows, self._embedder, self._embedder.on_each_core, padded=padded)
        return found
