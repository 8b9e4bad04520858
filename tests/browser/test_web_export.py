"""The TensorFlow.js export's own page, with the real library."""

import shutil

import pytest
from playwright.sync_api import expect

import classifier
from classifier.models.pretrained.catalog import BASES
from tests.builders import QUICK, export_here, train_here
from tests.test_intensity import write_intensities


def assert_predicts_as_the_app(page, run, photo):
    expect(page.get_by_role("status")).to_have_text("Ready.")
    page.locator("#photo").set_input_files(photo)
    [ours] = classifier.predict(run, photo)
    expect(page.locator("#label")).to_have_text(ours.label)
    theirs = page.locator("progress").evaluate_all("bars => bars.map(bar => bar.value)")
    assert theirs == pytest.approx([*ours.probabilities.values()], abs=1e-3)


@pytest.mark.parametrize("base", BASES)
def test_each_base(base, on_base, site, tfjs_library, shapes_folder, tmp_path):
    export_here(on_base[base], "tfjs", tmp_path / "web")
    shutil.copy(tfjs_library, tmp_path / "web")
    site.goto("/web/index.html")
    assert_predicts_as_the_app(site, on_base[base], shapes_folder / "test" / "frame" / "0.png")


@pytest.mark.parametrize(
    "changes",
    [
        {
            "resize": "crop",
            "blocks": [
                {"activation": a, "pooling": "none"}
                for a in ("gelu", "leaky_relu", "elu", "silu", "tanh")
            ],
        },
        {"resize": "pad", "color": "grey", "head": "flatten", "dense": [{"units": 8}]},
    ],
    ids=["crop", "pad"],
)
def test_an_own_cnn_from_the_disk_and_with_the_webcam(
    changes, shapes, site, tfjs_library, shapes_folder, tmp_path
):
    classifier.edit(shapes).rename_class("frame", "frame </script><b>猫")
    run = train_here(shapes, **QUICK | changes | {"epochs": 1})  # Unsure, so that errors show.
    folder = export_here(run, "tfjs", tmp_path / "web").folder
    site.goto((folder / "index.html").as_uri())
    expect(site.get_by_role("status")).to_contain_text("TensorFlow.js did not load")
    shutil.copy(tfjs_library, folder)
    site.reload()
    expect(site.get_by_role("status")).to_contain_text("Pick the folder")
    site.locator("#folder").set_input_files(folder)
    assert_predicts_as_the_app(site, run, shapes_folder / "test" / "frame" / "0.png")
    expect(site.locator("#bars label").last).to_contain_text("frame </script><b>猫")

    site.goto("/web/index.html")
    site.get_by_role("button", name="Start the webcam").click()
    expect(site.locator("progress")).to_have_count(3)


def test_a_16_bit_photo_gets_the_scale_of_training(site, tfjs_library, tmp_path):
    folder = write_intensities(tmp_path / "scans")
    run = train_here(classifier.load_dataset(folder), **QUICK | {"epochs": 2})
    export_here(run, "tfjs", tmp_path / "web")
    shutil.copy(tfjs_library, tmp_path / "web")
    for name in ("dim", "bright"):
        site.goto("/web/index.html")
        assert_predicts_as_the_app(site, run, folder / name / "0.png")
