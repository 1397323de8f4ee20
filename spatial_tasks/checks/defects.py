"""The rules for what is wrong with a set of questions. `check` lists what they find, and --clean leaves it out."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import combinations

from spatial_tasks.item import Item


def defects(items: Iterable[Item]) -> dict[str, list[str] | list[list[str]]]:
    """Return the ids, or the pairs of ids, that have each defect."""
    items = by_id(items)
    pairs = [pair for group in _alike(items) for pair in combinations(group, 2)]
    choices = [item for item in items if item.options]
    return {
        "duplicate_pairs": [[first.id, second.id] for first, second in pairs],
        "contradictory_pairs": [[first.id, second.id] for first, second in pairs if first.gold != second.gold],
        "repeated_options": [item.id for item in choices if len(set(_texts(item))) < len(_texts(item))],
        "repeated_golds": [item.id for item in choices if _repeats_its_gold(item)],
        "gold_not_offered": [item.id for item in choices if item.gold not in (item.options or ())],
        "options_not_found": [item.id for item in choices if not _texts(item)],
    }


def clean_ids(items: Collection[Item]) -> set[str]:
    """Keep the first of each set of duplicates, unless their golds differ or the gold is offered twice."""
    groups = (group for group in _alike(by_id(items)) if len({item.gold for item in group}) == 1)
    return {first.id for first, *_ in groups if not _repeats_its_gold(first)}


def by_id(items: Iterable[Item]) -> list[Item]:
    return sorted(items, key=lambda item: (len(item.id), item.id))


def _alike(items: Iterable[Item]) -> list[list[Item]]:
    """Group the questions that have the same words, options and media paths."""
    groups: dict[object, list[Item]] = defaultdict(list)
    for item in items:
        groups[item.question, item.raw.get("prompt"), tuple((item.options or {}).values()), item.media].append(item)
    return list(groups.values())


def _texts(item: Item) -> list[str]:
    return [text for text in (item.options or {}).values() if text]


def _repeats_its_gold(item: Item) -> bool:
    return bool(item.options) and _texts(item).count((item.options or {}).get(str(item.gold), "")) > 1
