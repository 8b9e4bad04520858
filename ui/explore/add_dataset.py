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


def show(first: bool) -> None:
    if review := import_review.pending():
        _ADDING.keep("dataset")
        if import_review.show(review):
            dataset = session.current_dataset()
            is_unsorted = dataset and label_view.is_next_step(dataset)
            _show_dataset(ExploreTab.LABEL if is_unsorted else ExploreTab.CLASSES)
        return

    if first:
        quick = welcome.show()
    else:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.title("Add a dataset", anchor=False)
            st.button("Back", icon=":material/arrow_back:", on_click=_close_panel)
    # It is always there, so that an error doesn't reset the tabs below.
    alert = st.container(key="import_problem")
    attempts = session.state(_Attempts)
    if attempts.problem:
        with alert:
            st.error(literal(attempts.problem), icon=":material/error:")
            scrolling.reveal("import_problem", attempts.count)
        attempts.problem = None

    quick, own = (quick, st.container()) if first else st.columns([1, 2])
    with quick, st.card("Start with a sample", icon=":material/checkroom:"):
        st.write("The sample has 7,000 pictures of clothes. There are 5,000 digits too.")
        with st.container(horizontal=True):
            if st.button("Use the sample", type="primary"):
                first_steps.use_sample()
                _show_dataset(ExploreTab.CLASSES)
            if st.button("Use the digits"):
                first_steps.use_sample("digits")
                _show_dataset(ExploreTab.CLASSES)
    if first:
        welcome.link_to_own_pictures(quick, own)
    with quick, st.card("Use your webcam", icon=":material/videocam:"):
        st.write("Or draw your classes, if there is no camera.")
        if st.button("Record classes"):
            session.DATASET.set(create_empty(session.workspace(), "Webcam").id)
            _show_dataset(ExploreTab.RECORD)
    with own, st.card("Bring your own pictures", icon=":material/upload:"):
        st.write(
            "Give each class a folder, such as `cats/` and `dogs/`. Folders for training, "
            "validation and test are recognised, and so is a table of labels. Unsorted photos "
            "work too: you label them here, with help."
        )
        _own_pictures()
    if not session.workspace().is_guest:
        _public_downloads()


def _own_pictures() -> None:
    attempt = session.state(_Attempts).count
    titles = ["Upload a zip", "Upload a folder", "Build by hand", "Open a project"]
    is_owner = not session.workspace().is_guest
    if is_owner:
        titles.append("Folder on this computer")
    archive, folder, by_hand, project, *local = st.tabs(titles)
    with archive:
        label = "A zip or tar archive, or all its parts; a Teachable Machine project; or Parquet, "
        label += "NumPy or MNIST files."
        if is_owner:
            label += " For more than 1 GB, name it under 'Folder on this computer'."
        if files := session.uploader(label, accept_multiple_files=True, key=f"archive_{attempt}"):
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
