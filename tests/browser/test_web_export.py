"""The exported page, with the real TensorFlow.js: as one file, in a folder, and from `serve`."""

import shutil

import pytest
from playwright.sync_api import expect

import classifier
from benchmarks.harness import COMMAND, Server
from classifier.exporting.web import library, looks
from tests.builders import QUICK, copy_of, export_here, noise, train_here

LISTEN = "window.spoken = []; speechSynthesis.speak = (words) => spoken.push(words.text)"


@pytest.fixture
def photo(shapes_folder):
    return shapes_folder / "test" / "frame" / "0.png"


@pytest.fixture
def stranger(tmp_path):
    noise("stranger", (64, 64)).point(lambda level: 255 * (level > 128)).save(tmp_path / "odd.png")
    return tmp_path / "odd.png"


@pytest.fixture
def one_file(tfjs_library, tmp_path):
    def one_file(run):
        assert library.take_from_folder(run.workspace, tfjs_library.parent)
        [page] = export_here(run, "html", tmp_path / "page").folder.iterdir()
        return page

    return one_file


def assert_predicts_as_the_app(page, run, photo):
    """Returns whether the page is not sure."""
    expect(page.get_by_role("button", name="Draw")).to_be_enabled()
    page.locator("#photo").set_input_files(photo)
    [ours] = classifier.predict(run, photo)
    expect(page.get_by_role("status")).to_have_text("Ready.")
    expect(page.locator("#label")).to_have_text(ours.label)
    theirs = page.locator("progress").evaluate_all("bars => bars.map(bar => bar.value)")
    assert theirs == pytest.approx([*ours.probabilities.values()], abs=2e-3)
    assert page.get_by_text("Not sure").is_visible() == ours.unfamiliar
    return ours.unfamiliar


@pytest.mark.parametrize("base", ["efficientnet-b0", "dinov2-small"])
def test_each_family_of_base(base, on_base, site, tfjs_library, photo, tmp_path):
    export_here(on_base[base], "tfjs", tmp_path / "web")
    shutil.copy(tfjs_library, tmp_path / "web")
    site.goto("/web/index.html")
    assert_predicts_as_the_app(site, on_base[base], photo)


@pytest.mark.parametrize("webgl", [True])
def test_a_fast_model_is_one_small_file_that_works_offline_on_webgl(
    on_base, site, one_file, photo, stranger
):
    run = on_base["mobilenet-v3-large-spatial"]
    page, asked = one_file(run), []
    assert page.stat().st_size < 12e6
    site.on("request", lambda request: request.url.startswith("http") and asked.append(request.url))
    site.goto(page.as_uri())
    assert not assert_predicts_as_the_app(site, run, photo)
    assert assert_predicts_as_the_app(site, run, stranger)
    assert (site.evaluate("tf.getBackend()"), asked) == ("webgl", [])
    expect(site.locator("footer")).to_contain_text("Apache 2.0")


def test_on_a_phone_with_looks_speech_the_pad_and_the_camera(
    trained, workspace, site, one_file, photo, stranger, tmp_path
):
    run = copy_of(trained, workspace)
    looks.set_emoji(run, "frame", "</script>")
    looks.set_picture(run, "frame", stranger.read_bytes())
    looks.set_speaking(run, True)
    site.set_viewport_size({"width": 360, "height": 700})
    site.add_init_script(LISTEN)
    one_file(run)
    site.goto(one_file(run).as_uri())  # The second export replaces the first.
    assert not assert_predicts_as_the_app(site, run, photo)
    expect(site.locator("#badge img")).to_be_in_viewport(ratio=1)
    expect(site.locator("#bars label").last).to_contain_text("</script> frame")
    site.wait_for_function("spoken.at(-1) === 'frame'")
    assert assert_predicts_as_the_app(site, run, stranger)
    site.wait_for_function("spoken.at(-1) === 'Not sure'")
    assert site.evaluate("document.documentElement.scrollWidth") == 360

    site.locator("#photo").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": b"?"}
    )
    expect(site.get_by_role("status")).to_contain_text("can't read that file")
    expect(site.locator("#label")).to_be_empty()

    site.get_by_role("button", name="Draw").click()
    site.locator("#pad").click()
    expect(site.locator("#label")).not_to_be_empty()
    site.get_by_role("button", name="Clear").click()
    expect(site.locator("#label")).to_be_empty()
    site.get_by_role("button", name="Camera", exact=True).click()
    expect(site.locator("#label")).not_to_be_empty()


def test_the_threshold_and_a_crop_travel(shapes, site, one_file, photo):
    classifier.edit(shapes).rename_class("disc", "cross")
    run = train_here(shapes, **QUICK | {"epochs": 1, "resize": "crop"})
    [before] = classifier.predict(run, photo)
    second = before.probabilities["frame"]
    run.set_threshold((1 + second) / 2 if before.label == "frame" else second / 2)
    site.goto(one_file(run).as_uri())
    assert_predicts_as_the_app(site, run, photo)
    expect(site.locator("#label")).not_to_have_text(before.label)


def test_a_tfjs_folder_opened_from_the_disk(odd_run, site, tfjs_library, photo, tmp_path):
    folder = export_here(odd_run, "tfjs", tmp_path / "web").folder
    site.goto((folder / "index.html").as_uri())
    expect(site.get_by_role("status")).to_contain_text("TensorFlow.js did not load")
    shutil.copy(tfjs_library, folder)
    site.reload()
    expect(site.get_by_role("status")).to_contain_text("Pick the folder")
    site.locator("#folder").set_input_files(folder)
    assert_predicts_as_the_app(site, odd_run, photo)
    expect(site.locator("#bars label").last).to_contain_text("frame </script><b>猫")
    # A program written for the model alone gets one tensor from it.
    shape = """async () => {
        const model = await tf.loadGraphModel(new URL("model.json", location).href);
        return model.predict(tf.zeros([1, 24, 24, 1])).shape;
    }"""
    site.goto("/web/index.html")
    expect(site.get_by_role("status")).to_have_text("Ready.")
    assert site.evaluate(shape) == [1, 3]


def test_the_served_page(trained, site, photo, stranger):
    with Server(trained.workspace.root, (*COMMAND, "serve", trained.id, "--port")) as server:
        site.goto(server.url)
        assert not assert_predicts_as_the_app(site, trained, photo)
        assert assert_predicts_as_the_app(site, trained, stranger)
    site.get_by_role("button", name="Draw").click()
    site.locator("#pad").click()
    expect(site.get_by_role("status")).to_contain_text("The server does not answer")
