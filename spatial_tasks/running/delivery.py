"""Put one task's requests to a model in batches, and keep every reply."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.running.generation import is_sampled
from spatial_tasks.running.model import Model
from spatial_tasks.running.received import Received, in_one_line
from spatial_tasks.running.requests import Request
from spatial_tasks.running.seeds import seed_generators
from spatial_tasks.running.shares import ProcessShare, requests_in
from spatial_tasks.scoring import is_unasked
from spatial_tasks.tasks import Task

Batch = list[str]
"""The names of its requests."""
Save = Callable[[Mapping[str, Received]], None]

_MOST_CRASHES_IN_A_ROW = 10
_BATCHES_SORTED_TOGETHER = 16


class Delivery:
    def __init__(
        self, task: Task, share: ProcessShare, model: Model, settings: Mapping[str, Any], seed: int | None
    ) -> None:
        """Take this process's requests, and the generation `settings`. A seed among those wins over `seed`."""
        self.task, self.model = task, model
        self.is_sampled = is_sampled(settings)
        self.requests = {request.name: request for request in requests_in(share)}
        self.replies: dict[str, Received] = {}
        """By the request's name."""
        self._groups = [[request.name for request in group] for group in share]
        self._traits, self._settings = model.traits, settings
        self._seed = settings.get("seed", seed)
        self._batch_size = self._traits.batch_size or max(1, len(self.requests))
        self._crashes, self._has_split = 0, False

    def batches(self) -> list[Batch]:
        """Return what is left to ask. Batches are cut from all the requests, so that resuming does not change them.

        Requests of a like size need least padding. Only neighbouring groups are sorted, so that a run which ends early
        has asked the start of its share.
        """
        names = list(self.requests)
        if self._traits.pads_batches and self._batch_size < len(names):
            groups = (group for near in self._neighbours() for group in sorted(near, key=self._largest, reverse=True))
            names = [name for group in groups for name in group]
        unanswered = ([name for name in batch if name not in self.replies] for batch in _cut(names, self._batch_size))
        return [batch for batch in unanswered if batch]

    def ask(self, save: Save, *, shows_progress: bool) -> None:
        """Ask all that is left."""
        is_one_call = self._batch_size >= len(self.requests)
        bar = tqdm(
            desc=self.task.spec.name,
            total=len(self.requests),
            initial=len(self.replies),
            disable=is_one_call or not shows_progress,
        )

        def ask_one(batch: Batch) -> None:
            self._ask(batch, self.replies, save)
            bar.update(len(batch))

        with bar, self.model.prepared(shows_progress=is_one_call):
            Parallel(self._traits.threads, backend="threading")(delayed(ask_one)(batch) for batch in self.batches())

    def ask_again(self, requests: Sequence[Request]) -> dict[str, Received]:
        """Ask some of the requests, and only return their replies."""
        replies: dict[str, Received] = {}
        with self.model.prepared(shows_progress=False):
            for batch in _cut([request.name for request in requests], self._batch_size):
                self._ask(batch, replies, save=lambda _: None)
        return replies

    def _neighbours(self) -> Iterator[list[list[str]]]:
        """Yield the groups in stretches that fill whole batches."""
        start = count = 0
        for end, group in enumerate(self._groups, 1):
            count += len(group)
            if count >= self._batch_size * _BATCHES_SORTED_TOGETHER and not count % self._batch_size:
                yield self._groups[start:end]
                start, count = end, 0
        yield self._groups[start:]

    def _largest(self, group: list[str]) -> tuple[int, int]:
        return max(map(self._size, group))

    def _size(self, name: str) -> tuple[int, int]:
        prompt = self.task.prompt(self.requests[name].item)
        return len(prompt.images), len(prompt.text)

    def _ask(self, batch: Batch, replies: dict[str, Received], save: Save) -> None:
        """Ask a batch. If the model crashes, ask its halves, down to the question that is to blame."""
        if not self.model.has_budget():
            return
        if not (error := self._try(batch, replies, save)):
            self._crashes = 0
            return
        left = [name for name in batch if name not in replies]
        if len(left) > 1:
            if not self._has_split:
                warn(f"a batch of {self.task.spec.name} failed ({error}), so it is asked in smaller ones.")
            self._has_split = True
            self._ask(left[: len(left) // 2], replies, save)
            self._ask(left[len(left) // 2 :], replies, save)
        elif left:
            self._crashes += 1
            if self._crashes >= _MOST_CRASHES_IN_A_ROW and not self.task.benchmark.tests_the_wrapper:
                self._check_model_works(error)
            warn(f"question {self.requests[left[0]].item.id} of {self.task.spec.name} failed: {error}")
            replies[left[0]] = Received.failure(error)

    def _check_model_works(self, last_error: str) -> None:
        """Stop only if the model crashes on the smallest other question too, since hard ones come together.

        It is one about other images, if there is any, since one image may be to blame for all the crashes.
        """
        crashed = {self.requests[name].item.id for name, received in self.replies.items() if received.failed}
        others = [name for name, request in self.requests.items() if request.item.id not in crashed]
        groups = (group for group in self._groups if crashed.isdisjoint(self.requests[name].item.id for name in group))
        smallest = min([name for group in groups for name in group] or others or self.requests, key=self._size)
        try:
            self.model.answer([self.requests[smallest]], keep=lambda *_: None)
        except Exception as error:
            raise SpatialTasksError(
                f"{self._traits.name} crashed on {self._crashes} requests of {self.task.spec.name} in a row, last "
                f"with {last_error}. Mend the cause and run it again. In lmms-eval, --verbosity DEBUG shows where."
            ) from error
        self._crashes = 0

    def _try(self, batch: Batch, replies: dict[str, Received], save: Save) -> str | None:
        """Ask a batch, and return the model's error in words. The exception itself would hold on to its tensors."""
        unsaved: dict[str, Received] = {}

        def keep(number: int, received: Received) -> None:
            if is_unasked(received.text):
                return
            replies[batch[number]] = received
            if self._traits.streams:
                save({batch[number]: received})
            else:
                unsaved[batch[number]] = received

        if self._seed is not None and not self._traits.is_shared:
            seed_generators(self._seed_of(batch[0]))  # A batch is then sampled alike whatever was asked before it.
        try:
            self.model.answer([self._seeded(name) for name in batch], keep)
        except SpatialTasksError:
            raise
        except Exception as error:
            if self._traits.is_shared:  # The other processes could not follow a second attempt.
                raise
            return in_one_line(error)
        finally:
            save(unsaved)
        return None

    def _seeded(self, name: str) -> Request:
        request = self.requests[name]
        if "seed" in self._settings and not request.repeat:
            return request._replace(seed=int(self._settings["seed"]))
        if self.is_sampled and self._seed is not None:  # With one seed for all, their draws would be alike.
            return request._replace(seed=self._seed_of(name))
        return request

    def _seed_of(self, name: str) -> int:
        digest = hashlib.sha256(f"{self._seed} {self.task.spec.name} {name}".encode()).digest()
        return int.from_bytes(digest[:4], "big") >> 1


def _cut(names: list[str], size: int) -> list[Batch]:
    return [names[start : start + size] for start in range(0, len(names), size)]
