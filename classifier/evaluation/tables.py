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
    titles = [names[number] for number in shown]
    rows = [[cell(real, predicted) for predicted in shown] for real in shown]
    caption = ""
    if len(names) > len(shown):
        caption = f"{MOST_CLASSES} of {len(names)} classes, the most confused by default"
        titles.append("the others")
        elsewhere = np.delete(counts, shown, axis=1).sum(axis=1)
        for real, row in zip(shown, rows, strict=True):
            row.append(tag("td", elsewhere[real] or "·"))
    header = (tag("th", tag("div", title, title=title), cls="wb-turned") for title in titles)
    body = (
        tag("tr", tag("th", tag("div", names[real], title=names[real])), *row)
        for real, row in zip(shown, rows, strict=True)
    )
    matrix = tag("table", tag("caption", caption), tag("tr", corner, *header), *body)
    return tag("div", matrix, cls="wb-confusion")


def cell_title(real: str, predicted: str) -> str:
    return f"{real}, recognised" if real == predicted else f"{real} taken for {predicted}"


def answer_figure(picture: Html, answer: Answer, *more_lines: str) -> Html:
    said = f"Said {answer.predicted}, {answer.confidence:.0%}"
    return markup.figure(picture, f"Is {answer.label}", said, *more_lines)
