"""The join link of a computer that is on several networks."""

from ui.server import access


def test_the_teacher_can_show_another_network_s_link(visit, sign_in, monkeypatch):
    sign_in()
    monkeypatch.setattr(access, "own_addresses", lambda: ["10.8.0.2", "192.168.1.20"])
    monkeypatch.setattr(access, "_listens_everywhere", lambda: True)
    vpn, school = access.join_urls()
    assert school.startswith("http://192.168.1.20:8501/join/")
    [menu] = [each for each in visit("class").selectbox if "several networks" in each.label]
    assert menu.value == vpn
    shown = "".join(each.proto.body for each in menu.select(school).run().get("html"))
    assert (school in shown, vpn in shown) == (True, False)
