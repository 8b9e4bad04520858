"""A run's accuracy and loss curves."""

from typing import Any

from classifier.core.markup import SPLIT_COLOURS, SPLIT_TITLES
from classifier.runs.events import History, Point
from classifier.runs.run import Run
from ui.server import links
from ui.widgets import chart

_PANELS = {"accuracy": ("", ".1%"), "loss": ("2", ".3f")}


def show(run: Run, history: History) -> None:
    traces = [
        trace
        for metric in _PANELS
        for split in ("train", "validation")
        for trace in _traces(history, split, metric)
    ]
    planned = history.start.last_epoch if history.start else run.settings.planned_epochs
    reached = max((point.epoch for point in history.points), default=planned)
    description = "Accuracy and loss by epoch, for training and validation"
    axes = layout(planned if run.is_active else reached)
    chart.show(traces, axes, name_of(run), description, 235, links.curves_url(run))


def name_of(run: Run) -> str:
    return f"curves-{run.id}"


def layout(last_epoch: float | None = None) -> dict[str, Any]:
    epochs = {"title": {"text": "Epoch"}, "range": [0, 1.02 * last_epoch if last_epoch else None]}
    return {
        "grid": chart.TWO_PANELS,
        "xaxis": epochs,
        "xaxis2": epochs,
        "yaxis": {"title": {"text": "Accuracy"}, "tickformat": ".0%", "range": [0, 1.02]},
        "yaxis2": {"title": {"text": "Loss (lower is better)"}, "rangemode": "tozero"},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "showlegend": True,
        "hovermode": "closest",
        "hoverdistance": 60,
    }


def _traces(history: History, split: str, metric: str) -> list[dict[str, Any]]:
    """A line through every point, and a dot for each whole epoch."""
    axis, number_format = _PANELS[metric]

    def trace(kind: str, points: list[Point]) -> dict[str, Any]:
        return {
            "uid": f"{split}-{metric}-{kind}",
            "name": SPLIT_TITLES[split],
            "legendgroup": split,
            "showlegend": metric == "accuracy" and kind == "lines",
            "mode": kind,
            "x": [round(point.epoch, 4) for point in points],
            "y": [round(getattr(point, metric), 4) for point in points],
            "customdata": [point.images for point in points],
            "xaxis": f"x{axis}",
            "yaxis": f"y{axis}",
            "line": {"color": SPLIT_COLOURS[split], "width": 1.5 if split == "train" else 2.5},
            "marker": {"color": SPLIT_COLOURS[split], "size": 6},
            "hovertemplate": f"{SPLIT_TITLES[split]} {metric} %{{y:{number_format}}}<br>"
            "epoch %{x:.1f}, on %{customdata:,} images<extra></extra>",
        }

    if split == "validation":
        return [trace("lines", history.curve(split)), trace("markers", history.curve(split, True))]
    # An epoch's mean lags behind its last batches, so as dots it would sit off the line.
    recent = history.curve(split, whole=False)
    return [trace("lines", recent), trace("markers", recent[-1:])]
