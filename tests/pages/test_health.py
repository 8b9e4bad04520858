"""The health check, and the gallery that it leads to."""

from tests.data.test_health import dataset_with, photo
from tests.pages.reading import labelled, press, text_of


def test_select_all_of_a_finding_leaves_the_originals(visit, tmp_path):
    copies = {f"train/a/small{n}.jpg": photo(n, (100, 75)) for n in (0, 2, 4)}
    dataset = dataset_with(tmp_path, copies)
    app = visit("explore", tab="health_check")
    assert "3 near duplicates" in text_of(app)
    assert labelled(app.button, "Exclude").label == "Exclude 3 images"
    press(app, "See all")
    labelled(app.checkbox, "Select all 3 images to exclude").check().run()
    press(app, "Exclude")
    assert {image.path for image in dataset.contents.images if image.excluded} == set(copies)
    assert labelled(app.selectbox, "Show").value == "All"


def test_uneven_classes_lead_to_adding_images_to_the_small_one(visit, tmp_path):
    dataset_with(tmp_path, {f"train/c/{n}.png": photo(n) for n in range(100, 105)})
    app = visit("explore", tab="health_check")
    app.button(key="add_imbalance").click().run()
    assert labelled(app.selectbox, "Class").value == "c"


def test_the_all_clear_says_what_was_looked_for_and_empty_tabs_are_hidden(visit, tmp_path):
    dataset_with(tmp_path, {"train/a/grey.jpg": photo(99, (400, 300)).convert("L")})
    app = visit("explore", tab="health_check")
    assert "mirrored or turned" in app.success[0].value
    assert "from 200x150 to 400x300 pixels" in text_of(app)
    assert "70 in colour and 1 in grey" in text_of(app)
    assert [tab.label for tab in app.tabs] == ["Classes", "Record", "Gallery", "Health check"]
