"""Every format of every kind of model, through the command.

python -m benchmarks.exporting DATA
"""

from pathlib import Path

import classifier
from benchmarks.common import Table, run_parts, timed
from benchmarks.harness import COMMAND
from classifier.exporting.formats import FORMATS, obstacle
from classifier.models.pretrained.bases.catalog import USUAL_BASES

_MODELS = {
    "cnn": ("cnn", {"epochs": 10}),
    "classic-casting": ("classic-casting", {"epochs": 1}),
    **{base.name: ("fast", {"base": base.name}) for base in USUAL_BASES},
    "accurate": ("accurate", {}),
}


def bench(data: Path, work: Path) -> None:
    dataset = classifier.load_dataset(
        data / "beans.zip", workspace=classifier.Workspace(work / "home")
    )
    table = Table(
        "Exports",
        "Model",
        *FORMATS,
        "Repeat",
        "Page size",
        "Largest float gap",
        "Quantised labels agree",
    )
    for name, (preset, changes) in _MODELS.items():
        run, took, checks = classifier.train(dataset, preset, **changes), {}, {}  # type: ignore[arg-type]

        def export(format: str, run: classifier.Run = run) -> tuple[float, dict[str, float]]:
            command = [
                *COMMAND,
                "export",
                run.id,
                "--format",
                format,
                "--out",
                work / "out",
                "--json",
            ]
            return timed(command, CNN_WORKBENCH_HOME=work / "home")

        for format in FORMATS:
            if not obstacle(format, run.model):
                took[format], checks[format] = export(format)
        quantised = checks.pop("tflite-quantised")
        table.row(
            name,
            *(f"{took[format]:.0f} s" if format in took else "-" for format in FORMATS),
            f"{export('tflite')[0]:.1f} s",
            f"{checks['html']['bytes'] / 1e6:.1f} MB",
            f"{max(check['largest_gap'] for check in checks.values()):.0e}",
            f"{quantised['agreement']:.1%} of {quantised['images']}, {quantised['bits']} bits",
            met=max(took.values()) < 30,
        )


if __name__ == "__main__":
    run_parts(__doc__, exports=bench)
