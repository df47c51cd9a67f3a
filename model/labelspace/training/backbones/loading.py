"""What text and image backbones share: loading only real weights, and refusing by name."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from labelspace.errors import InputError
from labelspace.training.backbones.hub import first_line

MODEL_OPTIONS: dict[str, Any] = {
    "use_safetensors": True,
    "attn_implementation": "eager",
    "dtype": torch.float32,
}


class UnusableError(Exception):
    """Why a model cannot be a backbone, and the remedy. `refusing` adds its name."""


@contextmanager
def refusing(name: str, remedy: str) -> Iterator[None]:
    """Turn whatever goes wrong with somebody else's model into an error that names it."""
    logs: Any = transformers.logging
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    except MemoryError:
        raise
    except UnusableError as error:
        raise InputError(f"Cannot load a backbone from {name}: {error}") from error
    except Exception as error:  # each architecture fails in its own way
        raise InputError(
            f"Cannot load a backbone from {name}: {first_line(error)} {remedy}"
        ) from error


def check_weights(model: nn.Module, missing: Collection[str], embed: Callable[[], Tensor]) -> None:
    """Refuse a model whose embedding depends on a weight that its files lack.

    transformers fills those with random numbers. Some are never used, such as BERT's pooler.
    """
    if not missing:
        return
    parameters = dict(model.named_parameters(remove_duplicate=False))
    used = [
        name for name, each in model.named_buffers() if name in missing and each.is_floating_point()
    ]
    if absent := {name: parameters[name] for name in missing if name in parameters}:
        with torch.enable_grad():  # type: ignore[no-untyped-call, unused-ignore]
            gradients = torch.autograd.grad(embed().sum(), [*absent.values()], allow_unused=True)
        used += [name for name, each in zip(absent, gradients, strict=True) if each is not None]
    if used:
        raise UnusableError(
            f"its files lack {len(used):,} of the model's weights, such as {min(used)!r}. They may "
            "have been saved under other names: save the model itself with `save_pretrained`."
        )
