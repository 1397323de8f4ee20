"""What the name of a kind of thing allows: how it is said, whether it is counted, and what it may be taken for."""

# Kinds that a data set tells apart, and that a person who is asked for one of them might not.
_LOOKALIKES = (
    {"car", "van", "truck", "bus", "trailer", "construction vehicle", "tram"},
    {"person", "pedestrian", "person sitting", "cyclist", "bicycle", "motorcycle"},
    {"chair", "stool", "armchair", "bench"},
    {"table", "desk", "counter", "night stand"},
    {"cabinet", "closet", "dresser", "drawers", "shelves", "bookcase", "night stand"},
    {"television", "monitor", "computer", "laptop"},
)
_PLURALS = {"person": "people", "person sitting": "people sitting", "chest of drawers": "chests of drawers"}


def lookalikes(kind: str) -> set[str]:
    """Return a kind, with those that could be taken for it."""
    return {kind}.union(*(group for group in _LOOKALIKES if kind in group))


def is_countable(kind: str) -> bool:
    """Tell whether one of a kind can be told from the next, as is not so for "books"."""
    return not kind.endswith("s") or kind in (*_PLURALS, "bus")


def plural(kind: str) -> str:
    return _PLURALS.get(kind, kind + ("es" if kind.endswith(("x", "ch", "sh", "s")) else "s"))


def with_article(kind: str) -> str:
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"
