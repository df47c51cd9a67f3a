# FORWARD
from labelspace.formats.delimited import SEPARATORS as SEPARATORS
