import pytest

from tests.evaluation.test_labelling import unsorted
from tests.pages.reading import text_of


@pytest.mark.slow
def test_offline_the_label_tab_says_how_else_to_label(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    unsorted(tmp_path, 4)
    text = text_of(visit("explore"))
    assert "seems to be offline" in text
    assert "select pictures in the **Gallery**" in text
