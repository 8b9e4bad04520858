"""TensorFlow.js, which a one-file page carries. It is fetched once, and known by its hash."""

import base64
import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from classifier.core.errors import ExportError
from classifier.core.storage import replacing
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace

PACKAGE = "@tensorflow/tfjs@4.22.0"
URL = f"https://cdn.jsdelivr.net/npm/{PACKAGE}/dist/tf.min.js"
INTEGRITY = "sha384-vE8hbVJ4lezako5rlvE7bY0BVzWlFhZncPlckrqNwcUQpVtgbENTgZ8TBbnPjZre"
_NAME = "tf.min.js"
_TIMEOUT_SECONDS, _NPM_SECONDS = 20, 180


def fetch(workspace: Workspace, progress: Progress) -> bytes:
    """The library, downloaded unless a sound copy is here."""
    with suppress(FileNotFoundError):
        if _is_sound(content := (workspace.bases / _NAME).read_bytes()):
            return content
    progress("Downloading TensorFlow.js", 0, 0)
    for download in (_from_npm, _from_cdn):
        if _keep(workspace, content := download()):
            return content
    raise ExportError(
        f"TensorFlow.js can't be downloaded. Connect and try again, or save {URL} in a folder "
        "and run 'cnn-workbench fetch --from FOLDER'."
    )


def take_from_folder(workspace: Workspace, folder: Path) -> bool:
    return any(_keep(workspace, path.read_bytes()) for path in folder.rglob(_NAME))


def _keep(workspace: Workspace, content: bytes) -> bool:
    if not _is_sound(content):
        return False
    with replacing(workspace.bases / _NAME) as scratch:
        scratch.write_bytes(content)
    return True


def _is_sound(content: bytes) -> bool:
    return f"sha384-{base64.b64encode(hashlib.sha384(content).digest()).decode()}" == INTEGRITY


def _from_npm() -> bytes:
    """Where npm is installed, it knows the mirror or proxy that the network requires."""
    if not (npm := shutil.which("npm")):
        return b""
    command = [npm, "pack", "--silent", "--ignore-scripts", "--fetch-retries=0", PACKAGE]
    with tempfile.TemporaryDirectory() as folder, suppress(subprocess.SubprocessError):
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=_NPM_SECONDS)
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as package:
            if member := package.extractfile(f"package/dist/{_NAME}"):
                return member.read()
    return b""


def _from_cdn() -> bytes:
    import httpx2  # No page should wait for it to load.

    try:
        return httpx2.get(URL, timeout=_TIMEOUT_SECONDS, follow_redirects=True).content
    except httpx2.HTTPError:
        return b""
