"""What the order of asking costs, on the real annotations. No image is read.

    python perf/request_order.py [TASK ...]

Each figure stands beside that of the task's own order, which a run with a budget keeps.
"""

import sys
import time
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from itertools import chain, zip_longest
from types import SimpleNamespace

from spatial_tasks.item import Item
from spatial_tasks.running.delivery import Delivery
from spatial_tasks.running.model import Traits
from spatial_tasks.running.requests import Request
from spatial_tasks.running.shares import in_turns, shares
from spatial_tasks.tasks import Task, load_task

CACHED_PROMPTS = 8
TOKENS_AN_IMAGE, CHARACTERS_A_TOKEN = 400, 4
ENDPOINT = Traits("an endpoint", batch_size=None)
LOCAL = [Traits(f"batches of {size}", batch_size=size, pads_batches=True) for size in (1, 8, 32)]

Batches = list[list[Item]]


def calls(task: Task, traits: Traits, processes: int, *, in_task_order: bool) -> list[Batches]:
    """Return the batches that each process puts to its model, in lmms-eval and in `evaluate`."""

    def asked(share: list[list[Request]]) -> Batches:
        batches: Batches = []
        model = SimpleNamespace(
            traits=traits,
            prepared=lambda **_: nullcontext(),
            has_budget=lambda: True,
            answer=lambda requests, _: batches.append([request.item for request in requests]),
        )
        Delivery(task, share, model, {}, None).ask(lambda _: None, shows_progress=False)
        return batches

    return list(map(asked, shares(task, task.requests(task.items.values()), processes, has_budget=in_task_order)))


def orders(task: Task, traits: Traits | None, processes: int, *, in_task_order: bool) -> list[list[Item]]:
    """Return what each process asks, in turn. With no `traits`, it is VLMEvalKit's loop that asks."""
    if traits:
        return [list(chain(*batches)) for batches in calls(task, traits, processes, in_task_order=in_task_order)]
    rows = in_turns(shares(task, task.requests(task.items.values()), processes, has_budget=in_task_order))
    return [[request.item for request in rows[rank::processes]] for rank in range(processes)]


def alternately(every: Sequence[Sequence[Item]]) -> list[Item]:
    return [item for turn in zip_longest(*every) for item in turn if item]


def encoded(task: Task, asked: Iterable[Item]) -> int:
    """Count the images that are in none of the last few prompts."""
    cache: deque[list[str]] = deque(maxlen=CACHED_PROMPTS)
    count = 0
    for item in asked:
        images = task.prompt(item).images
        count += sum(not any(image in earlier for earlier in cache) for image in images)
        cache.append(images)
    return count


def padding(task: Task, batches: Batches) -> float:
    """Return the share of the batches' input tokens that is padding."""

    def tokens(item: Item) -> float:
        prompt = task.prompt(item)
        return TOKENS_AN_IMAGE * len(prompt.images) + len(prompt.text) / CHARACTERS_A_TOKEN

    sizes = [list(map(tokens, batch)) for batch in batches]
    return 1 - sum(map(sum, sizes)) / sum(len(batch) * max(batch) for batch in sizes)


def category_gap(task: Task, asked: Sequence[Item], part: float) -> float:
    """Return the largest difference between a category's share of the first `part` of a run and of all of it."""
    breakdown, start = next(iter(task.benchmark.breakdowns_of(asked))), asked[: round(part * len(asked))]
    whole, early = (Counter(item.categories.get(breakdown) for item in items) for items in (asked, start))
    return max(abs(early[name] / len(start) - count / len(asked)) for name, count in whole.items())


def report(task: Task) -> None:
    rows = task.requests(task.items.values())
    limit = sum(map(len, {tuple(task.prompt(item).images) for item in rows}))
    started = time.perf_counter()
    shares(task, rows, 2)
    print(f"\n{task.spec.name}: {len(rows):,} requests, put in order in {time.perf_counter() - started:.2f} s")
    print(f"Images to encode, in the task's order -> as asked. Each distinct list of images once would be {limit:,}.")
    for traits in (ENDPOINT, *LOCAL, None):
        counts = []
        for in_task_order in (True, False):
            [one], two = (orders(task, traits, processes, in_task_order=in_task_order) for processes in (1, 2))
            apart = sum(encoded(task, own) for own in two)
            counts.append((encoded(task, one), apart, encoded(task, alternately(two))))
        names = ("one process", "two with a server each", "two with one server")
        cells = (f"{name} {old:,} -> {new:,}" for name, old, new in zip(names, *counts, strict=True))
        print(f"  {traits.name if traits else 'VLMEvalKit':14} {'; '.join(cells)}")
    for traits in LOCAL[1:]:
        old, new = (padding(task, calls(task, traits, 1, in_task_order=kept)[0]) for kept in (True, False))
        print(f"Padding in {traits.name}: {old:.1%} -> {new:.1%}")
    for processes in (2, 8):
        every = orders(task, ENDPOINT, processes, in_task_order=False)
        images = [sum(len(task.prompt(item).images) for item in own) for own in every]
        requests = f"{min(map(len, every)):,} to {max(map(len, every)):,} requests"
        print(f"{processes} processes: {requests}, {min(images):,} to {max(images):,} images")
    [old_order], [new_order] = (orders(task, ENDPOINT, 1, in_task_order=kept) for kept in (True, False))
    for part in (0.1, 0.25, 0.5):
        old, new = (100 * category_gap(task, order, part) for order in (old_order, new_order))
        print(f"Stopped after {part:.0%}, a category's share is off by at most {old:.1f} -> {new:.1f} points")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("spatialscore_hard", "spatialscore_2025"):
        report(load_task(name))
