"""HTML for pages and reports. Strings are escaped unless they are `Html`, so names stay text."""

import base64
import html
from collections.abc import Iterable, Sequence

SPLIT_COLOURS = {"train": "#2B8CCB", "validation": "#E69F00", "test": "#009E73"}
SPLIT_TITLES = {"train": "Training", "validation": "Validation", "test": "Test", None: "Unlabelled"}


class Html(str):
    pass


def tag(name: str, *children: object, **attributes: object) -> Html:
    """Write `cls` for `class`."""
    listed = "".join(
        f' {"class" if key == "cls" else key}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    inner = "".join(c if isinstance(c, Html) else html.escape(str(c)) for c in children)
    return Html(
        f"<{name}{listed}>" if name in ("img", "br") else f"<{name}{listed}>{inner}</{name}>"
    )


def data_address(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def picture(source: str | bytes, description: str, side: int) -> Html:
    """An image from an address or from JPEG bytes. A small one shows its pixels, not a blur."""
    if isinstance(source, bytes):
        source = data_address(source)
    style = "wb-picture wb-pixels" if side < 100 else "wb-picture"
    return tag("img", src=source, alt=description, title=description, loading="lazy", cls=style)


def figure(image: Html, *caption_lines: str) -> Html:
    lines = (tag("div", line, title=line) for line in caption_lines)
    return tag("figure", image, tag("figcaption", *lines))


def bar(*segments: tuple[float, str]) -> Html:
    """Segments are a share of the width and a colour."""
    parts = (tag("span", style=f"width:{share:.2%};background:{c}") for share, c in segments)
    return tag("div", *parts, cls="wb-bar")


def grid(cells: Iterable[Html], min_width: int) -> Html:
    return tag("div", *cells, cls="wb-grid", style=f"--cell:{min_width}px")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    """Whole numbers get separators, and line up on the right."""
    body = list(rows)
    numeric = [any(type(row[n]) is int for row in body) for n in range(len(header))]

    def line(kind: str, cells: Sequence[object]) -> Html:
        shown = (f"{cell:,}" if type(cell) is int else cell for cell in cells)
        aligned = zip(shown, numeric, strict=True)
        return tag("tr", *(tag(kind, c, cls="wb-number" if right else "") for c, right in aligned))

    return tag(
        "div", tag("table", line("th", header), *(line("td", row) for row in body)), cls="wb-table"
    )
