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
from classifier.exporting.companions import INFO_FILE, PAGE_FILE, companions
from classifier.exporting.formats import FORMATS, SECOND_MODEL_FOLDER, WEIGHTS_FILE, Check, obstacle
from classifier.exporting.web.page import SIGNATURE
from classifier.inference.base_check import base_check_for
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
        # An earlier model must not lie beside these labels. Its list goes last, so that a second
        # try still knows the files that were open in another program.
        for name in sorted(_earlier_export(folder), key=lambda name: name == INFO_FILE):
            shutil.rmtree(folder / name, ignore_errors=True)
            (folder / name).unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        if self.format != "html":
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        for name, text in self._companions().items():
            (folder / name).write_text(text, encoding="utf-8", newline="\n")
        return replace(self, folder=folder)

    @property
    def download_name(self) -> str:
        return self.run.name + (".html" if self.format == "html" else f" {self.format}.zip")

    def write_download(self, stream: IO[bytes]) -> None:
        """The page itself, or a zip of the other formats' files."""
        if self.format == "html":
            stream.write(self._companions()[PAGE_FILE].encode())
            return
        with zipfile.ZipFile(stream, "w") as archive:  # Weights hardly compress.
            for path in sorted(self.folder.rglob("*")):
                archive.write(path, path.relative_to(self.folder))
            for name, text in self._companions().items():
                archive.writestr(name, text)

    def _companions(self) -> dict[str, str]:
        return companions(self.run, self.format, self.check, self.folder)


def cache_folder(run: Run, format: str) -> Path:
    """Its name changes with the model, and with the network behind the unfamiliar check."""
    saved, check = saved_model(run).saved, base_check_for(run)
    features = check.base.base.name if check else "own"
    return run.files.exports / f"{saved:%Y%m%d%H%M%S%f}-{features}-{format}"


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
    if format == "html":
        return {PAGE_FILE}
    own = (
        ["example.py", SECOND_MODEL_FOLDER]
        if FORMATS[format].libraries
        else [PAGE_FILE, WEIGHTS_FILE]
    )
    if format == "teachable":
        own.append("metadata.json")
    return {"labels.txt", "README.txt", INFO_FILE, CHECK_FILE, FORMATS[format].model, *own}


def _earlier_export(folder: Path) -> set[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return _files_of(json.loads((folder / INFO_FILE).read_bytes())["format"])
    with suppress(OSError), (folder / PAGE_FILE).open("rb") as page:
        if page.read(len(SIGNATURE)) == SIGNATURE:
            return _files_of("html")
    return set()
