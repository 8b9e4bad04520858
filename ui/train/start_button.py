"""Start training: the button, and what the run will cost."""

import streamlit as st

from classifier.classroom import homework
from classifier.classroom.handouts import list_handouts
from classifier.core.errors import DatasetError, PretrainedBaseError, SettingsError
from classifier.core.text import duration
from classifier.jobs.estimates import expected_seconds
from classifier.models.layers import check_memory
from classifier.models.pretrained.bases import base_files
from classifier.models.settings import Settings
from classifier.models.spec import ModelSpec
from ui.classroom import homework_view
from ui.server import access
from ui.train import bases_view
from ui.train.draft import Draft
from ui.widgets import errors
from ui.widgets.text import literal


def show(draft: Draft, settings: Settings) -> None:
    label, problem = "Start training", None
    try:
        model = draft.model
        check_memory(model.architecture, settings.batch_size)
        label = bases_view.asking_to_download(label, model.bases)
    except (SettingsError, PretrainedBaseError) as error:
        problem = str(error)
    clicked = st.button(
        label,
        key="start",
        type="primary",
        icon=":material/play_arrow:",
        width="stretch",
        disabled=bool(problem),
    )
    if problem:
        st.error(literal(problem), icon=":material/error:")
        return
    with st.container(gap="xsmall"):
        if clicked:
            with errors.shown():
                draft.start()
                st.rerun()
        try:
            draft.check_classes()
        except DatasetError as error:
            errors.warn_of([str(error)])
        _cost(draft, model)
        _homework(draft, model)
        _link_for_the_class(draft)


def _homework(draft: Draft, model: ModelSpec) -> None:
    """A run that breaks the rules may still be trained, since it can teach something."""
    dataset = draft.dataset
    if not dataset.about.handed_out:
        return
    if objection := homework.rules_for(dataset.workspace, dataset.id).objection_to(model):
        errors.warn_of(["You can train this model, but not submit it.", objection])
    homework_view.show_rules(dataset)


def _cost(draft: Draft, model: ModelSpec) -> None:
    sizes = draft.dataset.counts["train"].values()
    used = sum(map(model.settings.images_used, sizes))
    images = f"{used:,} of the {sum(sizes):,}" if used < sum(sizes) else f"{used:,}"
    seconds = expected_seconds(draft.dataset, model)
    megabytes = base_files.megabytes_to_download(draft.dataset.workspace, model.bases)
    download = f", after a one-time download of {megabytes} MB" if megabytes else ""
    st.caption(
        f"Takes about **{duration(seconds)}** for {images} training images at "
        f"{model.input.size} px{download}."
    )


def _link_for_the_class(draft: Draft) -> None:
    workspace = draft.dataset.workspace
    if access.is_shared() and not workspace.is_guest:
        with st.popover("Link for the class", icon=":material/link:", type="tertiary"):
            given = (h.id for h in list_handouts(workspace) if h.about.origin == draft.dataset.id)
            if not (handout := next(given, "")):
                st.caption("This dataset is not handed out, so the link carries only the settings.")
            st.code(
                f"{access.join_url()}?{draft.as_query(handout)}", None, wrap_lines=True, width=420
            )
