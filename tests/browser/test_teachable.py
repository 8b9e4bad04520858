"""The `teachable` export, in the libraries that classroom tools use."""

import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

import classifier
from tests.builders import export_here

# The libraries don't round resized pixels to whole numbers, as the app does.
TOLERANCE = 0.01


@pytest.fixture
def photo(shapes_folder, tmp_path):
    """Of the size that the tools take, so that their own resizing changes nothing."""
    Image.open(shapes_folder / "test" / "frame" / "0.png").resize((224, 224)).save(
        tmp_path / "a.png"
    )
    return tmp_path / "a.png"


def assert_the_example_page_agrees(site, npm_file, run, photo):
    def from_npm(route):
        package, path = re.search(r"/npm/(.+?)/(dist/.+)", route.request.url).groups()
        route.fulfill(path=npm_file(package, path))

    site.route("https://cdn.jsdelivr.net/**", from_npm)
    site.goto("/model/index.html")
    site.locator("#photo").set_input_files(photo)
    expect(site.locator("#answer")).to_contain_text("className")
    assert site.evaluate("tf.version.tfjs") == "1.3.1"
    answer = json.loads(site.locator("#answer").inner_text())
    theirs = {each["className"]: each["probability"] for each in answer}
    assert theirs == pytest.approx(classifier.predict(run, photo)[0].probabilities, abs=TOLERANCE)


@pytest.mark.parametrize("base", ["mobilenet-v3-large-spatial", "efficientnet-b0"])
def test_a_mobile_base(base, on_base, site, npm_file, photo, tmp_path):
    export_here(on_base[base], "teachable", tmp_path / "model")
    assert_the_example_page_agrees(site, npm_file, on_base[base], photo)


@pytest.mark.parametrize("webgl", [True])
def test_an_own_cnn_with_every_activation(odd_run, site, npm_file, photo, tmp_path):
    folder = export_here(odd_run, "teachable", tmp_path / "model").folder
    assert_the_example_page_agrees(site, npm_file, odd_run, photo)

    snippet = "\n".join(re.findall("const .*", (folder / "README.txt").read_text("utf-8")))
    [ours] = classifier.predict(odd_run, photo)
    for version in ("0.12.2", "1.0.1"):
        (folder / "sketch.html").write_text('<img id="picture" src="../a.png">')
        site.goto("/model/sketch.html")
        site.add_script_tag(path=npm_file(f"ml5@{version}", "dist/ml5.min.js"))
        results = site.evaluate(f"async () => {{ {snippet}\n return results; }}")
        theirs = {each["label"]: each["confidence"] for each in results}
        assert theirs == pytest.approx(ours.probabilities, abs=TOLERANCE)
