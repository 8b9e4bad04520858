"""How long a run will take: its model's own estimate, corrected by this computer's recent runs."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from statistics import median

from classifier.core.errors import StorageError
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset
from classifier.models.spec import Estimate, ModelSpec
from classifier.runs.run import Run

_RUNS_REMEMBERED = 3
_SHORTEST_TELLING_SECONDS = 4


def expected_seconds(dataset: Dataset, model: ModelSpec) -> float:
    return sum(corrected_estimate(dataset, model))


def corrected_estimate(dataset: Dataset, model: ModelSpec) -> Estimate:
    estimate = model.estimate(dataset)
    return Estimate(estimate.epochs * _correction(dataset.workspace), estimate.other)


def _correction(workspace: Workspace) -> float:
    """Recent runs know best: they have seen the GPU, if there is one."""
    ended = []
    for path in workspace.runs.glob("*/weights.npz"):  # A head alone has none.
        with suppress(FileNotFoundError):
            ended.append((path.stat().st_mtime_ns, path.parent))
    recent = sorted(ended, reverse=True)[:_RUNS_REMEMBERED]
    ratios = [_real_over_expected(folder, workspace, when) for when, folder in recent]
    return median([ratio for ratio in ratios if ratio] or [1])


@lru_cache(maxsize=16)
def _real_over_expected(folder: Path, workspace: Workspace, version: int) -> float | None:
    try:
        run = Run(folder, workspace)
        pace, outcome, splits = run.history.pace, run.outcome, run.examples.splits
    except StorageError:
        return None
    expected = run.model.epoch_seconds(len(splits["train"]), len(splits["validation"]))
    if not (expected and pace and outcome and outcome.seconds >= _SHORTEST_TELLING_SECONDS):
        return None
    return len(splits["train"]) / pace.images_per_second / expected
