"""Ask one of our tasks in the host's own loop, with our rule for reusing replies in place of its own."""

import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from vlmeval.smp import get_rank_and_world_size

from spatial_tasks.hosts.vlmeval.endpoint import HOST_FAILURE
from spatial_tasks.hosts.vlmeval.identity import ModelIdentity, identity_of
from spatial_tasks.hosts.vlmeval.messages import Message, our_text
from spatial_tasks.hosts.vlmeval.video import check_video
from spatial_tasks.item import Item
from spatial_tasks.logs.predictions import TRUNCATED, split_truncation
from spatial_tasks.logs.provenance import as_sent, with_reports
from spatial_tasks.logs.traces import split_trace, with_trace
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.running.evidence import Answered
from spatial_tasks.running.processes import gathered
from spatial_tasks.running.received import Received, summed_tokens
from spatial_tasks.running.recording import new_run_id, record_of, signed
from spatial_tasks.running.refusals import Refusals
from spatial_tasks.running.requests import Request
from spatial_tasks.running.reuse import Attempt, SavedReplies, check_one_model, resumes
from spatial_tasks.running.video_server import VideoServer
from spatial_tasks.scoring import as_text
from spatial_tasks.tasks import Task

_THREADS = 8


class Inference:
    """Stands for the model while the host asks one task. Every process of a run makes one."""

    def __init__(
        self,
        task: Task,
        rows: Sequence[Item],
        requests: Sequence[Request],
        message_of: Callable[[Item], Message],
        model_name: str,
        work_dir: Path,
    ) -> None:
        """Take the `rows` of every process in the task's order, and the `requests` that the host gives this one."""
        self._task, self._rows, self._message_of, self._model_name = task, rows, message_of, model_name
        self._rank, _ = get_rank_and_world_size()
        self._requests = {request.name: request for request in requests}
        # Upstream has a new folder for each command within the model's, and reuses replies only with --reuse.
        is_the_models = work_dir.match(model_name) or work_dir.name == model_name.replace("/", "--")
        self._folder = work_dir if is_the_models else work_dir.parent
        self._reads_cache = is_the_models or "--reuse" in sys.argv
        self.name = new_run_id()
        self.model: Any = None
        self._replies: dict[str, Received] = {}
        self._refusals, self._starting, self._has_started = Refusals(), threading.Lock(), False
        self._server = VideoServer()
        self._failure: Exception | None = None

    def check(self, model: Any, *, use_vllm: bool = False) -> None:
        """Refuse a wrapper that cannot be asked this task, or what would build one."""
        check_video(self._task, self._rows, model, self._model_name, use_vllm=use_vllm)

    def standing_for(self, model: Any) -> "Inference":
        self.check(model)
        self.model = model
        self._identity: ModelIdentity = identity_of(model, self._model_name)
        attempt = Attempt(
            name=self.name,
            rank=self._rank,
            key=self._identity.key,
            selection=[Request(item).name for item in self._rows],
            sees_weights=self._identity.sees_weights,
            is_sampled=self._identity.is_sampled,
            folder=self._folder,
            resumes=resumes(),
            cache=self._folder if resumes() else None,
            reads_cache=self._reads_cache,
        )
        self._saved = SavedReplies(self._task, self._requests.values(), attempt, self._run_info)
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def generate(self, message: Message, dataset: str | None = None) -> str:
        self._start()
        text = our_text(message)
        assert text is not None
        if (name := text.exchange.request) not in self._replies:
            self._replies[name] = self._ask(message)
            self._saved.save({name: self._replies[name]})
        return _for_host(self._replies[name])

    def close(self) -> None:
        if self.model is not None:
            self._saved.close()

    def records(self) -> list[Record]:
        """Return the Records of every process, in the task's order."""
        answered = [Answered(self._requests[name], received) for name, received in self._replies.items()]
        if answered:
            check_one_model(self._task, answered, self._ask_again, is_sampled=self._identity.is_sampled)
        replies = {name: received for part in gathered(self._replies) for name, received in part.items()}
        if self._rank:
            return []
        run, records = self._run_info(list(replies.values())), []
        for item in self._rows:
            received = replies.get(Request(item).name) or Received.failure("The host skipped it after an error.")
            records.append(record_of(self._task, Request(item), received, run))
        return records

    def finish(self, records: Sequence[Record]) -> None:
        """Call it once the Records are safe."""
        self._saved.finish(records)

    def _start(self) -> None:
        """Take the saved replies at the first request, since only then has the host finished setting up the model."""
        with self._starting:
            if not self._has_started:
                self._has_started = True
                try:
                    self._replies |= self._saved.take(self._saved.reusable(self._ask_again))
                except Exception as error:
                    self._failure = error
        if self._failure:  # For each of the requests that the host has waiting.
            raise self._failure

    def _ask(self, message: Message) -> Received:
        text = our_text(message)
        assert text is not None
        exchange = text.exchange
        exchange.refusals, exchange.server = self._refusals, self._server
        output = self.model.generate(message=message, dataset=self._task.spec.name)
        if output is None:
            output = f"{HOST_FAILURE} The wrapper gave no reply."
        reply, trace = split_trace(as_text(output["prediction"] if isinstance(output, dict) else output))
        reply, is_marked = split_truncation(reply)
        seen = exchange.seen or Received(text="")
        known: dict[str, Any] = {
            "text": reply,
            "trace": trace,
            "images": exchange.images,
            **summed_tokens(exchange.calls),
        }
        if trace and trace.has_steps_of_its_own:  # What was seen is of the agent's last step alone.
            known["sent"] = None
        return seen.model_copy(update=known | {"truncated": None if seen.truncated is None else is_marked})

    def _ask_again(self, requests: Sequence[Request]) -> dict[str, Received]:
        messages = [self._message_of(request.item) for request in requests]
        threads = _THREADS if getattr(self.model, "is_api", False) else 1
        replies = Parallel(threads, backend="threading")(delayed(self._ask)(message) for message in messages)
        return {request.name: received for request, received in zip(requests, replies, strict=True)}

    def _run_info(self, replies: Sequence[Received]) -> RunInfo:
        run = with_reports(self._identity.run, replies)
        if sent := next((received.sent for received in replies if received.sent and not received.failed), None):
            run = as_sent(run, sent)
        return signed(run, self._task, self.name)


def _for_host(received: Received) -> str:
    """Return a reply as the predictions file holds it, which has room only for a text."""
    text = f"{received.text}\n\n{TRUNCATED}".lstrip() if received.truncated else received.text
    return with_trace(text, received.trace) if received.trace else text
