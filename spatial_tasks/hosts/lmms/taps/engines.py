"""See how each reply ended at a model in this process: one of `transformers`, or a vLLM engine."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any
from unittest.mock import patch

from spatial_tasks.hosts.hf.generation import Generated, Output
from spatial_tasks.hosts.lmms.opening import Key
from spatial_tasks.hosts.patching import Function, replaced
from spatial_tasks.running.received import Received, in_one_line, plain_settings

_VLLM_SETTINGS = (
    *("temperature", "top_p", "top_k", "min_p", "seed", "n"),
    *("repetition_penalty", "presence_penalty", "frequency_penalty"),
)


def seen_in_generate(generated: Generated, keys: Sequence[Key], opened: Sequence[Key]) -> dict[int, Received]:
    """Return what was seen of each reply, by the request's number.

    A wrapper sorts its requests, and then generates in the order in which it opens them.
    """
    sent = None if generated.settings is None else plain_settings(generated.settings)
    if generated.error and not generated.rows:
        return dict.fromkeys(range(len(keys)), Received.failure(in_one_line(generated.error), sent=sent))
    waiting: dict[Key, list[Output]] = defaultdict(list)
    if len(generated.rows) == len(keys) and sorted(opened) == sorted(keys):
        for key, row in zip(opened, generated.rows, strict=True):
            waiting[key].append(row)
    elif generated.rows:
        endings = {row.truncated for row in generated.rows}
        alike = Output(endings.pop() if len(endings) == 1 else None, None)
        waiting.update({key: [alike] * len(keys) for key in keys})
    return {number: waiting[key].pop(0).received(sent=sent) for number, key in enumerate(keys) if waiting[key]}


def padding_left(wrapper: object) -> AbstractContextManager[Any]:
    """Make the wrapper's tokenizer pad on the left for the length of a `with` block.

    Fine-tuned checkpoints often pad on the right, where a shorter prompt's reply would start after the padding.
    """
    tokenizer = tokenizer_of(wrapper)
    pads_right = getattr(tokenizer, "padding_side", None) == "right"
    return patch.object(tokenizer, "padding_side", "left") if pads_right else nullcontext()


def tokenizer_of(wrapper: object) -> Any:
    return getattr(getattr(wrapper, "processor", None), "tokenizer", None) or getattr(wrapper, "tokenizer", None)


@contextmanager
def watching_vllm(wrapper: object) -> Iterator[dict[str, list[Received]]]:
    """Note the engine's outputs by their text, since processes that share an engine have their requests merged."""
    seen: dict[str, list[Received]] = defaultdict(list)
    engine: Any = getattr(wrapper, "client", None)

    def watched(original: Function, *args: Any, **kwargs: Any) -> Any:
        results = original(*args, **kwargs)
        settings = kwargs.get("sampling_params", args[1] if len(args) > 1 else None)
        settings = settings[0] if isinstance(settings, list) else settings
        sent = {name: getattr(settings, name, None) for name in _VLLM_SETTINGS}
        sent["max_new_tokens"] = getattr(settings, "max_tokens", None)
        for result in results:
            first = result.outputs[0]
            seen[first.text].append(
                Received(
                    text=first.text,
                    truncated=first.finish_reason == "length",
                    input_tokens=len(result.prompt_token_ids or ()) or None,
                    output_tokens=len(getattr(first, "token_ids", None) or ()) or None,
                    sent=plain_settings(sent) if settings else None,
                )
            )
        return results

    # `chat` may call `generate`, so only the one that the wrapper uses is watched.
    name = "generate" if type(wrapper).__name__ == "VLLMGenerate" else "chat"
    with replaced(engine, name, watched) if type(engine).__name__ == "LLM" else nullcontext():
        yield seen
