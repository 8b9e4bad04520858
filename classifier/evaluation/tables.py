"""An evaluation as HTML, for the page and the report alike."""

from collections.abc import Sequence

import numpy as np

from classifier.core import markup
from classifier.core.markup import Html, tag
from classifier.core.text import percent
from classifier.evaluation.metrics import Answer, Evaluation

MOST_CLASSES = 16


def per_class(result: Evaluation) -> Html:
    rows = (
        (name, *map(percent, (score.precision, score.recall, score.f1)), score.images)
        for name, score in result.per_class.items()
    )
    return markup.table(("Class", "Precision", "Recall", "F1", "Images"), rows)


def confusion(result: Evaluation, wanted: Sequence[str] = ()) -> Html:
    """Cells are buttons, with the value 'real,predicted'."""
    counts, names = result.confusion, result.classes
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.lexsort((-mistakes, ~np.isin(names, wanted)))[:MOST_CLASSES])
    others = [np.delete(counts, shown, axis=1).sum(axis=1)] * (len(names) > len(shown))

    def cell(real: int, predicted: int) -> Html:
        if not (images := counts[real, predicted]):
            return tag("td", "·")
        strength = 0.15 + 0.6 * (images / counts[real].sum()) ** 0.5
        colour = "43,140,203" if real == predicted else "230,120,0"
        value, title = (
            f"{real},{predicted}",
            f"{cell_title(names[real], names[predicted])}: {images}",
        )
        labels = {"aria-label": title}
        style = f"background:rgba({colour},{strength:.2f})"
        return tag(
            "td", tag("button", f"{images:,}", value=value, title=title, style=style, **labels)
        )

    corner = tag("th", "Real ↓", tag("br"), "Predicted →", cls="wb-note")
    header = (tag("th", tag("div", names[n], title=names[n]), cls="wb-turned") for n in shown)
    rows = (
        tag(
            "tr",
            tag("th", tag("div", names[r], title=names[r])),
            *(cell(r, p) for p in shown),
            *(tag("td", rest[r] or "·") for rest in others),
        )
        for r in shown
    )
    note = f"{MOST_CLASSES} of {len(names)} classes, the most confused by default" * len(others)
    matrix = tag(
        "table",
        tag("caption", note),
        tag(
            "tr",
            corner,
            *header,
            *(tag("th", tag("div", "the others"), cls="wb-turned") for _ in others),
        ),
        *rows,
    )
    return tag("div", matrix, cls="wb-confusion")


def cell_title(real: str, predicted: str) -> str:
    return f"{real}, recognised" if real == predicted else f"{real} taken for {predicted}"


def answer_figure(picture: Html, answer: Answer, *more_lines: str) -> Html:
    said = f"Said {answer.predicted}, {answer.confidence:.0%}"
    return markup.figure(picture, f"Is {answer.label}", said, *more_lines)
