"""Where `Member` was."""

from labelspace.space.members import Member as Member  # FORWARD
