"""The seam between our tasks and a wrapper. Every request of an evaluation passes through it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from lmms_eval.api.instance import GenerationResult, TokenCounts

from spatial_tasks.data.locations import state_folder
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.lmms import documents, patches
from spatial_tasks.hosts.lmms.arguments import Arguments
from spatial_tasks.hosts.lmms.delivery import Delivery
from spatial_tasks.hosts.lmms.identity import model_identity
from spatial_tasks.hosts.lmms.journal import Journal
from spatial_tasks.hosts.lmms.opening import Doc, Key, key_of
from spatial_tasks.hosts.lmms.preflight import check_wrapper, rank, world_size
from spatial_tasks.hosts.lmms.processes import end_group_at_exit, gathered
from spatial_tasks.hosts.lmms.received import Received
from spatial_tasks.hosts.lmms.recording import recorded
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.record import Record


class Evaluation:
    """The host takes it for a response cache, and so hands it all requests in place of the wrapper."""

    def __init__(self, model: Any, host_tasks: Mapping[str, Any], arguments: Arguments, response_cache: Any) -> None:
        """Settle the texts and generation settings of our tasks. `host_tasks` are the host's objects for them."""
        self._wrapper, self._arguments, self._cache = Wrapper(model), arguments, response_cache
        self._backbone = self._wrapper.backbone
        ours = [documents.task_of(task.task_docs[0]) for task in host_tasks.values()]
        asked = arguments.with_texts(ours, self._backbone.quirks, self._backbone.name)
        self._tasks = dict(zip(host_tasks, asked, strict=True))
        documents.use(asked)
        self.settings = {
            name: arguments.generation_settings(task.config.generation_kwargs, self._backbone.quirks)
            for name, task in host_tasks.items()
        }
        """Each task's generation settings, which its requests must be built with."""
        self._journals: list[Journal] = []
        self._records: dict[str, dict[Key, list[Record]]] = {name: {} for name in host_tasks}
        self.all_records: dict[str, list[Record]] = {}
        """The Records of every process, by task."""
        end_group_at_exit()

    def execute(self, model: Any, kind: str, requests: Sequence[Any]) -> list[Any]:
        """Return a reply to each request. Other people's go to the wrapper as they would have without us."""
        ours: dict[str, list[Any]] = {name: [] for name in self._tasks}
        others: list[Any] = []
        for request in requests:
            ours.get(request.task_name, others).append(request)
        ask_others = partial(self._cache.execute, model, kind) if self._cache else getattr(model, kind)
        if len(others) == len(requests):
            return list(ask_others(others))
        deliveries = {name: self._delivery(name, instances) for name, instances in ours.items()}
        with ExitStack() as stack:
            for delivery in deliveries.values():
                if journal := self._journal(delivery):
                    stack.callback(journal.close)
                    delivery.resume(journal)
            idle_batches = self._idle_batches(list(deliveries.values()), len(others))
            replies = list(ask_others(others)) if others else []
            if len(replies) != len(others):
                raise SpatialTasksError(
                    f"{self._wrapper.name} returned {len(replies):,} replies to the {len(others):,} requests of the "
                    "other tasks. Mend the wrapper, or run our tasks in a command of their own."
                )
            for delivery in deliveries.values():
                self._ask(delivery)
            name, instances = next((name, instances) for name, instances in ours.items() if instances)
            with patches.quietly(model):
                for _ in range(idle_batches):
                    deliveries[name].idle(instances[0])
        outputs: dict[int, list[Any]] = defaultdict(list)  # The repeats of a request are one object.
        for request, reply in zip(others, replies, strict=True):
            outputs[id(request)].append(reply)
        for name, delivery in deliveries.items():
            records = recorded(delivery, self._arguments, self._wrapper)
            for request, record in zip(delivery.requests, records, strict=True):
                self._records[name].setdefault(key_of(request.doc), []).append(record)
                outputs[id(request.instance)].append(_for_host(record, delivery.replies[request.name]))
        parts = gathered({name: list(chain(*rows.values())) for name, rows in self._records.items()})
        self.all_records = {name: [record for part in parts for record in part[name]] for name in self._records}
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
        """Forget the saved replies. Call it once the results are safe."""
        for journal in self._journals if rank() == 0 else ():
            journal.delete()

    def _delivery(self, name: str, instances: Sequence[Any]) -> Delivery:
        """Check a task's requests and fetch their media, leaving out the host's padding.

        The host pads each process's requests to one length. Only a shared model needs that, and in batches.
        """
        task = self._tasks[name]
        real = [instance for instance in instances if not instance.metadata.get("__padding_only__")]
        delivery = Delivery(task, real, self._wrapper, self.settings[name], self._arguments.seed)
        task.prepare_media(path for request in delivery.requests for path in request.doc["media"])
        asked = [task.request(*key_of(request.doc)) for request in delivery.requests]
        check_wrapper(task, asked, self._arguments, self._backbone.quirks, self._backbone.name)
        return delivery

    def _journal(self, delivery: Delivery) -> Journal | None:
        """Open the journal of a delivery, or return None if the run cannot be resumed.

        A model that was given as an object has none, since nothing says whether its weights have changed.
        """
        arguments, task = self._arguments, delivery.task
        if not arguments.model_name:
            return None
        identity = [
            model_identity(self._wrapper.model, arguments.model_args),
            task.origin.model_dump(),
            [[item.id, task.prompt(item).text] for item in task.selected_items()],
            delivery.settings,
            [arguments.given.get(flag) for flag in ("limit", "offset", "repeats")],
            [arguments.given.get(f"{kind}random_seed") for kind in ("", "numpy_", "torch_")],
            world_size(),
        ]
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True, default=str).encode()).hexdigest()[:16]
        folder = Path(arguments.output_path) if arguments.output_path else state_folder("unfinished")
        journal = Journal(folder, f"{task.spec.name}-{digest}", rank())
        if not arguments.resumes:  # What an earlier attempt left must still not outlive this run.
            self._journals.append(journal)
            return None
        run = gathered(journal.open() if rank() == 0 else None)[0]
        if not run or (rank() and not journal.open(run)):
            return None
        self._journals.append(journal)
        return journal

    def _call_size(self, delivery: Delivery) -> int:
        """Return how many requests one call holds.

        It holds a whole task unless replies must be saved, seeded or kept in step batch by batch.
        """
        in_batches = self._arguments.resumes or delivery.is_sampled or self._wrapper.is_shared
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
        def ask() -> None:
            size = self._call_size(delivery)
            in_batches = size < len(delivery.requests)
            with patches.quietly(self._wrapper.model) if in_batches else nullcontext():
                delivery.ask(size, shows_progress=in_batches and rank() == 0)

        if self._cache and not self._wrapper.is_shared:  # The processes would find different numbers of replies.
            delivery.through_cache(self._cache, ask)
        else:
            ask()


def _for_host(record: Record, received: Received) -> Any:
    """Return a reply in the host's form, with the Record's text, which masks any key that an error quotes."""
    counts = TokenCounts(received.input_tokens, received.output_tokens, received.reasoning_tokens)
    return GenerationResult(record.response, counts if counts.to_dict() else None)
