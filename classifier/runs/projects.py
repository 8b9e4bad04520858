"""A project file: a dataset with its edits and runs, as one zip of JSON, arrays and pictures."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from classifier.core import quotas
from classifier.core.errors import DatasetError, NewerFormatError, StorageError
from classifier.core.storage import Document, link_or_copy, replacing
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace, unique_name
from classifier.data import importing
from classifier.data.sources.project_file import INDEX, SUFFIX, is_project
from classifier.data.store.dataset import ABOUT_FILE, CONTENTS_FILE, Dataset
from classifier.data.store.records import About, Contents
from classifier.models.layers import check_memory
from classifier.models.pretrained.bases.catalog import BASES
from classifier.runs.records import Examples, Manifest, Outcome, RunInfo
from classifier.runs.run import Run, RunFiles, list_runs, runs_on

# Nothing else is saved or unpacked: no cache, no job, and no path that leaves the folder.
_MEMBER = re.compile(
    r"dataset/(dataset\.json|contents\.json|images\.pack|undo/\d{1,9}\.json)"
    r"|runs/[0-9a-f]{8}/((run|examples|outcome|manifest|looks)\.json|(events|snapshots)\.jsonl"
    r"|(checkpoint|tuning|weights|head|familiar|scores)\.npz|body-\d\.tflite)",
    re.ASCII,
)
_SIGNS_OF_AN_EXPORT = {"labels.txt", "model.json", "model.weights.h5", "saved_model.pb"}


class _Index(Document):
    files: dict[str, str]
    """Every file, and the member that holds it. Runs on one base share a member."""


def save(dataset: Dataset, path: Path, progress: Progress) -> None:
    if path.exists() and not (path.is_file() and is_project(path)):
        raise StorageError(f"'{path}' exists, and is not a project file. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # It is assembled in the data folder, which clears up after a killed process. The last step is
    # a rename, or on another disk a copy under a plain name that the next save replaces.
    with dataset.workspace.scratch() as folder:
        with (folder / "project").open("wb") as stream:
            write(dataset, stream, progress)
        with replacing(path, path.with_name(f"{path.name}.partial")) as beside:
            shutil.move(folder / "project", beside)


def write(dataset: Dataset, stream: IO[bytes], progress: Progress) -> None:
    files: dict[str, str] = {}
    members: dict[tuple[int, int], str] = {}
    with dataset.workspace.lock(f"edit-{dataset.id}"), zipfile.ZipFile(stream, "w") as archive:
        runs = runs_on(dataset)
        wanted, kept = list(_files_of(dataset, runs)), _pictures_to_keep(dataset, runs)
        has_deleted = not kept >= dataset.snapshot.by_digest.keys()
        for done, (name, path) in enumerate(wanted, start=1):
            facts = path.stat()
            files[name] = (
                members.setdefault((facts.st_ino, facts.st_mtime_ns), name)
                if facts.st_nlink > 1
                else name
            )
            if path.name == dataset.pack.path.name:
                _write_pictures(archive, name, dataset, kept)
            elif name.startswith("dataset/") and path.name != ABOUT_FILE and has_deleted:
                contents = Contents.read(path).only(kept)
                archive.writestr(name, contents.model_dump_json(), zipfile.ZIP_DEFLATED)
            elif files[name] == name:
                archive.write(path, name, zipfile.ZIP_DEFLATED if ".json" in name else None)
            progress("Saving the project", done, len(wanted))
        archive.writestr(INDEX, _Index(files=files).model_dump_json())


def open_path(workspace: Workspace, path: Path, progress: Progress) -> Dataset:
    if not path.is_file():
        raise DatasetError(f"There is no file at '{path}'. Check the spelling.")
    with path.open("rb") as stream:
        return open_stream(workspace, path.name, stream, progress)


def open_stream(workspace: Workspace, name: str, stream: IO[bytes], progress: Progress) -> Dataset:
    """All of it is unpacked and checked before any of it appears."""
    with workspace.scratch() as folder:
        try:
            _unpack(workspace, name, stream, folder, progress)
            about, contents, runs = _read(folder)
            _check_models(workspace, name, runs)
        except NewerFormatError:
            raise DatasetError(
                f"'{name}' was saved by a newer CNN Workbench. Upgrade to open it."
            ) from None
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            LookupError,
            TypeError,
            ZeroDivisionError,
            StorageError,
            RuntimeError,
        ) as error:
            raise DatasetError(
                f"'{name}' is damaged or cut short. Copy or save it again."
            ) from error
        about = about.model_copy(update={"origin": None, "handed_out": False})
        dataset = importing.publish(workspace, folder / "dataset", contents, about)
        with workspace.queue_lock():
            present = list_runs(workspace)
            for run, info in runs.items():
                own_name = unique_name(info.name, present)
                moved = {"name": own_name, "dataset_id": dataset.id, "dataset_name": dataset.name}
                info.model_copy(update=moved).write(RunFiles(run).info)
                present.append(Run(workspace.publish(run, workspace.runs), workspace))
        return dataset


def _pictures_to_keep(dataset: Dataset, runs: list[Run]) -> set[str]:
    """Not the camera frames that somebody deleted, unless a run needs them to continue."""
    kept = {i.digest for i in dataset.contents.images if not (i.burst and i.excluded)}
    if len(kept) < len(dataset.snapshot.by_digest):
        kept |= {example.digest for run in runs for example in run.examples.all}
    return kept


def _write_pictures(archive: zipfile.ZipFile, name: str, dataset: Dataset, kept: set[str]) -> None:
    """Each in its place in the pack, with blanks where the others were."""
    places = sorted({(i.offset, i.length) for i in dataset.contents.images if i.digest in kept})
    with dataset.pack.path.open("rb") as pack, archive.open(name, "w", force_zip64=True) as copy:
        for offset, length in places:
            copy.write(bytes(offset - pack.tell()))
            pack.seek(offset)
            copy.write(pack.read(length))


def _files_of(dataset: Dataset, runs: list[Run]) -> Iterator[tuple[str, Path]]:
    folders = {"dataset": dataset.folder} | {f"runs/{run.id}": run.folder for run in runs}
    for prefix, folder in folders.items():
        for path in (*folder.iterdir(), *folder.glob("undo/*")):
            if _MEMBER.fullmatch(name := f"{prefix}/{path.relative_to(folder).as_posix()}"):
                yield name, path


def _unpack(
    workspace: Workspace, name: str, stream: IO[bytes], folder: Path, progress: Progress
) -> None:
    is_zip = zipfile.is_zipfile(stream)
    stream.seek(0)
    start = stream.read(8)
    if not is_zip and start.startswith(b"PK"):
        raise zipfile.BadZipFile
    names = zipfile.ZipFile(stream).namelist() if is_zip else []
    if INDEX not in names:
        is_export = start[4:] == b"TFL3" or _SIGNS_OF_AN_EXPORT & {
            Path(n).name for n in (name, *names)
        }
        what = "a model export, which has no pictures" if is_export else "not a project file"
        raise DatasetError(f"'{name}' is {what}. Open a {SUFFIX} file, from the Export page.")
    with zipfile.ZipFile(stream) as archive:
        needed = sum(member.file_size for member in archive.infolist())
        quotas.check_room(workspace, name, needed)
        files = _Index.read(Path(archive.extract(INDEX, folder))).files
        if not all(map(_MEMBER.fullmatch, (*files, *files.values()))):
            raise zipfile.BadZipFile
        for done, (path, member) in enumerate(files.items(), start=1):
            if not (folder / member).exists():
                archive.extract(member, folder)
            if path != member:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                link_or_copy(folder / member, folder / path)
            progress("Opening the project", done, len(files))


def _check_models(workspace: Workspace, name: str, runs: dict[Path, RunInfo]) -> None:
    for folder, info in runs.items():
        model = info.model
        # Bases are shared by name, and a description says what to download.
        if any(BASES.get(base.name) != base for base in model.bases):
            raise DatasetError(f"'{name}' uses a base that this CNN Workbench lacks. Upgrade it.")
        if model.architecture.input_shape != model.input.shape or not model.architecture.sizes:
            raise zipfile.BadZipFile
        if workspace.is_guest:
            check_memory(model.architecture, batch_size=1)
            # TensorFlow treats a model file as code. It is made again from the weights when needed.
            for body in folder.glob("*.tflite"):
                body.unlink()


def _read(folder: Path) -> tuple[About, Contents, dict[Path, RunInfo]]:
    dataset, runs = folder / "dataset", {}
    contents, *earlier = map(Contents.read, (dataset / CONTENTS_FILE, *dataset.glob("undo/*")))
    # A digest names a file in the cache.
    if not all(
        re.fullmatch("[0-9a-f]{32}", i.digest) for c in (contents, *earlier) for i in c.images
    ):
        raise zipfile.BadZipFile
    for run in folder.glob("runs/*"):
        files = RunFiles(run)
        runs[run] = RunInfo.read(files.info)
        Examples.read(files.examples)
        Outcome.read_if_present(files.outcome)
        Manifest.read_if_present(files.manifest)
    return About.read(dataset / ABOUT_FILE), contents, runs
