"""Cut a task into shards for a job array."""

import re

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import load_task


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
    return every[len(every) * number // count : len(every) * (number + 1) // count]
