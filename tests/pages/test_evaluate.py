import pytest

from tests.pages.reading import text_of


@pytest.mark.parametrize("tab", ["scores", "compare"])
def test_the_report_is_offered_on_every_tab(visit, runs, tab):
    assert "Download the report" in text_of(visit("evaluate", tab=tab))
