"""Check a local copy of a task's data: whether it is whole, and what is wrong with the data itself."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from spatial_metrics.baselines import chance
from spatial_tasks.catalog.specs import get_spec
from spatial_tasks.checks.defects import by_id, clean_ids, defects
from spatial_tasks.checks.text_only import give_away
from spatial_tasks.data.http import offline
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import Task, load_task


def check_task(name: str, options: TaskOptions) -> dict[str, Any]:
    """Check the local copy, with no request. The data's own defects are listed, and do not count against `ok`."""
    spec = get_spec(name, options.task_path)
    with offline():
        try:
            task = load_task(name, options.without_added_texts())
            items = list(task.items.values())
            paths = task.media_paths(items)
            media = task.media.inspect(paths)
        except SpatialTasksError as error:
            return {"task": name, "ok": False, "error": str(error)}
    expected = spec.rows - len(task.left_out) if spec.rows else len(items)
    count_is_right = len(items) == expected or spec.rows_inferred
    return {
        "task": name,
        "ok": count_is_right and task.matches_pin is not False and not media.missing and not media.unreadable,
        "rows": len(items),
        "expected_rows": expected,
        "left_out": task.left_out,
        "data_revision": task.origin.data_revision,
        "matches_pin": task.matches_pin,
        "media": len(paths),
        "missing_media": media.missing,
        "unreadable_media": media.unreadable,
        **defects(items),
        "clean_rows": len(clean_ids(items)),
        "answer_bias": _bias_by_kind(items),
        "text_only": give_away(items),
        "text_only_from_training": give_away(items, _training_items(task)),
    }


def _training_items(task: Task) -> list[Item]:
    """Return the authors' training questions, if there are any and they are at hand."""
    if (split := task.benchmark.training_split) not in ("", task.spec.subset):
        with offline(), suppress(SpatialTasksError):
            return task.benchmark.load(split).items
    return []


def _bias_by_kind(items: Sequence[Item]) -> dict[str, Any]:
    groups = {kind: [item for item in items if item.kind == kind] for kind in ("choice", "yesno")}
    return {kind: _bias(group) for kind, group in groups.items() if group}


def _bias(items: Sequence[Item]) -> dict[str, Any]:
    [(answer, count)] = Counter(item.gold for item in by_id(items)).most_common(1)
    return {"n": len(items), "commonest": answer, "share": count / len(items), "chance": chance(items)}
