"""In a worker: write an export, load it again, and keep it if it agrees with the app."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import keras

from classifier.core.errors import ExportError
from classifier.core.storage import retry_on_windows
from classifier.core.threads import Progress
from classifier.exporting.checking import compare
from classifier.exporting.exports import CHECK_FILE, cache_folder, checksum_of, existing
from classifier.exporting.formats import FORMATS, SECOND_MODEL_FOLDER, Check
from classifier.exporting.unfamiliar import UnfamiliarCheck
from classifier.exporting.unfamiliar_layers import with_unfamiliarity
from classifier.exporting.web import library, page
from classifier.inference.predictor import Predictor
from classifier.runs.run import Run

_AGREEMENT_FOR_FEWER_BITS = 0.99
_BITS_IN_A_PAGE = (21, 25, 32)


def build(run: Run, format: str, progress: Progress) -> None:
    if existing(run, format):
        return  # Another click got there first.
    target = cache_folder(run, format)
    with run.workspace.scratch() as folder:
        check = _write_models(run, format, folder, progress)
        check.model_copy(update={"checksum": checksum_of(folder)}).write(folder / CHECK_FILE)
        run.files.exports.mkdir(exist_ok=True)
        run.workspace.discard(target)
        if target.exists():  # Windows keeps an open file, and so its folder.
            raise ExportError(
                "The earlier export is still open, perhaps for a download. Try again in a moment."
            )
        retry_on_windows(lambda: folder.rename(target))


def _write_models(run: Run, format: str, folder: Path, progress: Progress) -> Check:
    chosen, is_page = FORMATS[format], format == "html"
    precisions = _precisions(run, format)
    tensorflow_js = library.fetch(run.workspace, progress) if is_page else b""
    progress("Building the model", 0, 0)
    source = run.model.to_keras(run.files, Predictor.of(run).calibration, run.workspace, progress)
    if chosen.unfamiliar == "inside":
        model = with_unfamiliarity(source, UnfamiliarCheck.of(run), is_page, progress)
    else:
        model = keras.Model(source.input, source.outputs[0])
    check = _write_checked(run, format, model, folder, precisions, progress)
    if chosen.unfamiliar == "second model":
        model = with_unfamiliarity(source, UnfamiliarCheck.of(run), False, progress)
        second = _write_checked(
            run, format, model, folder / SECOND_MODEL_FOLDER, precisions[-1:], progress
        )
        return check.model_copy(update={"unfamiliarity_gap": second.unfamiliarity_gap})
    if is_page:
        page.pack(folder / chosen.model, tensorflow_js)
        return check.model_copy(update={"bytes": _size_of(folder)})
    return check


def _precisions(run: Run, format: str) -> Sequence[int]:
    """The bits of a weight to try, fewest first."""
    if not FORMATS[format].quantised:
        return _BITS_IN_A_PAGE if format == "html" else (32,)
    run.dataset()  # Raises if it is gone: random pixels can't show what quantising costs.
    if any(base.bits == 8 for base in run.model.bases):
        return (8,)  # Only its wide layers are rounded, as in the app.
    return (8, 16) if all(base.family.fits_8_bits for base in run.model.bases) else (16,)


def _write_checked(
    run: Run, format: str, model: Any, folder: Path, precisions: Sequence[int], progress: Progress
) -> Check:
    """With the fewest bits that keep the app's answers."""
    chosen = FORMATS[format]
    writer = import_module(f"classifier.exporting.writers.{chosen.writer}")
    folder.mkdir(exist_ok=True)
    for bits in precisions:
        progress(f"Writing it as {chosen.title}", 0, 0)
        options = {"bits": bits} if bits < 32 else {}
        writer.write(model, folder / chosen.model, **options)
        check = compare(run, writer.load(folder / chosen.model), progress, format == "teachable")
        float_bytes = 4 * model.count_params() if chosen.quantised else None
        facts = {"bits": bits, "bytes": _size_of(folder), "float_bytes": float_bytes}
        check = check.model_copy(update=facts)
        if check.passed and check.agreement >= _AGREEMENT_FOR_FEWER_BITS:
            break
    if not check.passed:
        fix = "Use plain TFLite." if chosen.quantised else "Try another format."
        raise ExportError(
            f"The export does not predict what the app does. {check.describe()} {fix}"
        )
    return check


def _size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
