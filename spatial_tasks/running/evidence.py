"""Decide whether saved replies came from the model that answers now, where its weights cannot be seen.

What the server reports can show that they did not. Otherwise some of the questions are asked again.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple, TypeVar

from spatial_metrics import read_answer
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item
from spatial_tasks.record import prompt_length
from spatial_tasks.running.received import Received
from spatial_tasks.running.requests import Request

Ask = Callable[[Sequence[Request]], Mapping[str, Received]]
"""Returns the replies by the requests' names, and saves none."""

_FEWEST, _MOST, _FOR_NAMED_WEIGHTS = 8, 32, 4
_MOST_STRETCHES = 8  # With more, the fingerprint changes too often to say anything.
_DATED = re.compile(r"20\d\d-?[01]\d-?[0-3]\d")
# These fingerprints are of the server's software, and stay the same when the weights change.
_OF_SOFTWARE = re.compile(r"(?i)\d\.\d|^b\d+|vllm|ollama|sglang")


class Answered(NamedTuple):
    request: Request
    received: Received


R = TypeVar("R", bound=tuple[object, Received])
"""A reply, after whatever it answers."""


def stretches(replies: Sequence[R]) -> list[list[R]]:
    """Split replies, in the order in which they came, wherever the server's report changed for good.

    A hosted model has several fingerprints at a time, which alternate.
    """
    found: list[list[R]] = []
    for model in dict.fromkeys(received.served for _, received in replies):
        own = [one for one in replies if one[1].served == model]
        fingerprints = [received.fingerprint for _, received in own]
        last_seen = {fingerprint: place for place, fingerprint in enumerate(fingerprints)}
        parts: list[list[R]] = []
        end = -1
        for place, one in enumerate(own):
            if place > end:
                parts.append([])
            parts[-1].append(one)
            end = max(end, last_seen[fingerprints[place]])
        found += parts if len(parts) <= _MOST_STRETCHES else [own]
    return found


class Witness:
    """Asks questions again, and remembers the first new reply to each."""

    def __init__(self, ask: Ask, *, is_sampled: bool) -> None:
        self._ask, self._is_sampled = ask, is_sampled
        self._doubts = 0
        self.fresh: dict[str, Received] = {}

    def doubt(self, saved: Sequence[Answered], *, has_reports: bool = True) -> str | None:
        """Say why one stretch of saved replies may be another model's, or return None if all speaks for this one.

        `has_reports` is False where what the server said of its model was not saved, so that the replies alone decide.
        """
        doubt = self._doubt(_most_varied_first(saved), has_reports=has_reports)
        if doubt:
            self._doubts += 1
        return doubt

    def with_present_report(self, saved: Sequence[Answered]) -> list[Answered]:
        """Give replies that are not in doubt what the server now says of its model."""
        now = next(iter(self.fresh.values()))
        report = now.model_dump(include={"served", "fingerprint", "is_served_as_asked"})
        return [Answered(request, received.model_copy(update=report)) for request, received in saved]

    def _doubt(self, saved: Sequence[Answered], *, has_reports: bool) -> str | None:
        is_named = _names_its_weights(saved[0].received)
        size = _FOR_NAMED_WEIGHTS if is_named else min(_MOST, max(_FEWEST, len(saved) // 8))
        size *= 1 + self._doubts  # Among the replies of many checkpoints, one could otherwise pass by chance.
        tried = self._asked_again(saved[:size])
        now = [self.fresh[request.name] for request, _ in tried]
        before = [received for _, received in saved]
        if has_reports and (change := _reported_change(before, now)):
            return change
        if _settings_differ(before[0], now[0]):
            return "the endpoint now takes other settings"
        earlier = (prompt_length(old.input_tokens, old.trace) for _, old in tried)
        counts = zip(earlier, (new.input_tokens for new in now), strict=True)
        if any(old and new and old != new for old, new in counts):
            return "the same question now takes another number of input tokens"
        is_sampled = self._is_sampled or any(received.was_sampled for received in now)
        if not self._differing(tried) or (is_named and is_sampled):
            return None
        if 2 * len(self._with_other_answers(tried)) < len(tried) or is_named:
            tried += self._asked_again(saved[size : 2 * size])
            if self._is_noise(tried, is_named=is_named, is_sampled=is_sampled):
                return None
        return f"{len(self._differing(tried))} of {len(tried)} questions that were asked again got another reply"

    def _is_noise(self, tried: Sequence[Answered], *, is_named: bool, is_sampled: bool) -> bool:
        """Tell whether the differences are as few as a server that is not quite deterministic gives."""
        differing = self._differing(tried)
        if is_sampled:  # Asked once more, it would agree by chance.
            return len(differing) <= len(tried) // 8
        again = self._ask([request for request, _ in differing])
        again = {name: received for name, received in again.items() if received.is_reusable}
        is_steady = all(received.text == self.fresh[name].text for name, received in again.items())
        if is_steady and not is_named:  # One of the saved replies may still have been a rare one.
            return len(differing) <= min(1, len(tried) // 8)
        lasting = [
            request
            for request, received in self._with_other_answers(differing)
            if request.name not in again or not _same_answer(request.item, received, again[request.name])
        ]
        eighths_allowed = 3 if is_named else 1
        return len(lasting) <= len(tried) * eighths_allowed // 8

    def _asked_again(self, saved: Sequence[Answered]) -> list[Answered]:
        """Ask these questions, and return those that got a reply."""
        wanted = [request for request, _ in saved if request.name not in self.fresh]
        replies = self._ask(wanted) if wanted else {}
        self.fresh |= {name: received for name, received in replies.items() if not received.failed}
        answered = [one for one in saved if one.request.name in self.fresh]
        if 2 * len(answered) < len(saved):
            error = next((one.text for one in replies.values() if one.failed), "--max_tokens is used up.")
            raise SpatialTasksError(
                "There are saved replies, but the model does not answer, so it cannot be checked that they are its "
                f"own. They are kept. Mend the cause and run the command again: {' '.join(error.split()):.300}"
            )
        return answered

    def _differing(self, tried: Sequence[Answered]) -> list[Answered]:
        return [one for one in tried if one.received.text.strip() != self.fresh[one.request.name].text.strip()]

    def _with_other_answers(self, tried: Sequence[Answered]) -> list[Answered]:
        return [one for one in tried if not _same_answer(one.request.item, one.received, self.fresh[one.request.name])]


def _names_its_weights(received: Received) -> bool:
    """Tell whether the server's report is of a kind that changes with the weights, as a dated model's does."""
    fingerprint = received.fingerprint
    is_of_weights = bool(fingerprint and fingerprint != received.served and not _OF_SOFTWARE.search(fingerprint))
    return is_of_weights or bool(_DATED.search(received.served or "") and not received.is_served_as_asked)


def _reported_change(before: Sequence[Received], now: Sequence[Received]) -> str | None:
    if {one.served for one in now} != {before[0].served}:
        return f"the endpoint reported the model {before[0].served}, and now reports {now[-1].served}"
    if {one.fingerprint for one in before}.isdisjoint(one.fingerprint for one in now):
        return f"the endpoint's fingerprint was {before[0].fingerprint}, and is now {now[-1].fingerprint}"
    return None


def _settings_differ(one: Received, other: Received) -> bool:
    """Compare what was sent, apart from each request's own seed."""
    if not one.sent or not other.sent:
        return False
    return one.sent | {"seed": None} != other.sent | {"seed": None}


def _most_varied_first(saved: Sequence[Answered]) -> list[Answered]:
    """Take each distinct reply in turn, so that a model which always says the same cannot agree by chance."""

    def text(one: Answered) -> str:
        return one.received.text

    alike = [list(group) for _, group in groupby(sorted(saved, key=text), text)]
    places = {request.name: place for place, (request, _) in enumerate(saved)}
    alike.sort(key=lambda group: places[group[0].request.name])
    return [one for turn in zip_longest(*alike) for one in turn if one]


def _same_answer(item: Item, one: Received, other: Received) -> bool:
    if one.text.strip() == other.text.strip():
        return True
    first, second = (
        read_answer(reply.text, item.kind, item.options, item.unit, item.question, truncated=bool(reply.truncated))
        for reply in (one, other)
    )
    return first.value is not None and first.value == second.value
