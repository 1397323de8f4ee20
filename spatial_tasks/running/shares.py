"""Give each process its share of a task's requests, with those that show the same images one after another.

Servers cache the images that they have just seen. Which questions are asked is decided before this, in the task's
order.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from spatial_tasks.item import Item
from spatial_tasks.running.requests import Request
from spatial_tasks.tasks import Task

ProcessShare = list[list[Request]]
"""One process's requests in the order of asking. Those of one inner list stay together."""

# So that no group is split for a small gain, a process may get this much more than a fair share.
_EXTRA_SHARE, _EXTRA_QUESTIONS = 0.1, 8


class _QuestionToDeal(NamedTuple):
    row: int
    """That of its first rotation."""
    rotations: list[Item]
    paths: frozenset[str]
    category: str
    cost: int
    """How many images and texts it sends, in all its rotations."""


_ImageGroup = list[_QuestionToDeal]
"""Questions about the same images."""


def shares(
    task: Task, rows: Sequence[Item], processes: int, *, repeats: int = 1, has_budget: bool = False
) -> list[ProcessShare]:
    """Return the share of each process. `rows` are the chosen questions' rotations, in the task's order.

    The rows keep that order, and go to the processes in turn, if there are no images to share, if the task tests the
    wrapper, or if a budget may end the run early.
    """

    def requests(items: Sequence[Item]) -> list[Request]:
        return [Request(item, repeat, repeats) for item in items for repeat in range(repeats)]

    if has_budget or task.benchmark.tests_the_wrapper or not task.condition.shows_images:
        return [[[request] for request in requests(rows[rank::processes])] for rank in range(processes)]
    return [
        [requests([item for question in group for item in question.rotations]) for group in _spread(groups, len(rows))]
        for groups in _dealt(_groups(task, rows), processes)
    ]


def requests_in(share: ProcessShare) -> list[Request]:
    return [request for group in share for request in group]


def in_turns(every: Sequence[ProcessShare]) -> list[Request]:
    """Order the requests so that a host which deals them to the processes in turn gives each its share.

    It gives all equally many, so the ends of the longer shares go to the shorter ones.
    """
    queues, processes = list(map(requests_in, every)), len(every)
    total = sum(map(len, queues))
    sizes = [len(range(rank, total, processes)) for rank in range(processes)]
    surplus = (request for queue, size in zip(queues, sizes, strict=True) for request in queue[size:])
    even = [[*queue, *islice(surplus, max(0, size - len(queue)))] for queue, size in zip(queues, sizes, strict=True)]
    return [even[row % processes][row // processes] for row in range(total)]


def _groups(task: Task, rows: Sequence[Item]) -> list[_ImageGroup]:
    """Group the questions by the images of their first rotation. One that has no image is a group by itself."""
    rows_by_id: dict[str, list[int]] = defaultdict(list)
    for row, item in enumerate(rows):
        rows_by_id[item.id].append(row)
    breakdown = next(iter(task.benchmark.breakdowns_of(rows)), "")
    frames = int(task.origin.settings.get("frames", 1))
    groups: dict[frozenset[str] | str, _ImageGroup] = defaultdict(list)
    for id_, own in rows_by_id.items():
        first = rows[own[0]]
        paths = frozenset(task.condition.prompt(first).images)
        images = sum(frames if task.condition.is_video(path) else 1 for path in paths)
        category, cost = first.categories.get(breakdown, ""), len(own) * (images + 1)
        groups[paths or id_].append(_QuestionToDeal(own[0], [rows[row] for row in own], paths, category, cost))
    return list(groups.values())


def _dealt(groups: Sequence[_ImageGroup], processes: int) -> list[list[_ImageGroup]]:
    """Give each group, the costliest first, to the process with the least work. Split one that would overload it."""
    dealt: list[list[_ImageGroup]] = [[] for _ in range(processes)]
    loads = [0] * processes
    fair_load, fair_count = sum(map(_cost, groups)) / processes, sum(map(len, groups)) // processes
    for group in sorted(groups, key=_cost, reverse=True):
        left, cost = group, _cost(group) / len(group)
        while left:
            rank = loads.index(min(loads))
            room = int((fair_load - loads[rank]) / cost)
            if not dealt[rank]:  # Every process is to get some.
                room = min(room, fair_count)
            elif len(left) <= room + max(_EXTRA_QUESTIONS, _EXTRA_SHARE * fair_load / cost):
                room = len(left)
            taken, left = left[: max(room, 1)], left[max(room, 1) :]
            dealt[rank].append(taken)
            loads[rank] += _cost(taken)
    return dealt


def _spread(groups: Sequence[_ImageGroup], rows: int) -> list[_ImageGroup]:
    """Order groups so that any start of the run has each category about in proportion.

    A single question keeps its place among the task's `rows`. Larger groups are spaced evenly, with those of their
    category and cost. At the places of their first questions, the largest would all come early.
    """
    places = [((group[0].row + 0.5) / rows, group) for group in groups if len(group) == 1]
    kinds: dict[tuple[str, int], list[_ImageGroup]] = defaultdict(list)
    for group in groups:
        if len(group) > 1:
            [(category, _)] = Counter(question.category for question in group).most_common(1)
            kinds[category, group[0].cost].append(group)
    for alike in kinds.values():
        before, total = 0, sum(map(len, alike))
        for group in sorted(alike, key=_hash_of_paths):
            places.append(((before + len(group) / 2) / total, group))
            before += len(group)
    return [group for _, group in sorted(places, key=lambda place: place[0])]


def _cost(group: _ImageGroup) -> int:
    return sum(question.cost for question in group)


def _hash_of_paths(group: _ImageGroup) -> bytes:
    return hashlib.sha256(ascii(sorted(group[0].paths)).encode()).digest()
