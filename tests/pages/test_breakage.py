"""Another tab pulls things away."""

import pytest

from classifier.jobs import queue
from tests.pages.reading import go_to, labelled, text_of
from ui.evaluate.state import EvaluateTab
from ui.explore.state import ExploreTab
from ui.predict.state import PredictTab
from ui.train.state import TrainTab

TABS = {"explore": ExploreTab, "train": TrainTab, "evaluate": EvaluateTab, "predict": PredictTab}


@pytest.mark.parametrize("page", TABS)
@pytest.mark.slow
def test_every_tab_opens_after_the_dataset_is_deleted(visit, runs, page):
    dataset = runs[0].dataset()
    dataset.delete()
    for tab in TABS[page]:
        app = visit(page, dataset=dataset.id, run=runs[0].id, tab=tab.name.lower())
        assert app.title
        assert all("was deleted" in error.value for error in app.error)


def test_a_page_that_needs_the_deleted_dataset_says_so(visit, runs):
    app = visit("evaluate", tab="map")
    runs[0].dataset().delete()
    assert "'shapes' was deleted" in text_of(app.run())


def test_a_click_on_a_deleted_run_finds_an_empty_page(visit, runs):
    app = visit("export")
    for run in runs:
        queue.delete(run)
    labelled(app.button, "Export and check").click().run()
    assert "there is none yet" in text_of(app)
    go_to(app, "predict")
    assert "there is none yet" in text_of(app)
