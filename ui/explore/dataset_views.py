"""A dataset at a glance: its classes, its split, and the files that were skipped."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from classifier.core import markup
from classifier.core.markup import SPLIT_COLOURS, SPLIT_TITLES, Html, tag
from classifier.core.text import count
from classifier.data.checks.health import check
from classifier.data.layout.listing import Skipped
from classifier.data.layout.names import Split
from classifier.data.store.dataset import Dataset
from classifier.data.store.records import ImageRecord
from ui.explore import class_editor, split_view
from ui.server import links
from ui.widgets import paging
from ui.widgets.text import literal

Counts = Mapping[Split, Mapping[str, int]]


def totals(dataset: Dataset) -> None:
    unlabelled, skipped = len(dataset.images(None)), len(dataset.contents.skipped)
    findings = len(check(dataset))
    show_totals(dataset.snapshot.all_classes, dataset.counts, unlabelled, skipped, findings)


def show_totals(
    names: Sequence[str], counts: Counts, unlabelled: int, skipped: int, findings: int = 0
) -> None:
    items = [tag("b", count(len(names), "class") if names else "No classes yet")]
    for split, per_class in counts.items():
        if images := sum(per_class.values()):
            dot = tag("span", cls="wb-dot", style=f"background:{SPLIT_COLOURS[split]}")
            title = f" {SPLIT_TITLES[split].lower()}"
            items.append(tag("span", dot, tag("b", f"{images:,}"), title))
    for number, what in ((unlabelled, "unlabelled"), (skipped, "skipped")):
        if number:
            items.append(tag("span", tag("b", f"{number:,}"), f" {what}"))
    if findings:
        items.append(
            tag("span", f"{count(findings, 'finding')} in the health check", cls="wb-flag")
        )
    st.html(tag("div", *items, cls="wb-totals"))


def spread(images: Sequence[ImageRecord]) -> Sequence[ImageRecord]:
    """Three images from far apart, since neighbours often look alike."""
    return images[:: max(1, len(images) // 3)][:3]


def class_cards(
    names: Sequence[str], counts: Counts, pictures: Callable[[str], list[Html]]
) -> None:
    sizes = {name: {split: counts[split].get(name, 0) for split in counts} for name in names}
    largest = max((sum(size.values()) for size in sizes.values()), default=0) or 1

    def card(name: str, size: dict[Split, int]) -> Html:
        title = tag("b", name, cls="wb-name", title=name)
        detail = " · ".join(f"{n:,} {SPLIT_TITLES[s].lower()}" for s, n in size.items() if n)
        return tag(
            "div",
            tag("div", *pictures(name), cls="wb-strip wb-three"),
            tag("div", title, tag("span", f"{sum(size.values()):,}"), cls="wb-row"),
            markup.bar(*((n / largest, SPLIT_COLOURS[split]) for split, n in size.items())),
            tag("div", detail, cls="wb-note"),
            cls="wb-card",
        )

    st.html(markup.grid((card(name, size) for name, size in sizes.items()), min_width=210))


def classes(dataset: Dataset) -> None:
    def pictures(name: str) -> list[Html]:
        chosen = spread(dataset.snapshot.by_class.get(name, []))
        return [links.thumbnail(dataset, image) for image in chosen]

    if dataset.about.handed_out:
        st.caption("Your teacher handed this out to the whole class, so it can't be changed.")
    else:
        class_editor.show(dataset)
    shown = paging.page_of(dataset.snapshot.all_classes, 30, key=f"classes_{dataset.id}")
    class_cards(shown, dataset.counts, pictures)
    if dataset.classes and not dataset.about.handed_out:
        split_view.show(dataset)
    if dataset.about.credit:
        st.caption(literal(dataset.about.credit))


def skipped_files(files: Sequence[Skipped]) -> None:
    shown = paging.page_of(files, 50, key="skipped")
    st.html(markup.table(("File", "Why it is not used"), ((f.path, f.reason) for f in shown)))
