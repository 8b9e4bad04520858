"""An evaluation as HTML, for the page and the report alike."""

from collections.abc import Mapping, Sequence

import numpy as np

from classifier.core import markup
from classifier.core.markup import Html, tag
from classifier.core.text import percent
from classifier.evaluation.metrics import Answer, Evaluation

MOST_CLASSES = 16
_RIGHT, _WRONG = "#2B8CCB", "#E67800"


def per_class(result: Evaluation, pictures: Mapping[str, Html] = {}) -> Html:
    """`pictures` has an example of each class, to go beside its name."""
    rows = (
        (
            tag("div", pictures.get(name, ""), name, cls="wb-beside"),
            tag("div", percent(score.recall), markup.bar((score.recall, _RIGHT)), cls="wb-beside"),
            percent(score.precision),
            percent(score.f1),
            score.images,
        )
        for name, score in result.per_class.items()
    )
    return markup.table(("Class", "Recall", "Precision", "F1", "Images"), rows)


def confusion(result: Evaluation, wanted: Sequence[str] = ()) -> Html:
    """Cells are buttons, with the value 'real,predicted'."""
    counts, names = result.confusion, result.classes
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.lexsort((-mistakes, ~np.isin(names, wanted)))[:MOST_CLASSES])

    def cell(real: int, predicted: int) -> Html:
        if not (images := counts[real, predicted]):
            return tag("td", "·")
        strength = 0.15 + 0.6 * (images / counts[real].sum()) ** 0.5
        colour = _RIGHT if real == predicted else _WRONG
        style = f"background:{colour}{round(255 * strength):02x}"
        value = f"{real},{predicted}"
        title = f"{cell_title(names[real], names[predicted])}: {images}"
        labels = {"aria-label": title}
        return tag(
            "td", tag("button", f"{images:,}", value=value, title=title, style=style, **labels)
        )

    corner = tag("th", "True ↓", tag("br"), "Predicted →", cls="wb-note")
    titles = [names[number] for number in shown]
    rows = [[cell(real, predicted) for predicted in shown] for real in shown]
    caption = ""
    if len(names) > len(shown):
        caption = f"{MOST_CLASSES} of {len(names)} classes, by default the most often confused"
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
    lines = f"Label: {answer.label}", f"Predicted: {answer.predicted}"
    return markup.figure(picture, *lines, f"{answer.confidence:.0%} confident", *more_lines)
