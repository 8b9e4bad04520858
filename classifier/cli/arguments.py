"""The command line's grammar. The flags for settings are made from `Settings`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, get_args

from classifier.data.layout.choices import LabelSource, Use, ZipEncoding
from classifier.models.cnn.settings import CnnSettings
from classifier.models.pretrained.settings import PretrainedSettings
from classifier.models.settings import Knob

KNOBS = CnnSettings.knobs() | PretrainedSettings.knobs()

_DATA_HELP = "a folder, a zip or tar archive, or the bundled sample 'fashion-mnist'"
_RUN_HELP = "a run's id or name"
_DATASET_HELP = f"{_DATA_HELP}, or an imported dataset's name"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See '{self.prog} --help'.\n")


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="cnn-workbench", description="Train an image classifier.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        if name not in ("app", "serve"):
            added.add_argument("--json", action="store_true", help="print only JSON on stdout")
        return added

    app = command("app", "open the app in a browser (the default)")
    app.add_argument("--port", type=int, help="default: 8501, or the next free one")
    app.add_argument("--no-browser", action="store_true", help="only print the address")
    app.add_argument("--cluster", metavar="ADDRESS", help="train on this Dask scheduler's workers")
    sharing = app.add_argument_group("for a class")
    sharing.add_argument(
        "--share", action="store_true", help="give each visitor a private workspace"
    )
    sharing.add_argument("--no-code", action="store_true", help="let anybody join, as for a demo")

    serve = command("serve", "serve one model: a page, and POST /predict")
    serve.add_argument("run", metavar="RUN", help=_RUN_HELP)
    serve.add_argument("--port", type=int, default=8600, help="default: 8600")
    others = serve.add_argument_group("for other computers")
    others.add_argument("--share", action="store_true", help="let in whoever has its code or link")

    for group in (sharing, others):
        group.add_argument("--address", metavar="IP", help="listen only here; default: everywhere")
        group.add_argument("--url", help="the address that visitors use, if not this computer's")
        group.add_argument("--certificate", type=Path, metavar="FILE", help="serve HTTPS with this")
        group.add_argument("--key", type=Path, metavar="FILE", help="the certificate's private key")

    inspect = command("inspect", "show a dataset's classes, splits and unreadable files")
    inspect.add_argument("data", metavar="DATA", help=_DATA_HELP)

    check = command("check", "import a dataset, and list its duplicates, leaks and poor images")
    check.add_argument("data", metavar="DATA", help=_DATASET_HELP)

    suggest = command("suggest", "suggest a class for each of a dataset's unlabelled images")
    suggest.add_argument("data", metavar="DATA", help=_DATASET_HELP)
    suggest.add_argument("--preset", help="whose base to use; default: fast, or best for --classes")
    suggest.add_argument("--classes", metavar="NAMES", help="with no examples, such as cat,dog")

    train = command("train", "train a model")
    train.add_argument("data", metavar="DATA", help=_DATASET_HELP)
    train.add_argument(
        "--preset",
        help="cnn (the default), fast, accurate, best, tiny, lenet, vgg, resnet or classic-*",
    )
    train.add_argument(
        "--minutes", type=float, metavar="X", help="pick size, width and epochs for this long"
    )
    train.add_argument("--config", type=Path, metavar="FILE", help="settings, in JSON or TOML")
    train.add_argument("--class-names", metavar="COLUMN", help="from a table, as 'inspect' offers")
    train.add_argument("--name", help="a name for the run")
    train.add_argument("--validation-share", type=float, metavar="X", help="default: 0.2")
    train.add_argument(
        "--hold-out",
        action="store_const",
        const=True,
        help="test on the source's validation folder, and validate on a share of training",
    )
    train.add_argument(
        "--keep-subfolders",
        action=argparse.BooleanOptionalAction,
        help="keep each subfolder of a class on one side of the split; default: where that leaves "
        "validation near its share",
    )
    settings = train.add_argument_group("settings (each changes the preset and the config file)")
    for knob in KNOBS.values():
        _add_setting(settings, knob)

    resume = command("continue", "train a run for more epochs")
    resume.add_argument("run", metavar="RUN", help=_RUN_HELP)
    resume.add_argument("--epochs", type=int, required=True, help="how many more")

    predict = command("predict", "classify images")
    predict.add_argument(
        "run",
        metavar="RUN",
        help=f"{_RUN_HELP}; or with no training, 'imagenet' or 'classes:cat,dog'",
    )
    predict.add_argument("paths", metavar="PATH", nargs="+", help="files, folders or archives")
    predict.add_argument("--csv", type=Path, metavar="FILE", help="also write the results here")

    evaluate = command("evaluate", "score a run: accuracy, each class, and its mistakes")
    evaluate.add_argument("run", metavar="RUN", help=_RUN_HELP)
    where = evaluate.add_mutually_exclusive_group()
    where.add_argument("data", metavar="DATA", nargs="?", help=f"to test on: {_DATASET_HELP}")
    where.add_argument("--split", choices=("validation", "test"), help="default: test, if any")
    evaluate.add_argument("--report", type=Path, metavar="FILE", help="also write an HTML report")

    for reader in (inspect, check, suggest, train, evaluate):
        _add_reading_flags(reader)

    export = command("export", "write a checked copy of a model, with an example of its use")
    export.add_argument("run", metavar="RUN", help=_RUN_HELP)
    export.add_argument(
        "--format",
        default="tflite",
        help="tflite (the default), tflite-quantised, html, teachable, tfjs, onnx, keras or "
        "savedmodel",
    )
    export.add_argument("--out", required=True, metavar="DIR", help="the folder to write")

    code = command("code", "print a plain Keras script that trains a run's own CNN")
    code.add_argument("run", metavar="RUN", help=_RUN_HELP)

    save = command("save", "write a dataset, with its edits and runs, as one project file")
    save.add_argument("data", metavar="DATA", help="an imported dataset's name, or its source")
    save.add_argument("file", metavar="FILE", help="such as pets.cnnproject")
    command("open", "add a project file's dataset and runs").add_argument("file", metavar="FILE")

    fetch = command("fetch", "download and convert the pretrained bases, to work offline later")
    fetch.add_argument("--from", dest="folder", metavar="DIR", help="take the weights from here")
    fetch.add_argument("--large", action="store_true", help="also SigLIP, for the preset best")

    command("runs", "list the runs")

    is_bare = not words or (words[0].startswith("-") and words[0] not in ("-h", "--help"))
    return parser.parse_args(["app", *words] if is_bare else words)


def _add_reading_flags(command: argparse.ArgumentParser) -> None:
    """A source with several readings is refused, with the flags that pick each one."""
    add = command.add_argument_group("how to read DATA (needed only if it is unclear)").add_argument
    add("--labels-from", choices=get_args(LabelSource), help="where the labels are")
    add("--folder-level", type=int, metavar="N", help="the level of folders that names the classes")
    add("--name-part", type=int, metavar="N", help="the part of a file's name that is its class")
    add("--table", metavar="PATH", help="the table of labels, if tables disagree")
    add("--file-column", metavar="TITLE", help="a table's column of file names")
    add("--label-column", metavar="TITLE", help="a table's column of labels")
    add("--split-column", metavar="TITLE", help="a table's column of splits, or 'none'")
    add(
        "--use",
        type=_name_and_use,
        action="append",
        metavar="NAME=USE",
        help="what a folder, a 'split:WORD' in a table or paired files as '*_mask' are for: "
        + ", ".join(get_args(Use)),
    )
    add("--zip-encoding", choices=get_args(ZipEncoding), help="the encoding of a zip's names")


def _name_and_use(text: str) -> tuple[str, str]:
    name, _, use = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError("it takes a name and a use, such as extra=test")
    return name, use


def _add_setting(group: argparse._ArgumentGroup, knob: Knob) -> None:
    flag, text = f"--{knob.name.replace('_', '-')}", knob.help.replace("%", "%%")
    if knob.kind is bool:
        group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
    elif knob.choices:
        group.add_argument(flag, choices=knob.choices, help=text)
    else:
        limits = (
            f"{knob.low:g} to {knob.high:g}" if knob.kind is float else f"{knob.low} to {knob.high}"
        )
        group.add_argument(flag, type=knob.kind, metavar="N", help=f"{text} ({limits})")
