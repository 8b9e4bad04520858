"""What travels beside a model: its labels, how to feed it, and a program that does."""

import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from classifier.core.intensity import Scale
from classifier.exporting.formats import FORMATS, SECOND_MODEL_FOLDER, TEACHABLE_INPUT, Check
from classifier.exporting.licences import licences_of
from classifier.exporting.unfamiliar import UnfamiliarCheck
from classifier.exporting.web import library, page
from classifier.inference.predictor import saved_model
from classifier.runs.run import Run

INFO_FILE = "model-info.json"
PAGE_FILE = "index.html"

_RESIZE_RULES = {
    "squash": "stretch the whole picture to the square",
    "crop": "cut out the largest central square, and scale it",
    "pad": "scale the whole picture to fit, and centre it on black",
}
_SECOND_OUTPUT = {
    "onnx": "The model has two outputs: probabilities, and unfamiliarity.",
    "tfjs": "model.execute(pixels, model.metadata.outputs) gives probabilities and unfamiliarity.",
}
_SECOND_MODEL = (
    SECOND_MODEL_FOLDER + "/{} is the same model with a second output, unfamiliarity.\n"
    "    The example uses it. Delete that folder to go without the check, and without its numbers."
)


def companions(run: Run, format: str, check: Check, built: Path) -> dict[str, str]:
    """Each file's name and text. `built` is the folder that holds the checked model."""
    chosen, info = FORMATS[format], _info(run, format)
    terms = licences_of(run, format)
    if format == "html":
        payload = (built / page.PAYLOAD_FILE).read_text(encoding="ascii")
        return {PAGE_FILE: page.page(run, info, terms, payload)}
    if format == "teachable":
        metadata = {"labels": run.classes, "imageSize": TEACHABLE_INPUT.size, "modelName": run.name}
        example = {PAGE_FILE: _template("teachable.html"), "metadata.json": json.dumps(metadata)}
    elif format == "tfjs":
        example = {PAGE_FILE: page.page(run, info, terms)}
    else:
        loading = _template(f"load-{chosen.writer}.txt").strip()
        example = {"example.py": _filled("example.txt", loading=loading)}
    return {
        "labels.txt": "".join(f"{' '.join(name.splitlines())}\n" for name in run.classes),
        INFO_FILE: json.dumps(info, indent=2, ensure_ascii=False),
        "README.txt": _readme(run, format, check, terms),
        **example,
    }


def served_page(run: Run) -> str:
    return page.page(run, _info(run, page.SERVED), [])


def _info(run: Run, format: str) -> dict[str, Any]:
    spec = saved_model(run).input
    return {
        "format": format,
        "classes": run.classes,
        "size": spec.size,
        "channels": spec.shape[-1],
        "resize": spec.resize,
        "scale": asdict(spec.scale) if spec.scale else None,
        "threshold": run.threshold if len(run.classes) == 2 else None,
        "unfamiliar_check": format != "teachable",
    }


def _readme(run: Run, format: str, check: Check, terms: list[str]) -> str:
    chosen, spec = FORMATS[format], saved_model(run).input
    if chosen.libraries:
        libraries = f"pillow pillow-heif {chosen.libraries}"
        usage = f"    pip install {libraries}\n    python example.py photo.jpg"
    else:
        usage = _filled("usage-web.txt", library=library.URL).rstrip()
    return _filled(
        "README-teachable.txt" if format == "teachable" else "README.txt",
        title=chosen.title,
        model=chosen.model,
        usage=usage,
        shape=" x ".join(map(str, spec.shape)),
        colour="red, green and blue" if spec.color == "rgb" else "grey",
        rule=_RESIZE_RULES[spec.resize],
        deep=_deep_rule(spec.scale),
        choice=f"Choose the second class if its probability is above {run.threshold:g}."
        if len(run.classes) == 2
        else "Choose the likeliest class.",
        second_output=_SECOND_OUTPUT.get(format, _SECOND_MODEL.format(chosen.model)),
        disclosure=UnfamiliarCheck.of(run).disclosure(),
        check=check.describe(),
        licences="\n    ".join(["\nLicences", *terms]) if terms else "",
    )


def _deep_rule(scale: Scale | None) -> str:
    if not scale:
        return ""
    return (
        f"\n    In a grey image of over 8 bits, first map {scale.black:g} to 0 and "
        f"{scale.white:g} to 255, as in training."
    )


def _template(name: str) -> str:
    return (files("classifier.exporting") / "templates" / name).read_text(encoding="utf-8")


def _filled(name: str, **values: str) -> str:
    return Template(_template(name)).safe_substitute(values)
