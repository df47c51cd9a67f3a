"""The files in a folder, less those that no one put there."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from labelspace.errors import InputError

_CLUTTER = {
    *("__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "__pycache__", "@eadir", "icon\r"),
    *("$recycle.bin", "system volume information", "lost+found"),
}


def is_clutter(name: str) -> bool:
    """What operating systems, editors and notebooks leave behind."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


@dataclass
class Walk:
    """The files below `root`, as relative paths with forward slashes."""

    root: Path
    confine: bool = False
    ignored: int = 0
    _entered: set[str] = field(default_factory=set)

    def files(self, below: str = "") -> Iterator[str]:
        folders = []
        try:
            with os.scandir(self.root / below) as entries:
                for entry in entries:
                    if is_clutter(entry.name):
                        self.ignored += 1
                    elif self.confine and entry.is_symlink():
                        raise InputError(
                            f"{below}{entry.name} is a link. Put the file in its place."
                        )
                    elif not entry.is_dir():
                        yield below + entry.name
                    elif not entry.is_symlink() or self._first_visit(entry.path):
                        folders.append(f"{below}{entry.name}/")
        except OSError as error:
            raise InputError(f"Cannot read {self.root / below}: {error.strerror}.") from None
        for folder in folders:
            yield from self.files(folder)

    def _first_visit(self, link: str) -> bool:
        target = os.path.realpath(link)
        loop = target in self._entered or Path(link).parent.resolve().is_relative_to(target)
        self._entered.add(target)
        return not loop
