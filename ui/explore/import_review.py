"""Show how a source was read, or ask which way to read it, before anything is stored."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import streamlit as st
from cachetools import TTLCache

from classifier.core import images, markup
from classifier.core.text import count
from classifier.core.workspace import MAX_NAME_LENGTH, Workspace
from classifier.data.importing import StagedImport
from classifier.data.layout.choices import Choices
from classifier.data.layout.placement import Layout
from classifier.data.readings.question import Reading, question_of
from classifier.data.store.records import ImageRecord, SplitPlan
from ui import session
from ui.explore import dataset_views, import_form
from ui.explore.import_form import MAX_SHOWN, Review
from ui.widgets import errors
from ui.widgets.text import literal

_CLASSES_IN_A_READING = 4

# A refresh starts a new session, so each workspace's review is kept here, for an hour of disuse.
_reviews: TTLCache[Workspace, Review] = TTLCache(maxsize=1000, ttl=3600)
_reviews_lock = threading.Lock()


def begin(staged: StagedImport) -> None:
    with _reviews_lock:
        _reviews[session.workspace()] = Review(staged, staged.name)


def pending() -> Review | None:
    with _reviews_lock:
        review = _reviews.pop(session.workspace(), None)
        if review and (review.staged.dataset or review.staged.pack.path.exists()):
            return _reviews.setdefault(session.workspace(), review)
    return None


def end() -> None:
    with _reviews_lock:
        review = _reviews.pop(session.workspace(), None)
    if review:
        review.staged.discard()


def show(review: Review) -> bool:
    """Returns True once the user has imported or cancelled."""
    staged = review.staged
    if dataset := staged.dataset:
        session.DATASET.set(dataset.id)
        return True
    readings = staged.reader.readings(review.choices)
    layout, is_settled = readings[0].layout, len(readings) == 1
    top = st.container(horizontal=True, vertical_alignment="bottom")
    top.title("Is this right?" if is_settled else "Which is right?", anchor=False)
    cancelled = top.button("Cancel")
    if review.choices != Choices():
        top.button("Start over", on_click=partial(setattr, review, "choices", Choices()))
    is_ready = is_settled and not layout.problem
    wants_import = top.button(
        "Import", type="primary", icon=":material/check:", disabled=not is_ready
    )
    # On a phone the columns are stacked, and what was found has to come first.
    preview, form = st.columns([2.6, 1], gap="medium")
    with form:
        binding = session.bind("review_dataset_name", review.name, partial(setattr, review, "name"))
        st.text_input("Dataset name", max_chars=MAX_NAME_LENGTH, **binding)
        import_form.show(review, layout, is_settled)
    with preview:
        if wants_import and is_ready:
            with errors.shown():
                with session.progress_bar() as progress:
                    staged.commit(review.name, review.choices, SplitPlan(), progress)
                st.rerun()
        if is_settled:
            _preview(staged, layout)
        else:
            _question(review, readings)
    return cancelled


def _question(review: Review, readings: Sequence[Reading]) -> None:
    st.info(literal(question_of(readings)), icon=":material/help:")
    for reading in readings:
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{literal(reading.title)}**", width="stretch")
                st.button(
                    "Read it this way",
                    key=f"reading_{hash(tuple(reading.flags))}",
                    on_click=partial(review.refine, reading.choices),
                )
            _totals(reading.layout)
            _class_cards(review.staged, reading.layout, _CLASSES_IN_A_READING)


def _preview(staged: StagedImport, layout: Layout) -> None:
    if layout.problem:
        st.error(literal(layout.problem), icon=":material/error:")
    elif layout.unlabelled and not layout.classes:
        st.info(
            "These pictures have no labels yet. Import them, and the app will help you sort them."
        )
    elif len(layout.classes) < 2:
        st.info(
            "There is only one class here, which is enough to test a model on. Training needs two "
            "or more, and you can add others after the import."
        )
    _totals(layout)
    if layout.skipped:
        with st.expander(f"{count(len(layout.skipped), 'file')} will be skipped"):
            dataset_views.skipped_files(layout.skipped)
    _class_cards(staged, layout, MAX_SHOWN)


def _totals(layout: Layout) -> None:
    unlabelled, skipped = len(layout.unlabelled), len(layout.skipped)
    dataset_views.show_totals(layout.classes, layout.counts(), unlabelled, skipped)


def _class_cards(staged: StagedImport, layout: Layout, most: int) -> None:
    records, examples = staged.records(layout), defaultdict(list)
    for path, (label, _) in layout.placed.items():
        examples[label].append(records[path])

    def thumbnails(chosen: Sequence[ImageRecord]) -> list[markup.Html]:
        return [
            markup.picture(images.thumbnail(staged.pack.picture(image)), image.path, image.width)
            for image in chosen
        ]

    if not layout.classes:
        unlabelled = [records[path] for path in layout.unlabelled[: 3 * min(most, 8)]]
        st.html(markup.grid(thumbnails(unlabelled), min_width=64))
        return
    dataset_views.class_cards(
        layout.classes[:most],
        layout.counts(),
        lambda name: thumbnails(dataset_views.spread(examples[name])),
    )
    if len(layout.classes) > most:
        st.write(f"And {count(len(layout.classes) - most, 'more class')}.")
