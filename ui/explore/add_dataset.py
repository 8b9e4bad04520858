"""The ways to bring a dataset in."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import streamlit as st
from streamlit.typing import UploadedFile

from classifier.core.errors import WorkbenchError
from classifier.core.threads import Progress
from classifier.data.importing import StagedImport, create_empty
from classifier.data.sources import downloads, opening, project_file
from classifier.data.sources.source import Source
from classifier.runs import projects
from classifier.runs.run import runs_on
from ui import first_steps, session
from ui.explore import import_review
from ui.explore.state import ExploreTab
from ui.labelling import label_view
from ui.walk import welcome
from ui.widgets import scrolling
from ui.widgets.text import literal

_ADDING = session.Parameter("add", page="explore")


@dataclass
class _Attempts:
    count: int = 0
    """Part of each uploader's key. A new key empties it, which frees the memory that it holds."""
    problem: str | None = None


def is_open() -> bool:
    return bool(_ADDING.get())


def open_panel() -> None:
    _ADDING.set("dataset")


def open_first_screen() -> None:
    _ADDING.set("welcome")


def show(has_dataset: bool) -> None:
    if review := import_review.pending():
        _ADDING.keep("dataset")
        if import_review.show(review):
            dataset = session.current_dataset()
            is_unsorted = dataset and label_view.is_next_step(dataset)
            _show_dataset(ExploreTab.LABEL if is_unsorted else ExploreTab.CLASSES)
        return

    is_first_screen = not has_dataset or _ADDING.get() == "welcome"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(welcome.TITLE if is_first_screen else "Add a dataset", anchor=False)
        if not is_first_screen:
            st.button(
                "Watch a network read digits", icon=":material/draw:", on_click=open_first_screen
            )
        if has_dataset:
            st.button("Back", icon=":material/arrow_back:", on_click=_close_panel)
    ways_on = welcome.show() if is_first_screen else None
    # It is always there, so that an error doesn't reset the tabs below.
    alert = st.container(key="import_problem")
    attempts = session.state(_Attempts)
    if attempts.problem:
        with alert:
            st.error(literal(attempts.problem), icon=":material/error:")
            scrolling.reveal("import_problem", attempts.count)
        attempts.problem = None

    quick, own = (ways_on, st.container()) if ways_on else st.columns([1, 2])
    with quick, st.card("Start with a sample", icon=":material/checkroom:"):
        st.write("The sample is 7,000 pictures of clothes. Or try 5,000 digits.")
        with st.container(horizontal=True):
            if st.button("Use the sample", type="primary"):
                first_steps.use_sample()
                _show_dataset(ExploreTab.CLASSES)
            if st.button("Use the digits"):
                first_steps.use_sample("digits")
                _show_dataset(ExploreTab.CLASSES)
    if is_first_screen:
        welcome.link_to_own_pictures(quick, own)
    with quick, st.card("Use your webcam", icon=":material/videocam:"):
        st.write("Show it things to tell apart, or draw them.")
        if st.button("Record classes"):
            session.DATASET.set(create_empty(session.workspace(), "Webcam").id)
            _show_dataset(ExploreTab.RECORD)
    with own, st.card("Bring your own pictures", icon=":material/upload:"):
        st.write(
            "Give each class a folder, such as `cats/` and `dogs/`. Folders for training, "
            "validation and test are recognised, and so is a table of labels. Unsorted photos "
            "work too, and the app helps you to label them."
        )
        _own_pictures()
    if not session.workspace().is_guest:
        _public_downloads()


def _own_pictures() -> None:
    attempt = session.state(_Attempts).count
    titles = ["Upload files", "Upload a folder", "Build by hand", "Open a project"]
    is_owner = not session.workspace().is_guest
    if is_owner:
        titles.append("Folder on this computer")
    archive, folder, by_hand, project, *local = st.tabs(titles)
    with archive:
        details = (
            "It also takes a tar archive, the parts of a split archive, a Teachable Machine "
            "project, and Parquet, NumPy or MNIST files."
        )
        if is_owner:
            details += " For more than 1 GB, use 'Folder on this computer'."
        files = session.uploader(
            "A zip, or loose photos",
            accept_multiple_files=True,
            key=f"archive_{attempt}",
            help=details,
        )
        if files:
            if project_file.is_project(files[0]) or files[0].name.endswith(project_file.SUFFIX):
                _open_project(files[0])
            _stage(opening.open_uploads((file.name, file) for file in files))
    with folder:
        uploads: Sequence[UploadedFile] = session.uploader(
            "The folder that holds the class folders. For thousands of files, a zip is quicker.",
            accept_multiple_files="directory",
            key=f"folder_{attempt}",
        )
        if uploads:
            _stage(opening.open_uploads((upload.name, upload) for upload in uploads))
    with by_hand, st.form("by_hand", border=False):
        name = st.text_input("Name it, then make classes and drop pictures in", "My pictures")
        if st.form_submit_button("Start an empty dataset"):
            session.DATASET.set(create_empty(session.workspace(), name).id)
            _show_dataset(ExploreTab.CLASSES)
    with project:
        label = f"A {project_file.SUFFIX} file from the Export page: a dataset with its runs."
        if upload := session.uploader(label, key=f"project_{attempt}"):
            _open_project(upload)
    if is_owner:
        with local[0], st.form("local_folder", border=False):
            path = st.text_input(
                "The path of a folder or an archive", placeholder="~/Pictures/pets"
            )
            submitted = st.form_submit_button("Read it")
        if submitted and path.strip():
            _stage(opening.open_path(opening.typed_path(path)))


def _open_project(upload: UploadedFile) -> None:
    with _attempt() as progress:
        dataset = projects.open_stream(session.workspace(), upload.name, upload, progress)
        session.DATASET.set(dataset.id)
        if runs := runs_on(dataset):
            session.RUN.set(runs[0].id)
        _close_panel()


def _public_downloads() -> None:
    st.subheader("Or download a public dataset", anchor=False)
    for column, download in zip(
        st.columns(len(downloads.DOWNLOADS)), downloads.DOWNLOADS, strict=True
    ):
        with column, st.card(download.name, icon=":material/public:"):
            st.write(download.description)
            checksums = "\n\n".join(f"SHA-256 `{file.sha256}`" for file in download.files)
            st.caption(download.credit, help=f"Checked on arrival against:\n\n{checksums}")
            if st.button(f"Download {download.size / 1e6:.0f} MB", key=f"get_{download.name}"):
                with session.progress_bar() as progress:
                    _stage(downloads.open_download(download, session.workspace(), progress))


def _stage(opening: AbstractContextManager[Source]) -> None:
    with _attempt() as progress, opening as source:
        import_review.begin(StagedImport(session.workspace(), source, progress))
        open_panel()


@contextmanager
def _attempt() -> Iterator[Progress]:
    """Ends by drawing the page again, with the result or the problem."""
    try:
        with session.progress_bar() as progress:
            yield progress
    except WorkbenchError as error:
        session.state(_Attempts).problem = str(error)
    session.state(_Attempts).count += 1
    st.rerun()


def _show_dataset(tab: ExploreTab) -> None:
    tab.open()
    _close_panel()
    st.rerun()


def _close_panel() -> None:
    _ADDING.set("")
    import_review.end()
