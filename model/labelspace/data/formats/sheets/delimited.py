# FORWARD
from labelspace.formats.file_types.delimited import SEPARATORS as SEPARATORS
