"""SigLIP is never downloaded before someone has seen its size."""

import pytest

import classifier
from classifier.core.errors import PretrainedBaseError
from classifier.jobs import queue
from classifier.models import presets
from tests.pages.reading import labelled, text_of


def test_the_buttons_name_the_download(visit, shapes, workspace):
    assert labelled(visit("train", preset="best").button, "Download 835 MB and start training")
    app = visit("predict", run="classes:")
    assert labelled(app.button, "Download SigLIP (813 MB")
    assert "everyday things" in text_of(app)
    assert not list(workspace.bases.glob("*/*"))


def test_a_guest_is_sent_to_the_teacher(visit, sign_in, shapes_folder):
    guest = sign_in("a" * 16)
    dataset = classifier.load_dataset(shapes_folder, workspace=guest)
    assert "Ask your teacher" in text_of(visit("predict", run="classes:"))
    with pytest.raises(PretrainedBaseError, match="813 MB"):
        queue.submit(dataset, presets.resolve("best", dataset, {}), "best")
