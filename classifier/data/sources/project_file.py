"""Tell a project file from an ordinary zip of pictures."""

import zipfile
from pathlib import Path
from typing import IO

SUFFIX = ".cnnproject"
INDEX = "project.json"


def is_project(file: Path | IO[bytes]) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return {INDEX, "dataset/dataset.json"} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False
