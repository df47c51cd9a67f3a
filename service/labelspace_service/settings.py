"""The operator's settings, read from `LABELSPACE_*` environment variables."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from labelspace.errors import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LABELSPACE_", env_ignore_empty=True)

    home: Path = Path(".labelspace")
    database_url: str | None = None
    api_key: SecretStr | None = None
    allowed_hosts: str = ""
    """More names, joined by commas, that a server with no key answers to."""
    allowed_paths: str = ""
    """Folders, joined as in PATH, inside which a request may name a file."""
    max_requests: PositiveInt = 256
    max_queued_jobs: PositiveInt = 1000
    max_loaded_spaces: PositiveInt = 4
    max_inline_examples: PositiveInt = 2000
    """A registration from more examples than this becomes a job."""
    threads: PositiveInt | None = None
    """For one ONNX call. Unset, a process takes its share of the cores."""
    chunk_rows: PositiveInt = 2048
    worker_timeout: PositiveFloat = 8.0
    """Seconds without a heartbeat, after which a worker's jobs are taken over."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        name = f"LABELSPACE_{first['loc'][0]}".upper()
        raise InputError(
            f"{name} is {first['input']!r}. {first['msg']}: correct it or unset it."
        ) from error
