"""The seam between our tasks and a wrapper. Every request of an evaluation passes through it."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lmms_eval.api.instance import GenerationResult, TokenCounts, unwrap_generation_output

from spatial_tasks.environment import rank
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files.locations import state_folder
from spatial_tasks.hosts.lmms import documents
from spatial_tasks.hosts.lmms.arguments import Arguments
from spatial_tasks.hosts.lmms.identity import Identity
from spatial_tasks.hosts.lmms.opening import Doc, Key, key_of
from spatial_tasks.hosts.lmms.preflight import check_wrapper
from spatial_tasks.hosts.lmms.wrapped_model import WrappedModel
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.record import Record
from spatial_tasks.running.delivery import Delivery
from spatial_tasks.running.processes import end_group_at_exit, gathered
from spatial_tasks.running.received import Received
from spatial_tasks.running.recording import new_run_id
from spatial_tasks.running.requests import Request
from spatial_tasks.running.reuse import Attempt, resumes
from spatial_tasks.running.task_run import TaskRun
from spatial_tasks.scoring import is_failure
from spatial_tasks.secrets import redact

PADDING = "__padding_only__"
"""The host's key in the metadata of a request whose reply is not wanted."""


class Evaluation:
    """The host takes it for a response cache, and so hands it all requests in place of the wrapper."""

    def __init__(self, model: Any, host_tasks: Mapping[str, Any], arguments: Arguments, response_cache: Any) -> None:
        """Settle the texts and generation settings of our tasks. `host_tasks` are the host's objects for them."""
        self._wrapper, self._arguments, self._cache = Wrapper(model, arguments.model_args), arguments, response_cache
        self._backbone, self._host_tasks = self._wrapper.backbone, host_tasks
        self._identity = Identity(self._wrapper, arguments)
        ours = [documents.task_of(task.task_docs[0]) for task in host_tasks.values()]
        asked = [arguments.with_texts(task, self._backbone.quirks, self._backbone.name) for task in ours]
        self.tasks = dict(zip(host_tasks, asked, strict=True))
        documents.use(asked)
        self.settings = {
            name: arguments.generation_settings(task.config.generation_kwargs, self._backbone.quirks)
            for name, task in host_tasks.items()
        }
        """Each task's generation settings, which its requests must be built with."""
        self._runs: dict[str, TaskRun] = {}
        self._models: dict[str, WrappedModel] = {}
        self._records: dict[str, dict[Key, list[Record]]] = {name: defaultdict(list) for name in host_tasks}
        end_group_at_exit()

    @property
    def all_records(self) -> dict[str, list[Record]]:
        """The Records of every process, by task. A task has none if the budget of tokens ended before it."""
        return {name: run.records for name, run in self._runs.items()}

    def execute(self, model: Any, kind: str, requests: Sequence[Any]) -> list[Any]:
        """Return a reply to each request. Other people's go to the wrapper as they would have without us."""
        ours: dict[str, list[Any]] = {name: [] for name in self.tasks}
        others: list[Any] = []
        for request in requests:
            ours.get(request.task_name, others).append(request)
        if len(others) == len(requests):
            return self._ask_others(model, kind, others)
        run_id = new_run_id()
        for name, instances in ours.items():
            self._add_run(name, instances, run_id)
        with ExitStack() as stack:
            for run in self._runs.values():
                stack.callback(run.close)
                run.reuse()
            idle_batches = self._idle_batches(len(others))
            replies = self._ask_others(model, kind, others) if others else []
            if len(replies) != len(others):
                raise SpatialTasksError(
                    f"{self._wrapper.name} returned {len(replies):,} replies to the {len(others):,} requests of the "
                    "other tasks. Mend the wrapper, or run our tasks in a command of their own."
                )
            for run in self._runs.values():
                run.ask()
            spare = next(request for request in requests if request.task_name in ours)
            for _ in range(idle_batches):
                self._models[spare.task_name].idle(spare)
        outputs: dict[int, list[Any]] = defaultdict(list)  # The repeats of a request are one object.
        for request, reply in zip(others, replies, strict=True):
            outputs[id(request)].append(reply)
        for name in self._runs:
            for instance, output in self._record(name):
                outputs[id(instance)].append(output)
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
        for run in self._runs.values():
            run.finish()

    def _ask_others(self, model: Any, kind: str, requests: list[Any]) -> list[Any]:
        def ask(requests: list[Any]) -> list[Any]:
            return list(map(_without_keys, getattr(model, kind)(requests)))

        return list(
            self._cache.execute(SimpleNamespace(**{kind: ask}), kind, requests) if self._cache else ask(requests)
        )

    def _add_run(self, name: str, instances: Sequence[Any], run_id: str) -> None:
        """Check a task's requests and fetch their media, leaving out the host's padding.

        The host pads each process's requests to one length. Only a shared model needs that, and in batches.
        """
        task, settings, arguments = self.tasks[name], self.settings[name], self._arguments
        requests: list[Request] = []
        by_name: dict[str, Any] = {}
        repeats: Counter[int] = Counter()
        for instance in instances:  # It has a request once for each of its repeats.
            if not instance.metadata.get(PADDING):
                item = task.request(*key_of(self._wrapper.row_of(instance)))
                request = Request(item, repeats[instance.doc_id], instance.repeats)
                repeats[instance.doc_id] += 1
                requests.append(request)
                by_name[request.name] = instance
        items = [request.item for request in requests]
        task.prepare_media(task.media_paths(items))
        check_wrapper(task, items, arguments, self._backbone.quirks, self._backbone.name)
        model = self._models[name] = WrappedModel(
            self._wrapper,
            task,
            by_name,
            settings,
            arguments=arguments,
            known={"weights": self._identity.weights},
            saves_replies=resumes(),
        )
        delivery = Delivery(task, requests, model, settings, arguments.seed)
        self._runs[name] = TaskRun(delivery, run_id, self._attempt(delivery, settings, run_id))

    def _attempt(self, delivery: Delivery, settings: Mapping[str, Any], run_id: str) -> Attempt | None:
        """Say how a delivery's replies are saved, or return None if nothing could show that they are this model's.

        A model that was given as an object may have changed in memory. One that processes share cannot be asked by
        one of them alone.
        """
        arguments, task, identity = self._arguments, delivery.task, self._identity
        if not arguments.model_name or (self._wrapper.is_shared and not identity.sees_weights):
            return None
        flags = [arguments.given.get(flag) for flag in ("limit", "offset", "repeats")]
        return Attempt(
            name=run_id,
            rank=rank(),
            key=identity.key(settings, is_sampled=delivery.is_sampled),
            selection=[[item.id for item in task.selected_items()], flags, arguments.seed],
            sees_weights=identity.sees_weights,
            is_sampled=delivery.is_sampled,
            folder=Path(arguments.output_path) if arguments.output_path else state_folder("unfinished"),
            resumes=resumes(),
            cache=None if delivery.is_sampled else arguments.cache_folder,
            format_1_stem=identity.format_1_stem(task, settings),
        )

    def _idle_batches(self, other_requests: int) -> int:
        """Count how many more batches the busiest of the processes that share a model has than this one."""
        if not self._wrapper.is_shared or self._wrapper.streams:
            return 0
        batch_size = self._wrapper.call_size(self._arguments.given.get("batch_size"))
        ours = sum(len(run.delivery.batches()) for run in self._runs.values())
        mine = ours + math.ceil(other_requests / batch_size)
        return max(gathered(mine)) - mine

    def _record(self, name: str) -> list[tuple[Any, Any]]:
        """Score a task, and return each instance of the host with its output. It is made to pass over unasked ones."""
        run, model = self._runs[name], self._models[name]
        run.record()
        if run.is_first_process:
            model.warn_of_unapplied(list(run.delivery.replies.values()))
            if run.unasked:
                warn(
                    f"--max_tokens ended {name} after {len({record.id for record in run.records}):,} questions. The "
                    "others are missing, and not wrong. The same command with a higher --max_tokens goes on from there."
                )
        outputs = []
        for request, record in run.own_records.items():
            self._records[name][record.id, record.rotation].append(record)
            outputs.append((model.instances[request], _for_host(record, run.delivery.replies[request])))
        asked = {id(instance) for instance, _ in outputs}
        instances = self._host_tasks[name].instances
        instances[:] = [instance for instance in instances if id(instance) in asked]
        return outputs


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
