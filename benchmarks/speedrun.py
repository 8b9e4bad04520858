"""Training from scratch on CIFAR-10, beside the fastest script that we know for a CPU.

SPEEDRUN is the command that runs that script, in an environment with PyTorch. It is given the
training and the test folder, and prints JSON with an `accuracy`. On a processor without
bfloat16 the script must run in float32, or it is unfairly slow.

SPEEDRUN="other/bin/python speedrun.py" python -m benchmarks.speedrun DATA [--only cnn resnet]
"""

import os
import shlex
import shutil
from pathlib import Path

from benchmarks.common import Table, run_parts, scratch, timed
from benchmarks.harness import COMMAND
from classifier.core.hardware import has_bfloat16

_FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist.


def ours(source: Path, *flags: str) -> tuple[float, float]:
    """Seconds and test accuracy of the whole process, from an empty data folder."""
    with scratch() as home:
        seconds, report = timed(
            [*COMMAND, "train", source, *flags, "--json"], CNN_WORKBENCH_HOME=home
        )
    return seconds, report["test_accuracy"]


def cnn(data: Path, work: Path) -> None:
    if not (command := shlex.split(os.environ.get("SPEEDRUN", ""))):
        print("The comparison is left out: set SPEEDRUN to the command that runs the baseline.")
        return
    shutil.unpack_archive(data / "cifar10.tar.gz", work)  # Both sides read the same folders.
    train, test = next(work.rglob("train")), next(work.rglob("test"))
    limit, report = timed([*command, train, test])
    table = Table("CIFAR-10", "Recipe", "Test accuracy", "Time", "Against the script's time")
    table.row("The script", f"{report['accuracy']:.1%}", f"{limit:.0f} s", "", met=None)
    recipes: dict[str, tuple[str, ...]] = {"cnn": ()}
    if has_bfloat16():
        recipes["cnn in float32"] = ("--precision", "float32")
    for title, flags in recipes.items():
        seconds, accuracy = ours(train.parent, *flags)
        met = None if flags else accuracy >= report["accuracy"] and seconds <= limit
        table.row(title, f"{accuracy:.1%}", f"{seconds:.0f} s", f"{seconds / limit:.2f}", met=met)


def resnet(data: Path, work: Path) -> None:
    table = Table("resnet", "Dataset", "Test accuracy", "Time")
    for source, least, most in ((data / "cifar10.tar.gz", 0.88, 300), (_FASHION, 0.935, 180)):
        seconds, accuracy = ours(source, "--preset", "resnet")
        met = accuracy >= least and seconds <= most
        table.row(source.name, f"{accuracy:.1%}", f"{seconds:.0f} s", met=met)


if __name__ == "__main__":
    run_parts(__doc__, cnn=cnn, resnet=resnet)
