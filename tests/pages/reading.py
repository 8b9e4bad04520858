"""Find things in an AppTest by what a user would read."""


def labelled(elements, label):
    """The one element, as of `app.button` or `app.selectbox`, whose label starts with this."""
    [found] = (element for element in elements if element.label.startswith(label))
    return found


def press(app, label):
    labelled(app.button, label).click().run()
    assert not app.exception


def go_to(app, page):
    """Use the menu, which drops the query from the address."""
    app.query_params = {}
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception


def text_of(app):
    """The page's prose, messages and HTML, without Markdown's escapes."""
    kinds = ("title", "markdown", "caption", "info", "success", "warning", "error", "toast", "html")
    return "\n".join(each.value for kind in kinds for each in app.get(kind)).replace("\\", "")
