"""Have an OpenAI-compatible server take a clip's frames as they are, and see that it does not drop the video."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from spatial_tasks.data.clips import Clip, true_rates
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.running.token_counts import CountTokens, for_one_token, text_bytes

_ATTEMPTS = 3
_MOST_BYTES_A_TOKEN = 10
_PADDING = {"type": "text", "text": "Reply with one word. " * 4}


def video_fields(clips: Sequence[Clip]) -> dict[str, Any]:
    """Return the fields of a request that keep vLLM from choosing among the frames.

    Its loader for a model's own family would take two frames a second, and the processor would then sample again.
    """
    return {
        "media_io_kwargs": {"video": {"video_backend": "opencv", "num_frames": len(clips[0].frames)}},
        "mm_processor_kwargs": {"do_sample_frames": False, "fps": true_rates(clips)},
    }


def check_has_clips(in_request: int, in_question: int) -> None:
    if in_request != in_question:
        raise SpatialTasksError(
            "The wrapper made a request without the question's video, so nothing is scored. Unset SPATIAL_TASKS_VIDEO "
            "to send the frames as images, or use another wrapper."
        )


class VideoServer:
    """One server during one run. Some pass over a part of a message that they do not know, and answer all the same."""

    def __init__(self) -> None:
        self._attempts_left = _ATTEMPTS
        self._has_answered = False
        self._lock = threading.Lock()

    def check_refusal(self, status: int | None, message: str) -> None:
        """Raise if an error shows that the server takes no video at all."""
        if status in (400, 415, 422) and "video" in message.lower() and not self._has_answered:
            raise SpatialTasksError(
                f"The server refuses the video, so nothing is scored. It says: {' '.join(message.split()):.300} "
                "Serve a video model with vLLM, or unset SPATIAL_TASKS_VIDEO to send the frames as images."
            )

    def check(self, sent: Mapping[str, Any], input_tokens: int | None, count_tokens: CountTokens) -> None:
        """Raise if the video of a request added no tokens. That takes another request, once in a run."""
        with self._lock:
            self._has_answered = True
            if not self._attempts_left:
                return
            if not input_tokens or input_tokens < text_bytes(sent) / _MOST_BYTES_A_TOKEN:
                self._give_up()
                return
            without = count_tokens(_without_video(sent))
            if without is None:
                self._attempts_left -= 1
                if not self._attempts_left:
                    self._give_up()
            elif without < input_tokens:
                self._attempts_left = 0
            elif count_tokens(_without_video(sent, _PADDING)) == without:  # It gives every request the same number.
                self._give_up()
            else:
                raise SpatialTasksError(
                    f"The server dropped the video: it counts {input_tokens:,} input tokens with it and {without:,} "
                    "without. So nothing is scored. Serve the model with vLLM, or unset SPATIAL_TASKS_VIDEO to send "
                    "the frames as images."
                )

    def _give_up(self) -> None:
        self._attempts_left = 0
        warn(
            "the server gives no usable count of input tokens, so we cannot see whether it uses the video. Run "
            "spatial_probe with the same settings to find out."
        )


def _without_video(sent: Mapping[str, Any], *more: dict[str, str]) -> dict[str, Any]:
    """Return the same request for a single token, with no video and with `more` parts at its end."""
    *earlier, last = sent["messages"]
    content = [part for part in last["content"] if part["type"] != "video_url"]
    return for_one_token(sent) | {"messages": [*earlier, {**last, "content": [*content, *more]}]}
