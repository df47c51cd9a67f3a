"""A merge with its options applied: as rows, or written whole or not at all."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from labelspace.data.formats.writing import rejected_path
from labelspace.errors import InputError, suggest
from labelspace.folders import new_folder, scratch_beside, whole_file
from labelspace.modalities import modality_named
from labelspace.outputs.card import dataset_card
from labelspace.outputs.columns import OtherColumns, coordinate_columns, free_name
from labelspace.outputs.folder import FolderWriter
from labelspace.outputs.options import REJECTED_FILE, MergeOptions, is_zip
from labelspace.outputs.splits import Splits
from labelspace.outputs.top_probabilities import top_probabilities
from labelspace.space.loaded import FrozenSpace
from labelspace.space.rows.merging import Member, Merge, MergeManifest, Shaping, merge
from labelspace.space.rows.relabelling import Relabelled


def chosen_members(members: Sequence[Member], options: MergeOptions) -> list[Member]:
    names = [member.name for member in members]
    for name in options.without:
        if name not in names:
            raise InputError(f"There is no dataset {name!r} to leave out. {suggest(name, names)}")
    if names and set(names) <= set(options.without):
        raise InputError("Every dataset is left out, so there is nothing to merge. Keep one.")
    return [member for member in members if member.name not in options.without]


def _aligned(space: FrozenSpace, members: Sequence[Member]) -> list[Member]:
    return [replace(member, dataset=space.aligned(member.dataset)) for member in members]


def merged_chunks(
    space: FrozenSpace, members: Sequence[Member], options: MergeOptions, **arguments: Any
) -> Iterator[Relabelled]:
    """The rows alone, with nothing written. `arguments` are those of `Merge`."""
    members = _aligned(space, chosen_members(members, options))
    return Merge(space, members, shaping=_Shaping(space, members, options), **arguments).chunks()


def write_merge(
    space: FrozenSpace,
    members: Sequence[Member],
    output: Path,
    options: MergeOptions,
    **arguments: Any,
) -> MergeManifest:
    """`arguments` are those of `merge`."""
    options.replaced_files(output)
    members = _aligned(space, chosen_members(members, options))
    shaping = _Shaping(space, members, options)
    if not options.samples:
        return merge(space, members, output, shaping=shaping, **arguments)

    def write(folder: Path, rejected: Path) -> MergeManifest:
        rules = arguments.get("rules")
        to = arguments.get("to") or (rules.to if rules else None)
        with scratch_beside(folder / "rows") as scratch, FolderWriter(space, to, folder) as writer:
            shaping.on_chunk = writer.write
            done = merge(space, members, scratch / "rows.parquet", shaping=shaping, **arguments)
            if done.rejected_file:
                Path(done.rejected_file).replace(folder / REJECTED_FILE)
        if not done.written:
            raise InputError("Every row was dropped, so nothing was written. Check the rules.")
        inside = {"output": ".", "rejected_file": done.rejected_file and REJECTED_FILE}
        manifest = done.model_copy(update=inside).model_dump_json(indent=2)
        (folder / "manifest.json").write_text(manifest, "utf-8")
        modality = modality_named(space.modality)
        loader = f"{modality.name}folder" if modality.suffixes else "parquet"
        (folder / "README.md").write_text(dataset_card(done, writer, loader), "utf-8")
        paths = {"output": str(output), "rejected_file": done.rejected_file and str(rejected)}
        return done.model_copy(update=paths)

    if is_zip(output):
        return _zipped(output, write)
    with new_folder(output) as folder:
        return write(folder, output / REJECTED_FILE)


def _zipped(output: Path, write: Callable[[Path, Path], MergeManifest]) -> MergeManifest:
    with whole_file(output) as packed:
        (folder := packed.with_name("dataset")).mkdir()
        done = write(folder, rejected_path(output))
        with zipfile.ZipFile(packed, "w") as archive:  # its files are packed already
            for path in sorted(filter(Path.is_file, folder.rglob("*"))):
                archive.write(path, path.relative_to(folder))
        if done.rejected_file:
            (folder / REJECTED_FILE).replace(done.rejected_file)
        else:
            rejected_path(output).unlink(missing_ok=True)  # an earlier run's would mislead
    return done


class _Shaping(Shaping):
    def __init__(self, space: FrozenSpace, members: list[Member], options: MergeOptions) -> None:
        keeps = options.samples if options.keep_columns is None else options.keep_columns
        self._others = OtherColumns(members) if keeps and members else None
        self._dropped = set() if options.coordinates else coordinate_columns(space)
        self._top = options.top_probabilities
        self._probabilities = [f"{attribute}_probabilities" for attribute in space.axes]
        self._splits = None
        if options.split or options.drop_leaks:
            self._splits = Splits(members, options.split, drop_leaks=options.drop_leaks)
        self.on_chunk: Callable[[Relabelled, dict[str, pa.ChunkedArray]], None] | None = None

    def rows(self, chunk: Relabelled) -> Relabelled:
        return self._splits(chunk) if self._splits else chunk

    def columns(self, member: Member, chunk: Relabelled, source: pa.Table) -> Relabelled:
        added = chunk.added.select([n for n in chunk.added.column_names if n not in self._dropped])
        for at, name in enumerate(added.column_names):
            if self._top and name in self._probabilities and pa.types.is_struct(added[at].type):
                added = added.set_column(at, name, top_probabilities(added[at], self._top))
        others = self._others(member, source) if self._others else {}
        if self.on_chunk:
            self.on_chunk(replace(chunk, added=added), others)
            return replace(chunk, added=added.select(["outlier"]))  # which nobody will read
        for name, cells in others.items():
            taken = {*chunk.batch.table.column_names, *added.column_names}
            added = added.append_column(free_name(name, taken), cells)
        return replace(chunk, added=added)
