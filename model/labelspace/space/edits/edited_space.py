# FORWARD
from labelspace.space.loaded import FrozenSpace as EditedSpace  # noqa
from labelspace.space.manifest import EDITS_FILE, Edits  # noqa
