"""The `cnn-workbench` command."""

import gc
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from classifier.cli.arguments import parse
from classifier.cli.terminal import printable
from classifier.core.errors import WorkbenchError, explain


def main(words: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For consoles that lack a script.
    arguments = parse(sys.argv[1:] if words is None else words)
    try:
        if arguments.command == "app":
            from classifier.cli.server import serve

            serve(arguments)
        elif arguments.command == "serve":
            from classifier.cli.model_server import serve_model

            serve_model(arguments)
        else:
            from classifier.cli.commands import execute

            # By default the collector would walk a large dataset's records again and again.
            gc.set_threshold(200_000)
            execute(arguments)
    except WorkbenchError as error:
        _fail(str(error))
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        _fail(explain(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _fail(message: str) -> NoReturn:
    sys.exit(f"Error: {printable(message)}")
