"""The Export page, by destination."""

import pytest

from classifier.exporting.formats import FORMATS
from classifier.exporting.web import looks
from tests.builders import copy_of
from tests.pages.reading import labelled, text_of


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_has_a_destination_that_says_what_goes_along(visit, runs, format):
    text = text_of(visit("export", format=format))
    assert ("each of 96 training pictures" in text) == (format != "teachable")


def test_a_model_that_cannot_go_to_scratch_offers_one_that_can(visit, on_base, workspace):
    joined = copy_of(on_base["joined"], workspace)
    app = visit("export", format="teachable")
    assert "which is a transformer" in text_of(app).replace("\\", "")
    assert "Export and check" not in [button.label for button in app.button]
    joined.dataset().delete()
    mobile = copy_of(on_base["mobilenet-v3-small"], workspace)
    app = visit("export", format="teachable", run=joined.id)
    next(button for button in app.button if "instead" in button.label).click().run()
    assert labelled(app.selectbox, "Model").value == mobile.id
    assert labelled(app.button, "Export and check")


def test_an_emoji_is_kept_with_its_run(visit, runs):
    app = visit("export")
    labelled(app.button, "Add emoji, pictures or speech").click().run()
    labelled(app.text_input, "disc").set_value(" 🔵 ").run()
    assert [looks.read(run).of("disc").emoji for run in runs] == ["🔵", ""]
