"""Check a local copy of a task's data: whether it is whole, and what is wrong with the data itself."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from spatial_metrics.baselines import chance
from spatial_tasks.catalog.specs import get_spec
from spatial_tasks.data.http import offline
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item
from spatial_tasks.tasks import load_task


def check_task(name: str) -> dict[str, Any]:
    """Check the local copy, with no request. The data's own defects are listed, and do not count against `ok`."""
    spec = get_spec(name)
    with offline():
        try:
            task = load_task(name)
            items = list(task.items.values())
            paths = task.media_paths(items)
            media = task.media.inspect(paths)
        except SpatialTasksError as error:
            return {"task": name, "ok": False, "error": str(error)}
    count_is_right = len(items) == spec.rows or spec.rows_inferred or not spec.rows
    return {
        "task": name,
        "ok": count_is_right and task.matches_pin is not False and not media.missing and not media.unreadable,
        "rows": len(items),
        "expected_rows": spec.rows or len(items),
        "data_revision": task.origin.data_revision,
        "matches_pin": task.matches_pin,
        "media": len(paths),
        "missing_media": media.missing,
        "unreadable_media": media.unreadable,
        **_defects(items),
    }


def _defects(items: Sequence[Item]) -> dict[str, Any]:
    items = sorted(items, key=lambda item: (len(item.id), item.id))
    alike: dict[object, list[Item]] = defaultdict(list)
    for item in items:
        alike[item.question, tuple((item.options or {}).values()), item.media].append(item)
    pairs = [pair for group in alike.values() for pair in combinations(group, 2)]
    choices = [item for item in items if item.options]
    texts = {item.id: [text for text in (item.options or {}).values() if text] for item in choices}
    return {
        "duplicate_pairs": [[first.id, second.id] for first, second in pairs],
        "contradictory_pairs": [[first.id, second.id] for first, second in pairs if first.gold != second.gold],
        "repeated_options": [id_ for id_, options in texts.items() if len(set(options)) < len(options)],
        "gold_not_offered": [item.id for item in choices if item.gold not in (item.options or ())],
        "options_not_found": [id_ for id_, options in texts.items() if not options],
        "answer_bias": {
            kind: _bias(group) for kind in ("choice", "yesno") if (group := [i for i in items if i.kind == kind])
        },
    }


def _bias(items: Sequence[Item]) -> dict[str, Any]:
    [(answer, count)] = Counter(item.gold for item in items).most_common(1)
    return {"n": len(items), "commonest": answer, "share": count / len(items), "chance": chance(items)}
