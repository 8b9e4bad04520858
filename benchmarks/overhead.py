"""What the real training loop spends outside its steps and its end-of-epoch validation.

That is batching, augmentation, chart events, mid-epoch validation samples and checkpoints.

python -m benchmarks.overhead DATA
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import classifier
from benchmarks.common import Table, scratch
from classifier.jobs import queue
from classifier.jobs.workers import ENVIRONMENT
from classifier.models import presets

CASES = (
    ("monkeys.zip", "classic-monkeys", 3),
    ("rps.zip", "classic-rps", 1),
    ("monkeys.zip", "cnn", 8),
    ("fashion-mnist", "cnn", 4),
    ("fashion-mnist", "tiny", 6),
)


def main() -> None:
    os.environ.update(ENVIRONMENT)
    from classifier.models.cnn.learner import warm_up
    from classifier.training import session
    from classifier.training.fit import fit

    warm_up()
    steps: list[float] = []
    spent = {"validation": 0.0, "loop": 0.0}

    def timed_fit(learner: Any, *rest: Any) -> Any:
        validation = learner.validation

        def timing(call: Callable[..., Any], note: Callable[[Any, float], None]) -> Any:
            def timed_call(first: Any, *others: Any) -> Any:
                began = time.perf_counter()
                result = call(first, *others)
                note(first, time.perf_counter() - began)
                return result

            return timed_call

        def note_validation(examples: Any, seconds: float) -> None:
            spent["validation"] += seconds if examples is validation else 0

        learner.logits(validation)  # Compiling happens once, whoever asks first.
        learner.step = timing(learner.step, lambda _, seconds: steps.append(seconds))
        learner.logits = timing(learner.logits, note_validation)
        return timing(fit, lambda _, s: spent.update(loop=s))(learner, *rest)

    vars(session)["fit"] = timed_fit
    table = Table("Overhead", "Dataset", "Preset", "Bare step", "Overhead")
    for name, preset, epochs in CASES:
        steps.clear()
        spent["validation"] = 0
        with scratch() as home:
            source = Path(sys.argv[1], name) if name.endswith(".zip") else name
            dataset = classifier.load_dataset(source, workspace=classifier.Workspace(home))
            settings = presets.resolve(preset, dataset, {"epochs": epochs})
            session.train(queue.submit(dataset, settings, preset))
        step = sum(steps[1:]) / len(steps[1:])  # The first one compiles.
        share = (spent["loop"] - spent["validation"] - sum(steps)) / len(steps) / step
        table.row(name, preset, f"{1000 * step:.1f} ms", f"{share:.1%}", met=share < 0.1)
    sys.exit(Table.misses > 0)


if __name__ == "__main__":
    main()
