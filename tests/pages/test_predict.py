import json

import pytest
from PIL import Image

from tests.builders import encoded, noise
from tests.pages.reading import go_to, labelled, press, text_of


def upload(app, *names):
    files = [(name, encoded(noise(name, (50, 50))), "image/png") for name in names]
    labelled(app.file_uploader, "Drop one image").set_value(files).run()


@pytest.mark.slow
def test_uploads_outlast_another_page_until_they_are_replaced_or_removed(visit, runs):
    app = visit("predict")
    upload(app, "first.png")
    go_to(app, "train")
    go_to(app, "predict")
    assert "first.png" in text_of(app)
    upload(app, "second.png")
    assert ("first.png" in text_of(app), "second.png" in text_of(app)) == (False, True)
    upload(app)
    assert "second.png" not in text_of(app)


def test_what_the_network_saw_is_shown_only_if_it_looks_different(visit, runs):
    app = visit("predict")
    plain = ("plain.png", encoded(Image.new("RGB", (50, 50), "teal")), "image/png")
    labelled(app.file_uploader, "Drop one image").set_value([plain]).run()
    assert "plain.png" in text_of(app)
    assert "What the network saw" not in text_of(app)
    upload(app, "noise.png")  # Resizing blurs it.
    assert "What the network saw" in text_of(app)


def test_a_photo_with_no_training_and_a_look_inside(visit, bases):
    app = visit("predict", tab="look_inside")
    press(app, "Or classify a photo now")
    upload(app, "a.png")
    walk = json.loads(app.get("bidi_component")[0].proto.json)["view"]
    assert [example["name"] for example in walk["examples"]] == ["a.png"]
    assert [step["kind"] for step in walk["steps"]].count("Pretrained") == 8

    app = visit("predict", run="imagenet")
    upload(app, "a.png")
    assert text_of(app).count('class="wb-bar"') == 3
