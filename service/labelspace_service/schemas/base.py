"""What the schemas share."""

from pydantic import BaseModel, ConfigDict

Matrix = list[list[float]]


class Schema(BaseModel):
    """`model_validate` fills one from the library's record, by the names of its fields."""

    model_config = ConfigDict(frozen=True, from_attributes=True, defer_build=True)
