"""A merge on disk, whole or not at all: one file, or a dataset to train on as a folder or a zip."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from labelspace.errors import ConflictError, InputError
from labelspace.folders import new_folder, scratch_beside, whole_file, write_whole
from labelspace.formats.writing import OUTPUT_SUFFIXES, check_output, rejected_path
from labelspace.outputs.card import Crossings, count_crossings, dataset_card
from labelspace.outputs.documents import ROWS_FILE, DocumentFolder
from labelspace.outputs.folder import FolderWriter
from labelspace.outputs.merging import Merge, Merged
from labelspace.outputs.records import MergeManifest
from labelspace.overwriting import with_companions
from labelspace.progress import Progress, silent
from labelspace.space.rows.relabelling import Relabelled, write_relabelled

REJECTED_FILE = "rejected.log"  # a CSV, under an ending that no reader takes for more of the rows


def replaced_files(output: str | Path | None, *, samples: bool) -> list[Path]:
    """Those that a merge to `output` may replace. Refuses one that cannot be written."""
    if not output:
        if samples:
            raise InputError(
                "A merge with its samples is written to disk. Name an `output` folder."
            )
        return []
    output = Path(output)
    if not samples:
        check_output(output)
        return with_companions(output)
    if output.suffix.lower() in OUTPUT_SUFFIXES:
        raise InputError(
            f"A merge with its samples cannot be {output.name}. Name a folder or a .zip."
        )
    if output.exists() and (not output.is_dir() or is_zip(output) or any(output.iterdir())):
        raise ConflictError(f"{output} already exists. Delete it, or name another.")
    return [rejected_path(output)] * is_zip(output)


def is_zip(output: Path) -> bool:
    return output.suffix.lower() == ".zip"


def write_merge(merge: Merge, output: Path, progress: Progress = silent) -> MergeManifest:
    if not merge.options["samples"]:
        done = _write_rows(merge, map(Merged.flat, merge.chunks()), output, progress)
        write_manifest_beside(done)
        return done
    if not is_zip(output):
        with new_folder(output) as folder:
            return _write_folder(merge, folder, progress).moved(output, output / REJECTED_FILE)
    with whole_file(output) as packed:
        (folder := packed.with_name("dataset")).mkdir()
        done = _write_folder(merge, folder, progress).moved(output, rejected_path(output))
        with zipfile.ZipFile(packed, "w") as archive:  # its files are packed already
            for path in sorted(filter(Path.is_file, folder.rglob("*"))):
                archive.write(path, path.relative_to(folder))
        if done.rejected_file:
            (folder / REJECTED_FILE).replace(done.rejected_file)
        else:
            rejected_path(output).unlink(missing_ok=True)  # an earlier run's would mislead
    return done


def write_manifest_beside(done: MergeManifest) -> None:
    write_whole(Path(f"{done.output}.manifest.json"), done.model_dump_json(indent=2).encode())


def _write_rows(
    merge: Merge, chunks: Iterator[Relabelled], output: Path, progress: Progress
) -> MergeManifest:
    total, exact = sum(member.dataset.count() for member in merge.members), merge.options["exact"]
    summary = write_relabelled(chunks, output, total=total, exact=exact, progress=progress)
    return merge.manifest(summary)


def _write_folder(merge: Merge, folder: Path, progress: Progress) -> MergeManifest:
    regions, crossings = merge.has_regions, Crossings(Counter)
    writer = DocumentFolder(merge, folder, progress) if regions else FolderWriter(merge, folder)
    with scratch_beside(folder / "rows") as scratch, writer:

        def written(chunk: Merged) -> Relabelled:
            """The rows pass on to a file, to be counted or rejected. Only regions' is kept."""
            writer.write(chunk)
            count_crossings(crossings, chunk, merge.classes)
            few = chunk.ours.added.select(["outlier"])
            return chunk.ours if regions else replace(chunk.ours, added=few)

        done = _write_rows(merge, map(written, merge.chunks()), scratch / ROWS_FILE, progress)
        if done.rejected_file:
            Path(done.rejected_file).replace(folder / REJECTED_FILE)
        if regions:
            (scratch / ROWS_FILE).replace(folder / ROWS_FILE)
    if not done.written:
        raise InputError("Every row was dropped, so nothing was written. Check the rules.")
    datasets = [each.model_copy(update=writer.counts.get(each.name)) for each in done.datasets]
    done = done.model_copy(
        update={"warnings": [*done.warnings, *writer.warnings], "datasets": datasets}
    )
    manifest = done.moved(Path(), Path(REJECTED_FILE)).model_dump_json(indent=2)
    (folder / "manifest.json").write_text(manifest, "utf-8")
    (folder / "README.md").write_text(dataset_card(done, writer, crossings), "utf-8")
    return done
