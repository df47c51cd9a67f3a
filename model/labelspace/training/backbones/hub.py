"""Finding a backbone's files: in a folder, in Hugging Face's cache, or by download."""

import json
import re
from contextlib import suppress
from pathlib import Path

from labelspace.errors import InputError

# Never a pickle. The numbered folders hold a sentence-transformers model's later modules.
_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors", "[0-9]_*/model*.safetensors"]
_SENTENCE_FILES = ("config.json", "sentence_bert_config.json", "model.safetensors")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")


def locate(name: str) -> Path:
    """The folder of a backbone's files, downloading them unless they are all here."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import GatedRepoError
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    # A bare name is one of sentence-transformers' models, or else as old as `bert-base-uncased`.
    repositories = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    for repository in repositories:
        if folder := _whole_in_cache(repository):
            return folder
    disable_progress_bars()
    for repository in repositories:
        try:
            return Path(snapshot_download(repository, allow_patterns=_FILES))
        except GatedRepoError as error:
            raise InputError(
                f"The backbone {name!r} is gated. Accept its terms on its page at Hugging Face, "
                "and set HF_TOKEN to an access token of that account."
            ) from error
        except Exception as error:  # the hub's errors share no base class
            failure = error
    raise InputError(
        f"Cannot fetch the backbone {name!r}: {first_line(failure)} Check the name and your "
        "connection to huggingface.co, set HF_TOKEN if the model is private, or set `backbone` to "
        "a folder that holds a model."
    ) from failure


def first_line(error: Exception) -> str:
    """Of another library's message, as a sentence with no terminal colours."""
    text = re.sub(r"\x1b\[\d+m", "", str(error)).strip() or type(error).__name__
    return text.splitlines()[0].rstrip(".: ")[:300] + "."


def module_folders(source: Path) -> list[Path]:
    """Where each module of a sentence-transformers model lies. Any other model is one module."""
    listing = source / "modules.json"
    modules = json.loads(listing.read_bytes()) if listing.exists() else [{"path": ""}]
    return [source / module["path"] for module in modules]


def _whole_in_cache(repository: str) -> Path | None:
    """Other programs share the cache, and each fetches only the files that it needs."""
    from huggingface_hub import get_cached_repo_tree, snapshot_download, try_to_load_from_cache
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    with suppress(CachedRepoTreeNotFoundError, OSError, ValueError, KeyError):
        config = try_to_load_from_cache(repository, "config.json")
        if isinstance(config, str) and _is_whole(Path(config).parent):
            return Path(config).parent
        # Only given the hub's list of files, which is kept after a download, does this check any.
        get_cached_repo_tree(repository)
        return Path(snapshot_download(repository, allow_patterns=_FILES, local_files_only=True))
    return None


def _is_whole(folder: Path) -> bool:
    """Whether the files show by themselves that none is missing."""
    if (folder / "preprocessor_config.json").exists():
        return (folder / "model.safetensors").exists()
    if not (listing := folder / "modules.json").exists():
        return False  # only the hub knows whether there is one
    needed = [*_SENTENCE_FILES, *_TOKENIZER_FILES]
    for module in json.loads(listing.read_bytes())[1:]:
        kind = module["type"].rpartition(".")[2]
        files = {"Normalize": [], "Pooling": ["config.json"]}
        own = files.get(kind, ["config.json", "model.safetensors"])
        needed += [f"{module['path']}/{file}" for file in own]
    return all((folder / file).exists() for file in needed)
