"""Put one task's requests to a wrapper in batches, and keep every reply."""

import copy
import hashlib
import json
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any, NamedTuple

from accelerate.utils import set_seed
from loguru import logger
from tqdm import tqdm

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.lmms.journal import Journal
from spatial_tasks.hosts.lmms.opening import Doc, checksum
from spatial_tasks.hosts.lmms.received import TERMS, Received, Terms, in_one_line
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.tasks import Task

_MOST_CRASHES_IN_A_ROW = 10


class Request(NamedTuple):
    instance: Any
    """The host's own."""
    doc: Doc
    repeat: int

    @property
    def name(self) -> str:
        return f"{self.doc['id']}:{self.doc['rotation']}:{self.repeat}"


def _size(request: Request) -> tuple[int, int]:
    return len(request.doc["media"]), len(request.instance.args[0])


class Delivery:
    def __init__(
        self, task: Task, instances: Sequence[Any], wrapper: Wrapper, settings: dict[str, Any], seed: int | None
    ) -> None:
        """Take `instances`, which has a request once for each of its repeats, and their generation `settings`."""
        self.task, self._wrapper, self.settings = task, wrapper, settings
        self._seed = settings.get("seed", seed)
        self.is_sampled = bool(settings.get("temperature") or settings.get("do_sample"))
        self.requests: list[Request] = []
        repeats: Counter[int] = Counter()
        for instance in instances:
            _, _, _, doc_id, name, split = instance.args
            self.requests.append(Request(instance, wrapper.model.task_dict[name][split][doc_id], repeats[doc_id]))
            repeats[doc_id] += 1
        self.replies: dict[str, Received] = {}
        """By the request's name."""
        self._journal: Journal | None = None
        self._crashes, self._has_split = 0, False

    def resume(self, journal: Journal) -> None:
        """Take the replies that the journal has, where their pictures are unchanged, and save new ones in it."""
        self._journal = journal
        saved = [request for request in self.requests if request.name in journal.saved]
        for request in tqdm(saved, "Checking saved replies", delay=2):
            pictures = checksum(image for path in request.doc["media"] for image in self.task.media.stored(path))
            if journal.saved[request.name].pictures == pictures:
                self.replies[request.name] = journal.saved[request.name]
        if self.replies:
            warn(
                f"resuming {self.task.spec.name}: {len(self.replies):,} of {len(self.requests):,} replies were saved "
                "by an unfinished run of this command. SPATIAL_TASKS_RESUME=0 would ask them again."
            )

    def batches(self, size: int) -> list[list[Request]]:
        """Return what is left to ask. Batches are cut from all the requests, so that resuming does not change them."""
        ordered = self.requests
        if size < len(ordered):  # Alike ones need least padding, and with the largest first, memory runs out early.
            ordered = sorted(ordered, key=_size, reverse=True)
        cut = (ordered[start : start + size] for start in range(0, len(ordered), size))
        return list(filter(None, ([r for r in batch if r.name not in self.replies] for batch in cut)))

    def ask(self, size: int, *, shows_progress: bool) -> None:
        batches = self.batches(size)
        done = len(self.replies)
        with tqdm(desc=self.task.spec.name, total=len(self.requests), initial=done, disable=not shows_progress) as bar:

            def ask_one(batch: list[Request]) -> None:
                self._ask(batch)
                bar.update(len(batch))

            if self._wrapper.threads == 1:
                for batch in batches:
                    ask_one(batch)
            else:
                with ThreadPoolExecutor(self._wrapper.threads) as pool:
                    list(pool.map(ask_one, batches))

    def through_cache(self, cache: Any, ask: Callable[[], None]) -> None:
        """Take what the host's response cache has, `ask` the rest, and give it those replies that did not fail."""
        # It knows a request by its place and its words, which many of ours share, and it stores only a text.
        named = []
        for request in self.requests:
            named.append(instance := copy.copy(request.instance))
            instance.arguments = (f"{self.task.origin.model_dump_json()} {request.name}", self.settings)
        names = {id(instance): request.name for instance, request in zip(named, self.requests, strict=True)}

        def generate_until(missing: list[Any]) -> list[str]:
            # The cache keeps what it has found to itself until the end, so these only hold its places.
            wanted = [names[id(instance)] for instance in missing]
            self.replies |= dict.fromkeys(set(names.values()) - set(wanted), Received(text=""))
            ask()
            replies = [self.replies[name] for name in wanted]
            return ["" if one.failed or not one.text.strip() else json.dumps(one.model_dump()) for one in replies]

        stored = cache.execute(SimpleNamespace(generate_until=generate_until), "generate_until", named)
        for request, text in zip(self.requests, stored, strict=True):
            if text:
                self.replies[request.name] = Received(**json.loads(text))

    def idle(self, instance: Any) -> None:
        """Run a batch whose reply is not wanted, as for the sake of the other processes."""
        self._wrapper.ask([self._with_terms(Request(instance, {"id": "", "rotation": 0}, 0))], lambda *_: None)

    def _ask(self, batch: list[Request]) -> None:
        if not (error := self._try(batch)):
            self._crashes = 0
            return
        left = [request for request in batch if request.name not in self.replies]
        if len(left) > 1:
            if not self._has_split:
                warn(f"a batch of {self.task.spec.name} failed ({error}), so it is asked in smaller ones.")
            self._has_split = True
            self._ask(left[: len(left) // 2])
            self._ask(left[len(left) // 2 :])
        elif left:
            self._crashes += 1
            if self._crashes >= _MOST_CRASHES_IN_A_ROW and not self.task.benchmark.tests_the_wrapper:
                self._check_wrapper_works(error)
            warn(f"question {left[0].doc['id']} of {self.task.spec.name} failed: {error}")
            self.replies[left[0].name] = Received.failure(error)

    def _check_wrapper_works(self, last_error: str) -> None:
        """Stop only if the wrapper crashes on the smallest other question too, since hard ones come together."""
        failed = {name for name, received in self.replies.items() if received.failed}
        crashed = {request.doc["id"] for request in self.requests if request.name in failed}
        others = [request for request in self.requests if request.doc["id"] not in crashed]
        try:
            self.idle(min(others or self.requests, key=_size).instance)
        except Exception as error:
            raise SpatialTasksError(
                f"{self._wrapper.name} crashed on {self._crashes} requests of {self.task.spec.name} in a row, "
                f"last with {last_error}. Mend the cause and run the command again. --verbosity DEBUG shows where."
            ) from error
        self._crashes = 0

    def _try(self, batch: list[Request]) -> str | None:
        """Ask a batch, and return the wrapper's error in words. The exception itself would hold on to its tensors."""
        unsaved: dict[str, Received] = {}

        def keep(number: int, received: Received) -> None:
            self.replies[batch[number].name] = received
            if not received.failed and self._wrapper.streams:
                self._save({batch[number].name: received})
            elif not received.failed:
                unsaved[batch[number].name] = received

        if self._seed is not None and not self._wrapper.is_shared:
            set_seed(self._seed_of(batch[0]))  # A batch is then sampled alike whatever was asked before it.
        try:
            self._wrapper.ask(list(map(self._with_terms, batch)), keep)
        except SpatialTasksError:
            raise
        except Exception as error:
            if self._wrapper.is_shared:  # The other processes could not follow a second attempt.
                raise
            logger.debug("{}", traceback.format_exc())
            return in_one_line(error)
        finally:
            self._save(unsaved)
        return None

    def _save(self, replies: dict[str, Received]) -> None:
        if self._journal:
            self._journal.write(replies)

    def _with_terms(self, request: Request) -> Any:
        seed = None
        if "seed" in self.settings and not request.repeat:
            seed = self._seed
        elif self.is_sampled and self._seed is not None:  # With one seed for all, their draws would be alike.
            seed = self._seed_of(request)
        instance = copy.copy(request.instance)
        instance.metadata = instance.metadata | {TERMS: Terms(self.task.added_text("system_prompt"), seed)}
        return instance

    def _seed_of(self, request: Request) -> int:
        digest = hashlib.sha256(f"{self._seed} {self.task.spec.name} {request.name}".encode()).digest()
        return int.from_bytes(digest[:4], "big") >> 1
