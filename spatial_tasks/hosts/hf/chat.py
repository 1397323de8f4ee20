"""Have any image-text-to-text model of `transformers` reply to conversations, with every image."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from transformers import GenerationConfig

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.hf.generation import lacks_text, outputs_of
from spatial_tasks.hosts.hf.video import TimedFrames, with_videos
from spatial_tasks.running.chat import Conversation
from spatial_tasks.running.received import Received

GENERATION_SETTINGS = frozenset(GenerationConfig().to_dict())
_OF_SAMPLING = {"temperature", "top_p", "top_k", "min_p"}


def replies(
    model: Any,
    processor: Any,
    settings: Mapping[str, Any],
    conversations: Sequence[Conversation],
    tools: Sequence[Any] = (),
) -> list[Received]:
    """Reply to a batch. The processor must pad on the left.

    Conversations with a video are generated apart from the others, since SmolVLM has one input for both kinds.
    """
    groups = groupby(conversations, key=lambda turns: bool(_parts(turns, "video")))
    return [reply for _, group in groups for reply in _generated(model, processor, settings, list(group), tools)]


def _generated(
    model: Any, processor: Any, settings: Mapping[str, Any], conversations: Sequence[Conversation], tools: Sequence[Any]
) -> list[Received]:
    inputs = _inputs(processor, conversations, tools).to(model.device).to(model.dtype)
    arguments = {**inputs, **_for_generate(settings)}
    tokens = model.generate(**arguments)
    tokens = getattr(tokens, "sequences", tokens)
    outputs = outputs_of(tokens, inputs["input_ids"], arguments, model)
    for system_part in _parts(conversations[0], "text", role="system"):
        if lacks_text(outputs, processor.tokenizer, system_part["text"]):
            raise SpatialTasksError(
                "The system prompt did not reach the model, since its chat template drops it. Give the text as "
                "SPATIAL_TASKS_POST_PROMPT instead, or from Python as `post_prompt`."
            )
    texts = processor.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    stops = settings.get("until") or []
    for stop in [stops] if isinstance(stops, str) else stops:
        texts = [text.partition(stop)[0] for text in texts]
    return [output.received(text.strip()) for text, output in zip(texts, outputs, strict=True)]


def _inputs(processor: Any, conversations: Sequence[Conversation], tools: Sequence[Any]) -> Any:
    """Tokenize in a call of its own, since transformers 4 and 5 want a chat template's padding in other places."""
    with_tools = {"tools": list(tools)} if tools else {}
    texts = [processor.apply_chat_template(turns, add_generation_prompt=True, **with_tools) for turns in conversations]
    options: dict[str, Any] = {"padding": True, "return_tensors": "pt"}
    if (start := processor.tokenizer.bos_token) and texts[0].startswith(start):
        options["add_special_tokens"] = False
    for kind in ("image", "video"):
        media = [[part[kind] for part in _parts(turns, kind)] for turns in conversations]
        if any(media):
            options[f"{kind}s"] = media
    timed = [part for turns in conversations for part in _parts(turns, "video") if "times" in part]
    if timed:
        videos = [TimedFrames(part["video"], part["times"], part["duration"]) for part in timed]
        return with_videos(processor, videos, text=texts, **options)
    return processor(text=texts, **options)


def _parts(turns: Conversation, kind: str, role: str | None = None) -> list[Any]:
    contents = (turn["content"] for turn in turns if role in (None, turn["role"]))
    return [part for content in contents for part in content if part["type"] == kind]


def _for_generate(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return every setting that `transformers` knows.

    It samples if the temperature is above 0, unless `do_sample` is off.
    """
    samples = bool(settings.get("temperature")) and settings.get("do_sample") is not False
    known = {name: value for name, value in settings.items() if name in GENERATION_SETTINGS and value is not None}
    unused = {} if samples else dict.fromkeys(known.keys() & _OF_SAMPLING)
    return {"max_new_tokens": 256, "num_beams": 1} | known | unused | {"do_sample": samples}
