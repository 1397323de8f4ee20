"""The seam between our tasks and a wrapper. Every request of an evaluation passes through it."""

import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lmms_eval.api.instance import GenerationResult, TokenCounts, unwrap_generation_output

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.files.locations import state_folder
from spatial_tasks.hosts.lmms import documents, patches
from spatial_tasks.hosts.lmms.arguments import Arguments
from spatial_tasks.hosts.lmms.delivery import Delivery
from spatial_tasks.hosts.lmms.identity import Identity
from spatial_tasks.hosts.lmms.opening import Doc, Key, key_of
from spatial_tasks.hosts.lmms.preflight import check_wrapper, rank
from spatial_tasks.hosts.lmms.processes import end_group_at_exit
from spatial_tasks.hosts.lmms.recording import Recorder
from spatial_tasks.hosts.lmms.taps.progress import quietly
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.record import Record
from spatial_tasks.running.processes import gathered
from spatial_tasks.running.received import Received
from spatial_tasks.running.requests import Request, whole_questions
from spatial_tasks.running.reuse import Attempt, Reusable, SavedReplies, changed_model, check_one_model, resumes
from spatial_tasks.scoring import is_failure
from spatial_tasks.secrets import redact


class Evaluation:
    """The host takes it for a response cache, and so hands it all requests in place of the wrapper."""

    def __init__(self, model: Any, host_tasks: Mapping[str, Any], arguments: Arguments, response_cache: Any) -> None:
        """Settle the texts and generation settings of our tasks. `host_tasks` are the host's objects for them."""
        self._wrapper, self._arguments, self._cache = Wrapper(model, arguments.model_args), arguments, response_cache
        self._backbone, self._host_tasks = self._wrapper.backbone, host_tasks
        self._identity = Identity(self._wrapper, arguments)
        self._recorder = Recorder(arguments, self._wrapper, self._identity.weights)
        ours = [documents.task_of(task.task_docs[0]) for task in host_tasks.values()]
        asked = arguments.with_texts(ours, self._backbone.quirks, self._backbone.name)
        self.tasks = dict(zip(host_tasks, asked, strict=True))
        documents.use(asked)
        self.settings = {
            name: arguments.generation_settings(task.config.generation_kwargs, self._backbone.quirks)
            for name, task in host_tasks.items()
        }
        """Each task's generation settings, which its requests must be built with."""
        self._saved: dict[str, SavedReplies] = {}
        self._records: dict[str, dict[Key, list[Record]]] = {name: {} for name in host_tasks}
        self._unasked: dict[str, int] = {}
        self.all_records: dict[str, list[Record]] = {}
        """The Records of every process, by task. A task has none if the budget of tokens ended before it."""
        end_group_at_exit()

    def execute(self, model: Any, kind: str, requests: Sequence[Any]) -> list[Any]:
        """Return a reply to each request. Other people's go to the wrapper as they would have without us."""
        ours: dict[str, list[Any]] = {name: [] for name in self.tasks}
        others: list[Any] = []
        for request in requests:
            ours.get(request.task_name, others).append(request)
        if len(others) == len(requests):
            return self._ask_others(model, kind, others)
        deliveries = {name: self._delivery(name, instances) for name, instances in ours.items()}
        with ExitStack() as stack:
            for name, delivery in deliveries.items():
                if saved := self._saved_replies(delivery):
                    self._saved[name] = saved
                    stack.callback(saved.close)
                    self._reuse(delivery, saved)
            idle_batches = self._idle_batches(list(deliveries.values()), len(others))
            replies = self._ask_others(model, kind, others) if others else []
            if len(replies) != len(others):
                raise SpatialTasksError(
                    f"{self._wrapper.name} returned {len(replies):,} replies to the {len(others):,} requests of the "
                    "other tasks. Mend the wrapper, or run our tasks in a command of their own."
                )
            for delivery in deliveries.values():
                self._ask(delivery)
            if idle_batches:
                name, instances = next((name, instances) for name, instances in ours.items() if instances)
                with quietly(model):
                    for _ in range(idle_batches):
                        deliveries[name].idle(instances[0])
        outputs: dict[int, list[Any]] = defaultdict(list)  # The repeats of a request are one object.
        for request, reply in zip(others, replies, strict=True):
            outputs[id(request)].append(reply)
        for delivery in deliveries.values():
            for name, record in self._record(delivery).items():
                outputs[id(delivery.instances[name])].append(_for_host(record, delivery.replies[name]))
        return [outputs[id(request)].pop(0) if outputs[id(request)] else "" for request in requests]

    def records_of(self, name: str, doc: Doc) -> list[Record]:
        """Return a row's Records, one for each repeat."""
        if not (records := self._records[name].get(key_of(doc))):
            raise SpatialTasksError(
                f"Question {doc['id']} of {name} was not asked through our checks, so it is not scored. If "
                "--max_tokens ended the run early, raise it. Otherwise this lmms-eval is not one that we support."
            )
        return records

    def finish(self) -> None:
        """Forget the saved replies of each task that has nothing left to ask. Call it once the results are safe."""
        for name, saved in self._saved.items() if rank() == 0 else ():
            saved.finish(self.all_records[name], has_unasked=bool(self._unasked[name]))

    def _ask_others(self, model: Any, kind: str, requests: list[Any]) -> list[Any]:
        def ask(requests: list[Any]) -> list[Any]:
            return list(map(_without_keys, getattr(model, kind)(requests)))

        return list(
            self._cache.execute(SimpleNamespace(**{kind: ask}), kind, requests) if self._cache else ask(requests)
        )

    def _delivery(self, name: str, instances: Sequence[Any]) -> Delivery:
        """Check a task's requests and fetch their media, leaving out the host's padding.

        The host pads each process's requests to one length. Only a shared model needs that, and in batches.
        """
        task = self.tasks[name]
        real = [instance for instance in instances if not instance.metadata.get(patches.PADDING)]
        delivery = Delivery(task, real, self._wrapper, self.settings[name], self._arguments.seed)
        task.prepare_media(path for doc in delivery.docs.values() for path in doc["media"])
        asked = [request.item for request in delivery.requests.values()]
        check_wrapper(task, asked, self._arguments, self._backbone.quirks, self._backbone.name)
        return delivery

    def _saved_replies(self, delivery: Delivery) -> SavedReplies | None:
        """Return where a delivery's replies are saved, or None if nothing could show that they are this model's.

        A model that was given as an object may have changed in memory. One that processes share cannot be asked by
        one of them alone.
        """
        arguments, task, identity = self._arguments, delivery.task, self._identity
        if not arguments.model_name or (self._wrapper.is_shared and not identity.sees_weights):
            return None
        flags = [arguments.given.get(flag) for flag in ("limit", "offset", "repeats")]
        attempt = Attempt(
            name=gathered(uuid.uuid4().hex[:8])[0],
            rank=rank(),
            key=identity.key(delivery.settings, is_sampled=delivery.is_sampled),
            selection=[[item.id for item in task.selected_items()], flags, arguments.seed],
            sees_weights=identity.sees_weights,
            is_sampled=delivery.is_sampled,
            folder=Path(arguments.output_path) if arguments.output_path else state_folder("unfinished"),
            resumes=resumes(),
            cache=None if delivery.is_sampled else arguments.cache_folder,
            format_1_stem=identity.format_1_stem(task, delivery.settings),
        )
        return SavedReplies(task, delivery.requests.values(), attempt, partial(self._recorder.run_info, delivery))

    def _reuse(self, delivery: Delivery, saved: SavedReplies) -> None:
        with self._wrapper.prepared(), quietly(self._wrapper.model):
            found = saved.reusable(partial(delivery.ask_again, self._call_size(delivery)))
        doubts = gathered(found.has_doubts)
        if any(doubts) and not found.has_doubts:  # What one process has found out holds for all.
            found = Reusable(fresh=found.fresh)
        delivery.replies |= saved.take(found)

    def _call_size(self, delivery: Delivery) -> int:
        """Return how many requests one call holds.

        It holds a whole task unless replies must be saved, seeded, counted or kept in step batch by batch.
        """
        has_budget = self._arguments.given.get("max_tokens")
        in_batches = resumes() or has_budget or delivery.is_sampled or self._wrapper.is_shared
        if self._wrapper.streams or not in_batches:
            return max(1, len(delivery.requests))
        return self._wrapper.call_size(self._arguments.given.get("batch_size"))

    def _idle_batches(self, deliveries: Sequence[Delivery], other_requests: int) -> int:
        """Count how many more batches the busiest of the processes that share a model has than this one."""
        if not self._wrapper.is_shared or self._wrapper.streams:
            return 0
        size = self._call_size(deliveries[0])
        mine = -(-other_requests // size) + sum(len(delivery.batches(size)) for delivery in deliveries)
        return max(gathered(mine)) - mine

    def _ask(self, delivery: Delivery) -> None:
        size, saved = self._call_size(delivery), self._saved.get(delivery.task.spec.name)
        in_batches = size < len(delivery.requests)
        with self._wrapper.prepared():
            with quietly(self._wrapper.model) if in_batches else nullcontext():
                delivery.ask(size, saved.save if saved else lambda _: None, shows_progress=in_batches and rank() == 0)
            answered = [(delivery.requests[name], received) for name, received in delivery.replies.items()]
            with quietly(self._wrapper.model):
                ask = partial(delivery.ask_again, size)
                check_one_model(delivery.task, answered, ask, is_sampled=delivery.is_sampled)

    def _record(self, delivery: Delivery) -> dict[str, Record]:
        """Score the questions that were asked whole, and have the host pass over the others."""
        name, records = delivery.task.spec.name, self._recorder.records(delivery)
        parts = gathered((list(records.values()), len(delivery.requests)))
        everyones = [record for part, _ in parts for record in part]
        if len(served := {record.run.served for record in everyones if record.run} - {None}) > 1:
            raise changed_model(delivery.task, f"the endpoint reported {some(sorted(map(str, served)))}")
        whole = whole_questions(Request(record, record.repeat, record.repeats) for record in everyones)
        self.all_records[name] = [record for record in everyones if record.id in whole]
        self._unasked[name] = sum(count for _, count in parts) - len(self.all_records[name])
        if self._unasked[name] and rank() == 0:
            warn(
                f"--max_tokens ended {name} after {len(whole):,} questions. The others are missing, and not wrong. "
                "The same command with a higher --max_tokens goes on from there."
            )
        records = {request: record for request, record in records.items() if record.id in whole}
        for record in records.values():
            self._records[name].setdefault((record.id, record.rotation), []).append(record)
        asked = {id(delivery.instances[request]) for request in records}
        instances = self._host_tasks[name].instances
        instances[:] = [instance for instance in instances if id(instance) in asked]
        return records


def _for_host(record: Record, received: Received) -> Any:
    """Return a reply in the host's form, with the Record's text, which masks any key that an error quotes."""
    counts = TokenCounts(received.input_tokens, received.output_tokens, received.reasoning_tokens)
    return GenerationResult(record.response, counts if counts.to_dict() else None)


def _without_keys(output: Any) -> Any:
    """Mask the keys in another task's failed request, whose error the host would save."""
    if not isinstance(output, str | GenerationResult):
        return output
    text, counts = unwrap_generation_output(output)
    return GenerationResult(redact(text), counts) if isinstance(text, str) and is_failure(text) else output
