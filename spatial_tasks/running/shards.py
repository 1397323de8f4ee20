"""Cut a task into shards for a job array."""

import math
import re

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import Task, load_task

LISTED = "listed"


def parse_shard(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not match or int(match[1]) >= int(match[2]):
        raise SpatialTasksError(f"--shard is {shard!r}. Give I/N with I from 0 to N - 1, such as 3/8.")
    return int(match[1]), int(match[2])


def shard_ids(task: str, shard: str, options: TaskOptions) -> list[str]:
    """Return the ids of shard "I/N". It is a stretch of the task's order, and so has each category in proportion."""
    number, count = parse_shard(shard)
    every = list(load_task(task, options).items)
    if count > len(every):
        raise SpatialTasksError(f"{task} has only {len(every):,} questions. Use fewer than {count:,} shards.")
    return [every[place] for place in places_in(number, count, len(every))]


def places_in(number: int, count: int, task_size: int) -> range:
    return range(task_size * number // count, task_size * (number + 1) // count)


def how_chosen(task: Task) -> str | None:
    """Return "I/N" if the option `items` chooses a shard, `LISTED` for other ids, and None if all are asked."""
    ids, size = {item.id for item in task.selected_items()}, len(task.items)
    if len(ids) == size:
        return None
    places = [place for place, id_ in enumerate(task.items) if id_ in ids]
    for count in (size // len(ids), math.ceil(size / len(ids))):
        number = math.ceil(places[0] * count / size)
        if number < count and list(places_in(number, count, size)) == places:
            return f"{number}/{count}"
    return LISTED
