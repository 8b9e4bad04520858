"""What travels beside a model: its labels, how to feed it, and a program that does."""

import json
from dataclasses import asdict
from importlib.resources import files
from string import Template

from classifier.core.intensity import Scale
from classifier.exporting.formats import FORMATS, TEACHABLE_INPUT, Check
from classifier.exporting.licences import licences
from classifier.inference.predictor import saved_model
from classifier.runs.run import Run

INFO_FILE = "model-info.json"

_RESIZE_RULES = {
    "squash": "stretch the whole picture to the square",
    "crop": "cut out the largest central square, and scale it",
    "pad": "scale the whole picture to fit, and centre it on black",
}


def companions(run: Run, format: str, check: Check) -> dict[str, str]:
    chosen, spec = FORMATS[format], saved_model(run).input
    info = {
        "format": format,
        "classes": run.classes,
        "size": spec.size,
        "channels": spec.shape[-1],
        "resize": spec.resize,
        "scale": asdict(spec.scale) if spec.scale else None,
        "threshold": run.threshold if len(run.classes) == 2 else None,
        "unfamiliar_check": False,
    }
    if format == "teachable":
        metadata = {"labels": run.classes, "imageSize": TEACHABLE_INPUT.size, "modelName": run.name}
        example = {"index.html": _template("teachable.html"), "metadata.json": json.dumps(metadata)}
        usage = ""
    elif format == "tfjs":
        # No name can close the script element that holds it.
        example = {
            "index.html": filled("index.html", info=json.dumps(info).replace("<", "\\u003c"))
        }
        usage = _template("usage-web.txt")
    else:
        loading = _template(f"load-{chosen.writer}.txt")
        example = {"example.py": filled("example.txt", loading=loading.strip())}
        libraries = f"pillow pillow-heif {chosen.libraries}"
        usage = f"    pip install {libraries}\n    python example.py photo.jpg"
    terms = "".join(f"\n    {line}" for line in licences(run.model.bases, format))
    readme = filled(
        "README-teachable.txt" if format == "teachable" else "README.txt",
        licences=f"\nLicences{terms}" if terms else "",
        title=chosen.title,
        model=chosen.model,
        usage=usage.rstrip(),
        shape=" x ".join(map(str, spec.shape)),
        colour="red, green and blue" if spec.color == "rgb" else "grey",
        rule=_RESIZE_RULES[spec.resize],
        deep=_deep_rule(spec.scale),
        choice="Choose the likeliest class."
        if info["threshold"] is None
        else f"Choose the second class if its probability is above {run.threshold:g}.",
        check=check.describe(),
    )
    return {
        "labels.txt": "".join(f"{' '.join(name.splitlines())}\n" for name in run.classes),
        INFO_FILE: json.dumps(info, indent=2, ensure_ascii=False),
        "README.txt": readme,
        **example,
    }


def _deep_rule(scale: Scale | None) -> str:
    if not scale:
        return ""
    return (
        f"\n    In a grey image of over 8 bits, first map {scale.black:g} to 0 and "
        f"{scale.white:g} to 255, as in training."
    )


def _template(name: str) -> str:
    return (files("classifier.exporting") / "templates" / name).read_text(encoding="utf-8")


def filled(name: str, **values: str) -> str:
    return Template(_template(name)).safe_substitute(values)
