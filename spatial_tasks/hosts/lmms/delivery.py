"""Put one task's requests to a wrapper in batches, and keep every reply."""

import copy
import hashlib
import traceback
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from accelerate.utils import set_seed
from lmms_eval.models.model_utils.usage_metrics import is_budget_exceeded
from loguru import logger
from tqdm import tqdm

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.lmms.opening import Doc, key_of
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.running.received import TERMS, Received, Terms, in_one_line
from spatial_tasks.running.requests import Request
from spatial_tasks.scoring import is_unasked
from spatial_tasks.tasks import Task

Batch = list[str]
"""The names of its requests."""
Save = Callable[[Mapping[str, Received]], None]

_MOST_CRASHES_IN_A_ROW = 10
_BATCHES_SORTED_TOGETHER = 16


class Delivery:
    def __init__(
        self, task: Task, instances: Sequence[Any], wrapper: Wrapper, settings: dict[str, Any], seed: int | None
    ) -> None:
        """Take `instances`, which has a request once for each of its repeats, and their generation `settings`."""
        self.task, self._wrapper, self.settings = task, wrapper, settings
        self._seed = settings.get("seed", seed)
        self.is_sampled = bool(settings.get("temperature") or settings.get("do_sample"))
        # All of these are by the request's name.
        self.requests: dict[str, Request] = {}
        self.instances: dict[str, Any] = {}
        self.docs: dict[str, Doc] = {}
        self.replies: dict[str, Received] = {}
        repeats: Counter[int] = Counter()
        for instance in instances:
            _, _, _, doc_id, name, split = instance.args
            doc = wrapper.model.task_dict[name][split][doc_id]
            request = Request(task.request(*key_of(doc)), repeats[doc_id], instance.repeats)
            self.requests[request.name], self.instances[request.name], self.docs[request.name] = request, instance, doc
            repeats[doc_id] += 1
        self._crashes, self._has_split = 0, False

    def batches(self, size: int) -> list[Batch]:
        """Return what is left to ask. Batches are cut from all the requests, so that resuming does not change them.

        Requests of a like size need least padding. Only neighbours are sorted, so that a run which ends early has
        asked the start of the task's order, which is a representative sample.
        """
        names = list(self.requests)
        if size < len(names) and not self._wrapper.backbone.is_endpoint:
            near = size * _BATCHES_SORTED_TOGETHER
            groups = (names[start : start + near] for start in range(0, len(names), near))
            names = [name for group in groups for name in sorted(group, key=self._size, reverse=True)]
        cut = (names[start : start + size] for start in range(0, len(names), size))
        return list(filter(None, ([name for name in batch if name not in self.replies] for batch in cut)))

    def ask(self, size: int, save: Save, *, shows_progress: bool) -> None:
        batches = self.batches(size)
        done = len(self.replies)
        with tqdm(desc=self.task.spec.name, total=len(self.requests), initial=done, disable=not shows_progress) as bar:

            def ask_one(batch: Batch) -> None:
                self._ask(batch, self.replies, save)
                bar.update(len(batch))

            if self._wrapper.threads == 1:
                for batch in batches:
                    ask_one(batch)
            else:
                with ThreadPoolExecutor(self._wrapper.threads) as pool:
                    list(pool.map(ask_one, batches))

    def ask_again(self, size: int, requests: Sequence[Request]) -> dict[str, Received]:
        """Ask some of the requests, and only return their replies."""
        names, replies = [request.name for request in requests], dict[str, Received]()
        for start in range(0, len(names), size):
            self._ask(names[start : start + size], replies, lambda _: None)
        return replies

    def idle(self, instance: Any) -> None:
        """Run a batch whose reply is not wanted, as for the sake of the other processes."""
        self._wrapper.ask([self._with_terms(instance, None)], lambda *_: None)

    def _size(self, name: str) -> tuple[int, int]:
        return len(self.docs[name]["media"]), len(self.instances[name].args[0])

    def _ask(self, batch: Batch, replies: dict[str, Received], save: Save) -> None:
        if is_budget_exceeded():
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
                self._check_wrapper_works(error)
            warn(f"question {self.requests[left[0]].item.id} of {self.task.spec.name} failed: {error}")
            replies[left[0]] = Received.failure(error)

    def _check_wrapper_works(self, last_error: str) -> None:
        """Stop only if the wrapper crashes on the smallest other question too, since hard ones come together."""
        crashed = {self.requests[name].item.id for name, received in self.replies.items() if received.failed}
        others = [name for name, request in self.requests.items() if request.item.id not in crashed]
        try:
            self.idle(self.instances[min(others or self.requests, key=self._size)])
        except Exception as error:
            raise SpatialTasksError(
                f"{self._wrapper.name} crashed on {self._crashes} requests of {self.task.spec.name} in a row, "
                f"last with {last_error}. Mend the cause and run the command again. --verbosity DEBUG shows where."
            ) from error
        self._crashes = 0

    def _try(self, batch: Batch, replies: dict[str, Received], save: Save) -> str | None:
        """Ask a batch, and return the wrapper's error in words. The exception itself would hold on to its tensors."""
        unsaved: dict[str, Received] = {}

        def keep(number: int, received: Received) -> None:
            if is_unasked(received.text):
                return
            replies[batch[number]] = received
            if self._wrapper.streams:
                save({batch[number]: received})
            else:
                unsaved[batch[number]] = received

        if self._seed is not None and not self._wrapper.is_shared:
            set_seed(self._seed_of(batch[0]))  # A batch is then sampled alike whatever was asked before it.
        try:
            self._wrapper.ask([self._with_terms(self.instances[name], self._seed_for(name)) for name in batch], keep)
        except SpatialTasksError:
            raise
        except Exception as error:
            if self._wrapper.is_shared:  # The other processes could not follow a second attempt.
                raise
            logger.debug("{}", traceback.format_exc())
            return in_one_line(error)
        finally:
            save(unsaved)
        return None

    def _with_terms(self, instance: Any, seed: int | None) -> Any:
        instance = copy.copy(instance)
        instance.metadata = instance.metadata | {TERMS: Terms(self.task.added_text("system_prompt"), seed)}
        return instance

    def _seed_for(self, name: str) -> int | None:
        """Return the seed for a server or engine that seeds each request by itself."""
        if "seed" in self.settings and not self.requests[name].repeat:
            return int(self.settings["seed"])
        if self.is_sampled and self._seed is not None:  # With one seed for all, their draws would be alike.
            return self._seed_of(name)
        return None

    def _seed_of(self, name: str) -> int:
        digest = hashlib.sha256(f"{self._seed} {self.task.spec.name} {name}".encode()).digest()
        return int.from_bytes(digest[:4], "big") >> 1
