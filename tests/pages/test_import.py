"""The review of an import."""

import pytest

import classifier
from tests.builders import in_folders, write
from tests.pages.reading import labelled, press, text_of


def review(visit, folder):
    app = visit("explore", add="dataset")
    labelled(app.text_input, "The path").set_value(str(folder))
    press(app, "Read it")
    return app


@pytest.mark.slow
def test_a_question_and_its_answer_survive_a_refresh(visit, shapes, tmp_path):
    rows = "".join(
        f"{n}.png,{['oak', 'elm'][n % 2]},{['rust', 'well'][n // 2]}\n" for n in range(4)
    )
    files = dict.fromkeys(in_folders("images", count=4))
    files["leaves.csv"] = f"file,species,diagnosis\n{rows}".encode()
    app = visit("explore", **review(visit, write(tmp_path / "leaves", files)).query_params)
    assert "Classes from the column 'diagnosis'" in text_of(app)
    assert labelled(app.button, "Import").disabled
    [button for button in app.button if button.label == "Read it this way"][1].click().run()
    labelled(app.text_input, "rust").set_value("sick").run()
    app = visit("explore", **app.query_params)
    assert labelled(app.selectbox, "Column of labels").value == "diagnosis"
    press(app, "Import")
    assert classifier.load_dataset("leaves").classes == ["sick", "well"]
    assert "add" not in app.query_params


@pytest.mark.slow
def test_a_flat_folder_can_become_a_test_set_of_one_class(visit, runs, tmp_path):
    app = review(visit, write(tmp_path / "more discs", ["1.png", "2.png", "3.png"]))
    labelled(app.selectbox, "Classes come from").select("folders").run()
    labelled(app.text_input, "more discs").set_value("disc").run()
    press(app, "Import")
    scores = classifier.evaluate(runs[0], classifier.load_dataset("more discs"))
    assert scores.summary()["images"] == 3


@pytest.mark.slow
def test_images_can_go_on_without_labels_that_are_not_read(visit, tmp_path):
    files = dict.fromkeys(in_folders("images")) | {"annotations.xml": b"<a/>"}
    app = review(visit, write(tmp_path / "data", files))
    assert "No labels could be read from 'annotations.xml'" in text_of(app)
    assert labelled(app.selectbox, "Classes come from").value is None
    labelled(app.selectbox, "Classes come from").select("none").run()
    press(app, "Import")
    assert len(classifier.load_dataset("data").images(None)) == 2


def test_the_first_screen_can_be_opened_again(visit, shapes):
    app = visit("explore", add="dataset")
    press(app, "Watch a network read digits")
    assert "Draw a digit" in text_of(visit("explore", **app.query_params))
    press(app, "Back")
    assert app.title[0].value == "Explore"


def test_a_choice_that_does_not_fit_is_explained(visit, tmp_path):
    files = dict.fromkeys(in_folders("images")) | {"a.csv": b"file,label\n0.png,x\n1.png,y\n"}
    app = review(visit, write(tmp_path / "data", files))
    labelled(app.selectbox, "Column of file names").select("label").run()
    assert "no column that names images called 'label'" in text_of(app)
    assert labelled(app.selectbox, "Column of file names").value == "file"
