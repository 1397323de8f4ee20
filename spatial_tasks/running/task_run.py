"""One task on one model, from the replies that were saved earlier to the Records. Every process takes each step."""

from collections.abc import Sequence
from functools import cached_property

from spatial_tasks.errors import some
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.running.delivery import Delivery
from spatial_tasks.running.evidence import Answered
from spatial_tasks.running.host_overall import held_against_the_host
from spatial_tasks.running.processes import gathered, place
from spatial_tasks.running.received import Received
from spatial_tasks.running.recording import record_of, signed
from spatial_tasks.running.requests import Request, whole_questions
from spatial_tasks.running.reuse import Attempt, Reusable, SavedReplies, changed_model, check_one_model


class TaskRun:
    def __init__(self, delivery: Delivery, run_id: str, attempt: Attempt | None) -> None:
        """With no `attempt`, no reply is saved or reused."""
        self.delivery, self.task = delivery, delivery.task
        self._run_id = run_id
        self._saved: SavedReplies | None = None
        if attempt:
            self._saved = SavedReplies(self.task, delivery.requests.values(), attempt, self._run_info)
        self.records: list[Record] = []
        """Those of every process, in the task's order."""
        self.unasked = 0
        """How many requests have no Record, since the budget ended before their question did."""

    def reuse(self) -> None:
        """Take the saved replies that this model would give."""
        if not self._saved:
            return
        found = self._saved.reusable(self.delivery.ask_again)
        doubts = gathered(found.has_doubts)
        if any(doubts) and not found.has_doubts:  # What one process has found out holds for all.
            found = Reusable(fresh=found.fresh)
        self.delivery.replies |= self._saved.take(found)

    def ask(self) -> None:
        """Ask the rest, and raise if the model has changed meanwhile."""
        delivery = self.delivery
        delivery.ask(self._saved.save if self._saved else lambda _: None, shows_progress=self.is_first_process)
        answered = [Answered(delivery.requests[name], received) for name, received in delivery.replies.items()]
        check_one_model(self.task, answered, delivery.ask_again, is_sampled=delivery.is_sampled)

    def close(self) -> None:
        """Stop saving replies. Call it however the asking ends."""
        if self._saved:
            self._saved.close()

    def record(self) -> None:
        """Score the questions that were asked whole."""
        requests, replies = self.delivery.requests, self.delivery.replies
        run = self._run_info(list(replies.values()))
        own = [record_of(self.task, requests[name], received, run) for name, received in replies.items()]
        shares = gathered((own, len(requests)))
        records = [record for share, _ in shares for record in share]
        served = {record.run.served for record in records if record.run and record.run.served}
        if len(served) > 1:
            raise changed_model(self.task, f"the endpoint reported {some(sorted(served))}")
        whole = whole_questions(Request(record, record.repeat, record.repeats) for record in records)
        places = {id_: place for place, id_ in enumerate(self.task.items)}
        self.records = sorted(
            (record for record in records if record.id in whole),
            key=lambda record: (places[record.id], record.rotation, record.repeat),
        )
        self.records = held_against_the_host(self.records, warns=self.is_first_process)
        self.unasked = sum(count for _, count in shares) - len(self.records)

    def finish(self) -> None:
        """Forget the saved replies, unless something is left to ask. Call it once the Records are safe."""
        if self._saved and self.is_first_process:
            self._saved.finish(self.records, has_unasked=bool(self.unasked))

    @cached_property
    def is_first_process(self) -> bool:
        rank, _ = place()
        return rank == 0

    def _run_info(self, replies: Sequence[Received]) -> RunInfo:
        return signed(self.delivery.model.run_info(replies), self.task, self._run_id)
