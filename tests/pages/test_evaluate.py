import io
import zipfile

import pytest

import classifier
from tests.builders import QUICK, train_here, write_shapes
from tests.pages.reading import go_to, labelled, press, text_of


@pytest.mark.parametrize("tab", ["scores", "compare"])
def test_the_report_is_offered_on_every_tab(visit, runs, tab):
    assert "Download the report" in text_of(visit("evaluate", tab=tab))


def test_another_dataset_can_be_scored_on_and_saved(visit, runs, tmp_path):
    more = classifier.load_dataset(write_shapes(tmp_path / "more", train=3, test=0))
    app = visit("evaluate")
    labelled(app.selectbox, "Scored on").set_value(more.id).run()
    go_to(app, "export")
    labelled(app.selectbox, "Dataset").set_value(more.id).run()
    offer, file = app.session_state["offer_Download the project"], io.BytesIO()
    offer.write(file)
    assert (offer.file_name, zipfile.is_zipfile(file)) == ("more.cnnproject", True)
    go_to(app, "evaluate")
    assert app.metric[0].proto.delta_description == "9 images"


def test_the_threshold_is_set_for_the_class_that_matters(visit, shapes):
    classifier.edit(shapes).remove_class("frame")
    run = train_here(shapes, **QUICK | {"epochs": 1})
    app = visit("evaluate", on="validation")
    app.slider[0].set_value(0.3).run()
    assert run.threshold == 0.3
    labelled(app.selectbox, "The class that").set_value("cross").run()
    assert app.slider[0].value == 0.7
    press(app, "Set the threshold")
    cross, disc = classifier.evaluate(run, split="validation").per_class.values()
    assert cross.recall == 1
    sentence = app.subheader[0].value.replace("\\", "")
    assert (
        f"misses 0 in 100 'cross' pictures, and raises {100 - 100 * disc.recall:.0f} " in sentence
    )


@pytest.mark.slow
def test_every_page_waits_for_the_chosen_run_and_offers_no_other(visit, runs):
    app = visit("train")
    press(app, "Start training")
    for page in ("export", "evaluate", "predict"):
        go_to(app, page)
        assert "This model is training" in text_of(app)
        assert "Download the model" not in text_of(app)
        assert not app.metric
        assert not app.button


def test_one_button_says_whether_more_pictures_would_help(visit, runs, bases):
    app = visit("evaluate", tab="more_pictures")
    press(app, "Would more pictures help?")
    assert "going from 48 to 96 pictures" in app.subheader[0].value
    assert "Your own CNN needs more pictures" in text_of(app)
