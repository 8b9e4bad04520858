import classifier
from tests.pages.reading import press, text_of


def test_undo_in_a_stale_tab_is_refused_and_redo_brings_an_edit_back(visit, shapes):
    editor = classifier.edit(shapes)
    editor.rename_class("cross", "plus")
    app = visit("explore")
    editor.rename_class("disc", "ring")  # In another tab.
    press(app, "Undo")
    assert "edited somewhere else" in text_of(app)
    assert shapes.classes == ["frame", "plus", "ring"]
    press(app, "Undo")
    assert shapes.classes == ["disc", "frame", "plus"]
    press(app, "Redo")
    assert shapes.classes == ["frame", "plus", "ring"]


def test_a_class_without_validation_images_is_offered_a_new_split(visit, shapes):
    classifier.edit(shapes).exclude(i for i in shapes.images("validation") if i.label == "disc")
    app = visit("explore")
    assert "Edits have left 'disc' without" in text_of(app)
    press(app, "Split again")
    assert (shapes.counts["validation"]["disc"], list(app.warning)) == (6, [])


def test_continue_says_that_the_dataset_has_changed_and_offers_to_train_again(visit, runs):
    run, dataset = runs[0], runs[0].dataset()
    assert "has changed" not in text_of(visit("train", run=run.id))
    classifier.edit(dataset).exclude(dataset.images("train")[:1])
    app = visit("train", run=run.id)
    assert "has changed since this run began" in text_of(app)
    press(app, "Train again")
    new = classifier.list_runs()[0]
    assert new.settings == run.settings
    assert len(new.examples.splits["train"]) == len(run.examples.splits["train"]) - 1
