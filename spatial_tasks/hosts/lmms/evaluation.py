"""The seam between our tasks and a wrapper. Every request of an evaluation passes through it."""

import math
from collections import defaultdict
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
from spatial_tasks.hosts.lmms.preflight import check_video, check_wrapper, own_share
from spatial_tasks.hosts.lmms.wrapped_model import WrappedModel
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.record import Record
from spatial_tasks.running.delivery import Delivery
from spatial_tasks.running.processes import end_group_at_exit, gathered
from spatial_tasks.running.recording import new_run_id
from spatial_tasks.running.requests import Request
from spatial_tasks.running.reuse import Attempt, resumes
from spatial_tasks.running.shares import requests_in
from spatial_tasks.running.task_run import TaskRun
from spatial_tasks.scoring import is_failure
from spatial_tasks.secrets import redact

PADDING = "__padding_only__"
"""The host's key in the metadata of a request whose reply is not wanted."""


class Evaluation:
    """The host takes it for a response cache, and so hands it all requests in place of the wrapper.

    The host deals rows to the processes in turn. Each process asks its own share instead, and then gives the host the
    replies to the rows that it was dealt, whichever process asked them.
    """

    def __init__(self, model: Any, host_tasks: Mapping[str, Any], arguments: Arguments, response_cache: Any) -> None:
        """Settle the texts and generation settings of our tasks. `host_tasks` are the host's objects for them."""
        self._wrapper, self._arguments, self._cache = Wrapper(model, arguments.model_args), arguments, response_cache
        self._backbone, self._host_tasks = self._wrapper.backbone, host_tasks
        self._identity = Identity(self._wrapper, arguments)
        ours = [documents.task_of(task.task_docs[0]) for task in host_tasks.values()]
        asked = [arguments.with_texts(task, self._backbone.quirks, self._backbone.name) for task in ours]
        self.tasks = dict(zip(host_tasks, asked, strict=True))
        documents.use(asked)
        self.rows = {name: task.requests(task.selected_items()) for name, task in self.tasks.items()}
        """Each task's rows, of which --limit and --offset choose."""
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
        others = [request for request in requests if request.task_name not in self.tasks]
        if len(others) == len(requests):
            return self._ask_others(model, kind, others)
        run_id = new_run_id()
        for name in self.tasks:
            self._add_run(name, run_id)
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
            for _ in range(idle_batches):
                self._idle()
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

    def _add_run(self, name: str, run_id: str) -> None:
        """Check this process's share of a task, and fetch its media."""
        task, settings, arguments = self.tasks[name], self.settings[name], self._arguments
        share = own_share(task, self.rows[name], arguments, self._host_tasks[name].config.repeats)
        items = [request.item for request in requests_in(share)]
        check_video(task, items, arguments, self._backbone.quirks, self._backbone.name)
        task.prepare_media(task.media_paths(items))
        check_wrapper(task, items, arguments, self._backbone.quirks, self._backbone.name)
        docs = self._host_tasks[name].task_docs.select_columns(["id", "rotation"]).to_dict()
        keys = zip(docs["id"], docs["rotation"], strict=True)
        model = self._models[name] = WrappedModel(
            self._wrapper,
            task,
            settings,
            host_name=name,
            row_numbers={key: number for number, key in enumerate(keys)},
            arguments=arguments,
            known={"weights": self._identity.weights},
            saves_replies=resumes(),
        )
        delivery = Delivery(task, share, model, settings, arguments.seed)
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

    def _idle(self) -> None:
        """Run a batch for the sake of the other processes. If it can be, it is a request whose media is at hand."""
        name, run = max(self._runs.items(), key=lambda named: len(named[1].delivery.requests))
        self._models[name].idle(next(iter(run.delivery.requests.values()), Request(self.rows[name][0])))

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
        records = self._records[name]
        for record in run.records:
            records[record.id, record.rotation].append(record)
        counts = {request: one for share in gathered(_token_counts(run.delivery)) for request, one in share.items()}
        instances = self._host_tasks[name].instances
        wanted = (instance for instance in instances if not instance.metadata.get(PADDING))
        found = [(instance, records[key_of(self._wrapper.row_of(instance))]) for instance in wanted]
        instances[:] = [instance for instance, own in found if own]
        # A Record's text masks any key that an error quotes.
        return [
            (instance, GenerationResult(record.response, counts.get(Request(record, record.repeat).name)))
            for instance, own in found
            for record in own
        ]


def _token_counts(delivery: Delivery) -> dict[str, Any]:
    """Return the host's form of the counts, by the name of each request whose reply has any."""
    counts = {
        name: TokenCounts(received.input_tokens, received.output_tokens, received.reasoning_tokens)
        for name, received in delivery.replies.items()
    }
    return {name: one for name, one in counts.items() if one.to_dict()}


def _without_keys(output: Any) -> Any:
    """Mask the keys in another task's failed request, whose error the host would save."""
    if not isinstance(output, str | GenerationResult):
        return output
    text, counts = unwrap_generation_output(output)
    return GenerationResult(redact(text), counts) if isinstance(text, str) and is_failure(text) else output
