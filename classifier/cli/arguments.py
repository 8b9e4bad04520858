"""The command line's grammar. The flags for settings are made from `Settings`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from classifier.config import Knob, Settings

_DATA_HELP = "a folder, a zip or tar archive, or the bundled sample 'fashion-mnist'"
_DATASET_HELP = f"{_DATA_HELP}, or an imported dataset's name"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See '{self.prog} --help'.\n")


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="cnn-workbench", description="Train an image classifier.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        if name != "app":
            added.add_argument("--json", action="store_true", help="print only JSON on stdout")
        return added

    app = command("app", "open the app in a browser (the default)")
    app.add_argument("--port", type=int, help="default: 8501, or the next free one")
    app.add_argument("--no-browser", action="store_true", help="only print the address")

    inspect = command("inspect", "show a dataset's classes, splits and unreadable files")
    inspect.add_argument("data", metavar="DATA", help=_DATA_HELP)

    check = command("check", "import a dataset, and list its duplicates, leaks and poor images")
    check.add_argument("data", metavar="DATA", help=_DATASET_HELP)

    train = command("train", "train a model")
    train.add_argument("data", metavar="DATA", help=_DATASET_HELP)
    train.add_argument("--preset", help="cnn (the default), tiny or classic-*")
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
        action="store_const",
        const=True,
        help="keep each subfolder of a class on one side of the split",
    )
    settings = train.add_argument_group("settings (each changes the preset and the config file)")
    for knob in Settings.knobs().values():
        _add_setting(settings, knob)

    for reader in (inspect, check, train):
        reader.add_argument(
            "--labels-from",
            choices=("folders", "inner-folders", "file-names", "table"),
            help="where the labels are, if the guess is wrong",
        )

    resume = command("continue", "train a run for more epochs")
    resume.add_argument("run", metavar="RUN", help="a run's id or name")
    resume.add_argument("--epochs", type=int, required=True, help="how many more")

    predict = command("predict", "classify images")
    predict.add_argument("run", metavar="RUN", help="a run's id or name")
    predict.add_argument("paths", metavar="PATH", nargs="+", help="files, folders or archives")
    predict.add_argument("--csv", type=Path, metavar="FILE", help="also write the results here")

    command("runs", "list the runs")

    is_bare = not words or (words[0].startswith("-") and words[0] not in ("-h", "--help"))
    return parser.parse_args(["app", *words] if is_bare else words)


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
