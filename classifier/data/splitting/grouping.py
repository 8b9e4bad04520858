"""Join linked things into groups."""

from collections.abc import Iterable


def connect(links: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map everything that is linked to the smallest name in its group."""
    parent: dict[str, str] = {}

    def root(name: str) -> str:
        while (above := parent.setdefault(name, name)) != name:
            parent[name] = parent[above]  # Halve the path for the next search.
            name = parent[name]
        return name

    for pair in links:
        low, high = sorted(map(root, pair))
        parent[high] = low
    return {name: root(name) for name in list(parent)}
