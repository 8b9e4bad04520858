"""The teacher's page."""

from contextlib import suppress
from functools import partial

import segno
import streamlit as st

from classifier.classroom import handouts, leaderboard
from classifier.classroom.room import tag_of
from classifier.core import markup, quotas
from classifier.core.errors import StorageError
from classifier.core.markup import tag
from classifier.core.text import count
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import list_datasets
from classifier.jobs import queue
from ui import session
from ui.server import access
from ui.train import bases_view
from ui.widgets import errors
from ui.widgets.text import literal

_QUOTA_TITLES = {
    "disk_mb": "Disk for each student, in MB",
    "upload_mb": "Largest upload, in MB",
    "run_minutes": "Longest run, in minutes",
    "queued_runs": "Waiting runs for each student",
    "guests": "Most students",
}


def joining() -> None:
    picture, words = st.columns([1, 1.6], gap="large")
    link, *others = links = access.join_urls()
    if others:
        link = words.selectbox(
            "This computer is on several networks. If the link doesn't open, try another.", links
        )
    code = segno.make(link, micro=False).png_data_uri(scale=10)
    picture.html(markup.picture(code, "The join link as a QR code", side=1))
    with words:
        st.write("Students scan this, or open the link. Each gets a private workspace.")
        st.html(tag("div", link, cls="wb-verdict"))
        _students_so_far()
        if "//localhost:" in access.public_url():
            st.warning("Only this computer can open that link. Start the app with --url.")
        elif not access.public_url().startswith("https:"):
            st.write(
                "This link is not HTTPS, so students' webcams won't start, and others on the "
                "network can listen in. The classroom guide shows how to add a certificate."
            )
        bases_view.fetch_ahead()
        st.html(tag("a", "Leave teacher mode in this browser", href="leave", cls="wb-button"))


@st.fragment(run_every=2)
def _students_so_far() -> None:
    st.subheader(f"{count(len(session.workspace().guests()), 'student')} so far", anchor=False)


def handing_out() -> None:
    workspace = session.workspace()
    st.write(
        "Students get a copy that they can use but not change. You keep its test images, for the "
        "leaderboard. If it has none, you keep its validation images instead. To hand out "
        "settings too, choose them on Train and press **Link for the class**."
    )
    given = handouts.list_handouts(workspace)
    origins = {handout.about.origin for handout in given}
    own = [
        dataset
        for dataset in list_datasets(workspace)
        if dataset.is_trainable and dataset.id not in origins
    ]
    for dataset in (*given, *own):
        with st.container(horizontal=True, border=True, vertical_alignment="center"):
            badge = " :green-badge[Handed out]" if dataset.about.handed_out else ""
            st.markdown(f"**{literal(dataset.name)}**{badge}", width="stretch")
            if not dataset.about.handed_out:
                hand_out = errors.callback(partial(handouts.hand_out, dataset))
                st.button("Hand out", key=f"hand_{dataset.id}", on_click=hand_out)
                continue
            with st.popover("Take back", key=f"back_{dataset.id}"):
                entries = [row for row in leaderboard.standings(workspace, dataset.id) if row.tag]
                st.write(
                    f"This deletes its homework and its leaderboard, with "
                    f"{count(len(entries), 'submission')}. Runs on it can no longer be continued."
                )
                take_back = errors.callback(partial(handouts.take_back, workspace, dataset.id))
                st.button("Take it back for good", key=f"sure_{dataset.id}", on_click=take_back)
    if not given and not own:
        st.page_link("pages/explore.py", label="Add a dataset first", icon=":material/upload:")


@st.fragment(run_every=2)
def queue_of_runs() -> None:
    runs = queue.active_runs(session.workspace(), everybody=True)
    st.write(f"{count(len(runs), 'run')} training or waiting. Students take turns.")
    for run in runs:
        with suppress(StorageError), st.container(horizontal=True, vertical_alignment="center"):
            epochs = count(run.settings.planned_epochs, "epoch")
            facts = f"{_who(run.workspace)} · {run.state} · {epochs}"
            st.html(tag("div", tag("b", run.name), tag("div", facts, cls="wb-note")))
            stop = errors.callback(partial(queue.stop, run, "Your teacher stopped this run."))
            st.button("Stop", key=f"stop_{run.folder}", icon=":material/stop:", on_click=stop)


def _who(workspace: Workspace) -> str:
    if not workspace.is_guest:
        return "You"
    name = leaderboard.name_of(workspace)
    return f"{name} ({tag_of(workspace)})" if name else f"Student {tag_of(workspace)}"


def limits_and_ending() -> None:
    workspace = session.workspace()
    limits, ending = st.columns(2, gap="medium")
    with limits, st.form("quotas"):
        stored = quotas.class_quotas(workspace)
        # Without keys, each save would replace the fields, and the next entry would be lost.
        values = {
            name: st.number_input(
                title, 1, 100_000, max(round(getattr(stored, name)), 1), key=f"quota_{name}"
            )
            for name, title in _QUOTA_TITLES.items()
        }
        if st.form_submit_button("Save the limits"):
            quotas.Quotas(**values).write(quotas.quotas_file(workspace))
            st.toast("Saved.", icon=":material/check:")
    with ending, st.card("End the class", icon=":material/delete:", height="content"):
        st.write(
            "Deletes every student's pictures and runs, and the handouts. The join link stops "
            "working, and a new one is made. Your own work stays."
        )
        sure = st.checkbox(
            "I want to delete it all for good", key=f"end_{access.room().secrets.code}"
        )
        if st.button("End the class", disabled=not sure):
            access.room().end()
            st.toast("The class has ended, and its data is deleted.", icon=":material/check:")
            st.rerun()
