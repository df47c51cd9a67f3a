# FORWARD
from labelspace.formats.columns import as_text as as_text
from labelspace.formats.columns import column_key as column_key
from labelspace.formats.columns import find_column as find_column
from labelspace.formats.columns import match_column as match_column
