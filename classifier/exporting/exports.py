"""Get a run's export: from a worker the first time, and from the run's folder after that."""

import json
import shutil
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from classifier.core import quotas
from classifier.core.errors import ExportError, StorageError
from classifier.core.threads import Progress
from classifier.exporting.companions import INFO_FILE, companions
from classifier.exporting.formats import FORMATS, WEIGHTS_FILE, Check, obstacle
from classifier.inference.predictor import Predictor, saved_model
from classifier.jobs.worker_tasks import call_worker
from classifier.jobs.workers import LocalLauncher
from classifier.runs.run import Run

CHECK_FILE = "check.json"


@dataclass(frozen=True)
class Export:
    run: Run
    format: str
    folder: Path
    check: Check

    def summary(self) -> dict[str, Any]:
        facts = self.check.model_dump(exclude={"format", "checksum"})
        return {"run": self.run.id, "format": self.format, "folder": str(self.folder), **facts}

    def copy_to(self, folder: Path) -> "Export":
        for name in _earlier_export(folder):  # Its model must not lie beside these labels.
            shutil.rmtree(folder / name, ignore_errors=True)
            (folder / name).unlink(missing_ok=True)
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        for name, text in companions(self.run, self.format, self.check).items():
            (folder / name).write_text(text, encoding="utf-8", newline="\n")
        return replace(self, folder=folder)

    def write_zip(self, stream: IO[bytes]) -> None:
        with zipfile.ZipFile(stream, "w") as archive:  # Weights hardly compress.
            for path in sorted(self.folder.rglob("*")):
                archive.write(path, path.relative_to(self.folder))
            for name, text in companions(self.run, self.format, self.check).items():
                archive.writestr(name, text)


def cache_folder(run: Run, format: str) -> Path:
    return run.files.exports / f"{saved_model(run).saved:%Y%m%d%H%M%S%f}-{format}"


def existing(run: Run, format: str) -> Export | None:
    folder = cache_folder(run, format)
    with suppress(StorageError):
        if (check := Check.read(folder / CHECK_FILE)).checksum == checksum_of(folder):
            return Export(run, format, folder, check)
    return None


def checksum_of(folder: Path) -> int:
    total = 0
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != CHECK_FILE:
            total = zlib.crc32(path.read_bytes(), total)
    return total


def make(
    run: Run, format: str, progress: Progress, launcher: LocalLauncher | None = None
) -> Export:
    if not existing(run, format):
        if reason := obstacle(format, run.model):
            raise ExportError(reason)
        Predictor.of(run)  # Mending its files takes a worker, which the export's must not wait for.
        quotas.check_disk(run.workspace, 4 * run.model.architecture.parameters)
        call_worker(run.workspace, "export", run.id, format, progress=progress, launcher=launcher)
    if export := existing(run, format):
        return export
    raise ExportError("The run saved a newer model in the meantime. Export it again.")


def check_destination(folder: Path, format: str) -> None:
    """Only an earlier export is ever overwritten: a web project has an index.html of its own."""
    if format not in FORMATS:
        raise ExportError(f"There is no format '{format}'. Choose from {', '.join(FORMATS)}.")
    if folder.is_file():
        raise ExportError(f"'{folder}' is a file. Name a folder for the export.")
    if clashes := sorted(
        n for n in _files_of(format) - _earlier_export(folder) if (folder / n).exists()
    ):
        raise ExportError(
            f"The export would replace {clashes[0]} in '{folder}'. Name a new folder."
        )


def _files_of(format: str) -> set[str]:
    own = ["example.py"] if FORMATS[format].libraries else ["index.html", WEIGHTS_FILE]
    if format == "teachable":
        own.append("metadata.json")
    return {"labels.txt", "README.txt", INFO_FILE, CHECK_FILE, FORMATS[format].model, *own}


def _earlier_export(folder: Path) -> set[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return _files_of(json.loads((folder / INFO_FILE).read_bytes())["format"])
    return set()
