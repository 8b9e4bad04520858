"""A run's report: one HTML file, with no script and nothing to fetch."""

from classifier.core import images, markup
from classifier.core.locations import ASSETS
from classifier.core.markup import SPLIT_COLOURS, SPLIT_TITLES, Html, tag
from classifier.core.text import setting_text
from classifier.evaluation import tables
from classifier.evaluation.advice import read_curves
from classifier.evaluation.comparison import facts_of
from classifier.evaluation.metrics import Answer, Evaluation
from classifier.evaluation.threshold import TradeOff, likely_positive
from classifier.runs.events import History
from classifier.runs.run import Run

_MISTAKES_SHOWN = 24
_PAGE_STYLE = "body { font: 15px/1.5 sans-serif; max-width: 56rem; margin: auto; padding: 1rem; }"
_LEFT, _TOP, _WIDTH, _HEIGHT = 45, 25, 340, 190


def as_html(run: Run, result: Evaluation) -> str:
    history, info = run.history, run.info
    settings = [(title, setting_text(value)) for title, value in facts_of(run).items()]
    mistakes = [_mistake(result, answer) for answer in result.mistakes[:_MISTAKES_SHOWN]]
    body = [
        tag("h1", run.name),
        tag(
            "p",
            f"Trained on {info.dataset_name} with the preset {info.preset}, on "
            f"{info.created.astimezone():%d %B %Y}. "
            f"It has {run.model.architecture.parameters:,} parameters.",
        ),
        tag("h2", "Scores"),
        *(tag("p", sentence) for sentence in result.describe()),
        *(tag("p", tag("b", "Caution: "), warning) for warning in result.warnings),
        markup.table(("Measure", "Value"), _further_measures(run, result)),
        tables.per_class(result),
        tag("h2", "Curves"),
        markup.grid((_curves(history, metric) for metric in ("accuracy", "loss")), 320),
        *(
            tag("p", f"{advice.reading} {advice.remedy}")
            for advice in read_curves(run, result.score)
        ),
        tag("h2", "Confusion matrix"),
        tables.confusion(result),
        tag("h2", "Most confident mistakes"),
        markup.grid(mistakes, 130) if mistakes else tag("p", "There were none."),
        tag("h2", "Settings"),
        markup.table(("Setting", "Value"), settings),
    ]
    style = (ASSETS / "markup.css").read_text(encoding="utf-8") + _PAGE_STYLE
    head = Html('<meta charset="utf-8">'), tag("title", run.name), tag("style", Html(style))
    return f"<!doctype html>\n{tag('html', tag('head', *head), tag('body', *body), lang='en')}\n"


def _further_measures(run: Run, result: Evaluation) -> list[tuple[str, str]]:
    rows = [("Calibration error", f"{100 * result.calibration_error:.1f} points")]
    if curves := result.curves:
        trade_off = TradeOff.at(result.threshold, result.scored, run.classes, likely_positive(run))
        rows.append(("At its threshold", trade_off.sentence))
        rows.append(("Area under the ROC curve", f"{curves.roc_auc:.3f}"))
        rows.append(("Average precision", f"{curves.average_precision:.3f}"))
    return rows


def _mistake(result: Evaluation, answer: Answer) -> Html:
    dataset, picture = result.scored.dataset, Html()
    if dataset and (image := dataset.snapshot.by_digest.get(answer.digest)):
        content = images.thumbnail(dataset.pack.picture(image))
        picture = markup.picture(content, answer.path, image.width)
    return tables.answer_figure(picture, answer, answer.path)


def _curves(history: History, metric: str) -> Html:
    curves = {split: history.curve(split, whole=True) for split in ("train", "validation")}
    points = [point for curve in curves.values() for point in curve]
    last = max(point.epoch for point in points)
    top = 1 if metric == "accuracy" else max(point.loss for point in points) or 1
    bottom = _TOP + _HEIGHT

    def text(words: str, x: float, y: float, anchor: str = "end", fill: str = "#555") -> Html:
        return tag("text", words, x=x, y=y, fill=fill, style=f"font-size:12px;text-anchor:{anchor}")

    parts = [
        text(metric.title(), _LEFT, 14, "start"),
        text("Epoch", _LEFT + _WIDTH / 2, bottom + 18, "middle"),
    ]
    parts += [text("0", _LEFT, bottom + 18), text(f"{last:g}", _LEFT + _WIDTH, bottom + 18)]
    for share in (0, 0.25, 0.5, 0.75, 1):
        y = bottom - share * _HEIGHT
        parts.append(tag("line", x1=_LEFT, x2=_LEFT + _WIDTH, y1=y, y2=y, stroke="#ddd"))
        parts.append(
            text(f"{share:.0%}" if metric == "accuracy" else f"{share * top:.2f}", _LEFT - 5, y + 4)
        )
    for number, (split, curve) in enumerate(curves.items()):
        colour = SPLIT_COLOURS[split]
        places = [
            (
                round(_LEFT + _WIDTH * p.epoch / last, 1),
                round(bottom - _HEIGHT * getattr(p, metric) / top, 1),
            )
            for p in curve
        ]
        parts.append(
            tag(
                "polyline",
                points=" ".join(f"{x},{y}" for x, y in places),
                fill="none",
                stroke=colour,
            )
        )
        parts += [tag("circle", cx=x, cy=y, r=2, fill=colour) for x, y in places]
        parts.append(text(SPLIT_TITLES[split], _LEFT + _WIDTH - 75 * (1 - number), 14, fill=colour))
    return tag("svg", *parts, viewBox="0 0 400 240", role="img")
