# FORWARD
from labelspace.formats.table import Rejected as Rejected
