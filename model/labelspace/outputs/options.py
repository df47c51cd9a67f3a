"""What a merge may be asked, beyond how to translate its labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from labelspace.config.documents import Document, Text, validate
from labelspace.data.formats.writing import OUTPUT_SUFFIXES, check_output, rejected_path
from labelspace.errors import ConflictError, InputError
from labelspace.overwriting import with_companions

REJECTED_FILE = "rejected.log"  # a CSV, under an ending that no reader takes for more of the rows

Share = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class MergeOptions(Document):
    samples: bool = Field(default=False, description="A dataset to train on, with its files")
    without: list[Text] = Field(default=[], description="Datasets to leave out")
    coordinates: bool = Field(default=True, description="Write each row's coordinates")
    keep_columns: bool | None = Field(
        default=None, description="Add the datasets' other columns. By default, with `samples`"
    )
    drop_leaks: bool = Field(
        default=False, description="Drop the rows whose sample is also in a test split"
    )
    split: list[Share] | None = Field(
        default=None, description="Shares of train, dev and test, for the rows that have no split"
    )
    top_probabilities: int | None = Field(
        default=None, ge=1, le=2**31, description="Write only this many of a row's probabilities"
    )

    @field_validator("without", mode="before")
    @classmethod
    def _one_will_do(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("split")
    @classmethod
    def _three_shares(cls, shares: list[float] | None) -> list[float] | None:
        if shares is not None and (len(shares) != 3 or not shares[0]):
            raise ValueError("give three shares, for train, dev and test, such as 80,10,10.")
        return shares

    def replaced_files(self, output: Path) -> list[Path]:
        """Those that writing to `output` may replace. Refuses one that cannot be written."""
        if not self.samples:
            check_output(output)
            return with_companions(output)
        if output.suffix.lower() in OUTPUT_SUFFIXES:
            raise InputError(
                f"A merge with its samples cannot be {output.name}. Name a folder or a .zip."
            )
        if output.exists() and (not output.is_dir() or is_zip(output) or any(output.iterdir())):
            raise ConflictError(f"{output} already exists. Delete it, or name another.")
        return [rejected_path(output)] * is_zip(output)


def merge_options(
    output: str | Path | None,
    samples: bool,
    without: Sequence[str],
    coordinates: bool,
    keep_columns: bool | None,
    drop_leaks: bool,
    split: Sequence[float] | None,
    top_probabilities: int | None,
) -> MergeOptions:
    """From the arguments of a Python call."""
    if samples and not output:
        raise InputError("A merge with its samples is written to disk. Name a folder as `output`.")
    given = {"samples": samples, "without": without, "coordinates": coordinates, "split": split}
    given |= {"keep_columns": keep_columns, "drop_leaks": drop_leaks}
    given |= {"top_probabilities": top_probabilities}
    return validate(MergeOptions, given, "The options")


def is_zip(output: Path) -> bool:
    return output.suffix.lower() == ".zip"
