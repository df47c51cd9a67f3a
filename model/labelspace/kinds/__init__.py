"""The kinds of label, behind one interface: `Kind`. They are maths on arrays."""

from labelspace.kinds.bands import Bands
from labelspace.kinds.base import Kind
from labelspace.kinds.circle import Circle
from labelspace.kinds.classes import Classes

# A fit tries them in this order. Any labels can be classes.
KINDS: dict[str, Kind] = {kind.name: kind for kind in (Circle(), Bands(), Classes())}
