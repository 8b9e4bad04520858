"""Train an image classifier on your own pictures.

import classifier

dataset = classifier.load_dataset("fashion-mnist")
run = classifier.train(dataset, "tiny")
for prediction in classifier.predict(run, "photos"):
    print(prediction.path, prediction.label, prediction.confidence)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from classifier.core.errors import WorkbenchError

if TYPE_CHECKING:
    from classifier.api import (
        Dataset,
        Prediction,
        Run,
        Workspace,
        check,
        edit,
        evaluate,
        export,
        fetch_bases,
        inspect,
        list_runs,
        load_dataset,
        load_run,
        open_project,
        predict,
        resume,
        save_images,
        save_project,
        suggest,
        train,
    )

__all__ = [
    "Dataset",
    "Prediction",
    "Run",
    "WorkbenchError",
    "Workspace",
    "check",
    "edit",
    "evaluate",
    "export",
    "fetch_bases",
    "inspect",
    "list_runs",
    "load_dataset",
    "load_run",
    "open_project",
    "predict",
    "resume",
    "save_images",
    "save_project",
    "suggest",
    "train",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `--help` waits for no library.
    if name in __all__:
        return getattr(import_module("classifier.api"), name)
    raise AttributeError(f"module 'classifier' has no attribute {name!r}")
