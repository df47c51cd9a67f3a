"""What modalities share whose samples are files."""

from typing import TYPE_CHECKING

from labelspace.errors import InputError
from labelspace.modalities.base import Modality
from labelspace.modalities.detection import check_column
from labelspace.modalities.readers import FileReader, Reader

if TYPE_CHECKING:
    from labelspace.data.column_roles import Part


class FileModality(Modality):
    """Read from class folders, from a column of paths, or from a column of files' bytes."""

    json_type = str

    def check_columns(self, part: "Part") -> None:
        if len(part.sample) > 1:
            raise InputError(f"`sample` names several columns, but {self.noun}s have one.")
        check_column(part.table, part.sample[0], self.name)

    def reader(self, part: "Part") -> Reader:
        return FileReader(part.sample[0], part.files)
