"""How the host's wrappers differ, as far as it matters to our tasks. The conformance test holds this against them."""

from dataclasses import dataclass, replace
from typing import Any, Literal

_HOST = "lmms_eval.models."

VideoRoute = Literal["processor", "llava", "internvl", "vllm", "endpoint"]
"""How a video gets to the model: through a processor of `transformers`, a loader of LLaVA's or InternVL's own, a
vLLM engine, or an OpenAI-compatible server."""


@dataclass(frozen=True)
class Quirks:
    system: Literal["message", "attribute", "request"] | None = None
    """Where a system prompt goes: among the messages, in `system_prompt`, or in the request to an endpoint."""
    streams: bool = False
    """It sends every image through the host's encoder and an OpenAI client, and passes on each reply unchanged."""
    thread_safe: bool = False
    counts_reasoning_apart: bool = False
    """Its count of output tokens leaves out the reasoning, which the token limit includes."""
    takes_seed: bool = False
    """It passes a `seed` among the generation settings on to its engine."""
    call_size: int | None = None
    """How many requests to give it at once, if it works on more than its batch size."""
    several_images: bool = True
    blind: bool = True
    batches: bool = True
    most_tokens: int | None = None
    """It lowers any higher token limit to this."""
    ignores: tuple[str, ...] = ()
    """Arguments that it accepts and does not apply to our questions."""
    sends: tuple[str, ...] = ()
    """The generation settings that it sends, if it calls an API whose client we do not watch."""
    guesses_from_name: bool = False
    """It changes the settings for a model whose name looks like that of one of OpenAI's reasoning models."""
    raises_limit: bool = False
    """It raises any lower token limit to its own `max_new_tokens`."""
    client: Literal["anthropic", "gemini"] | None = None
    """Whose API it calls, if that is not OpenAI's."""
    most_mb: int | None = None
    """The largest request that its API takes."""
    drops_images_with: str | None = None
    """An argument under which it shows only the images that the text has a placeholder for."""
    video: VideoRoute | None = None
    """None if we cannot make it give the model our frames as a video."""

    @property
    def takes_video_alone(self) -> bool:
        """Whether a question with a video can have no other video or image."""
        return self.video in ("llava", "internvl")


_PROMPTS = ("system_prompt", "reasoning_prompt")
_PIXELS = ("min_pixels", "max_pixels")
_MESSAGE, _ATTRIBUTE = Quirks("message"), Quirks("attribute")
_QWEN = Quirks("attribute", drops_images_with="interleave_visuals", video="processor")
_ONE_IMAGE = Quirks(several_images=False, blind=False, batches=False)
_SERVER = Quirks(call_size=256)
_BASIC = ("max_new_tokens", "temperature")
_GEMINI = Quirks(
    thread_safe=True,
    counts_reasoning_apart=True,
    ignores=(*_PROMPTS, "timeout"),
    sends=_BASIC,
    client="gemini",
    most_mb=20,
)
_OPENAI = Quirks("request", streams=True, ignores=_PROMPTS + _PIXELS, guesses_from_name=True)
_INTERNVL = Quirks(batches=False, video="internvl")
_VLLM = Quirks("message", takes_seed=True, ignores=("max_pixels",), raises_limit=True)

# By the module that defines `generate_until`, so that qwen3_5 has those of qwen3_vl.
_KNOWN = {
    "chat.async_hf_model": Quirks("message", call_size=256),
    "chat.async_openai": Quirks("request", streams=True, ignores=_PIXELS, video="endpoint"),
    "chat.bagel_lmms_engine": Quirks(several_images=False),
    "chat.gemini": replace(_GEMINI, system="message"),
    "chat.huggingface": _ATTRIBUTE,
    "chat.internvl_hf": Quirks("message", batches=False, video="processor"),
    "chat.lfm2_5_vl": Quirks(several_images=False, blind=False),
    "chat.litellm": _OPENAI,  # Each of its providers treats a video in its own way.
    "chat.llava_hf": Quirks("message", blind=False, batches=False, video="processor"),
    "chat.llava_onevision1_5": Quirks("message", ignores=_PROMPTS, video="processor"),
    "chat.llava_onevision2": _ATTRIBUTE,
    "chat.nanovlm": _MESSAGE,
    "chat.neo_ov": _MESSAGE,
    "chat.openai": replace(_OPENAI, video="endpoint"),
    "chat.phi4_multimodal": _MESSAGE,
    "chat.qwen2_5_vl": Quirks("message", ignores=_PROMPTS, video="processor"),
    "chat.qwen3_vl": Quirks("attribute", ignores=("reasoning_prompt", *_PIXELS), video="processor"),
    "chat.sglang": _MESSAGE,
    "chat.vllm": _VLLM,
    "chat.vllm_generate": replace(_VLLM, video="vllm"),
    "simple.batch_gpt4": Quirks(call_size=1_000_000),  # Each call is one job of OpenAI's batch service.
    "simple.claude": Quirks("attribute", most_tokens=4096, client="anthropic"),
    "simple.cogvlm2": _ONE_IMAGE,
    "simple.fuyu": _ONE_IMAGE,
    "simple.gemini": _GEMINI,
    "simple.gemma3": _ATTRIBUTE,
    "simple.gemma4": _ATTRIBUTE,
    "simple.glm4v": _ATTRIBUTE,
    "simple.gpt4v": Quirks("request", most_tokens=4096),
    "simple.idefics2": Quirks(blind=False),
    "simple.instructblip": Quirks(blind=False, batches=False),
    "simple.internvl": Quirks(several_images=False, batches=False),
    "simple.internvl2": _INTERNVL,
    "simple.internvl3": _INTERNVL,
    "simple.llama4_scout": _ATTRIBUTE,
    "simple.llava_hf": Quirks(blind=False, batches=False),
    "simple.llava_onevision": Quirks(batches=False, video="llava"),
    "simple.llava_onevision1_5": _QWEN,
    "simple.llava_sglang": _SERVER,
    "simple.minicpm_v": _ONE_IMAGE,
    "simple.minimonkey": _ONE_IMAGE,
    "simple.mmada": Quirks(several_images=False, blind=False),
    "simple.openai": _OPENAI,
    "simple.phi3v": Quirks(batches=False),
    "simple.qwen2_5_vl": _QWEN,
    "simple.qwen2_vl": _QWEN,
    "simple.qwen3_vl": _QWEN,
    "simple.srt_api": _SERVER,
    "simple.vllm": Quirks(raises_limit=True),
}


def quirks_of(wrapper: type) -> Quirks:
    """Look up a wrapper's quirks.

    Someone's own chat wrapper is taken to pass on a system turn, as the host's protocol asks of it. Any wrapper of
    someone's own is given a video, which must then be seen to arrive at its processor.
    """
    for module in (wrapper.__module__, defining_module(wrapper)):
        if known := _KNOWN.get(module.removeprefix(_HOST)):
            return known
    if defining_module(wrapper).startswith(_HOST):
        return Quirks()
    return Quirks(None if getattr(wrapper, "is_simple", True) else "message", video="processor")


def defining_module(wrapper: type) -> str:
    """Name the module that has the wrapper's `generate_until`."""
    return next(one for one in wrapper.__mro__ if "generate_until" in vars(one)).__module__


def backbone_of(wrapper: Any) -> Any:
    """Return the wrapper inside our agent, or any other as it is. Other people's may have a `backbone` of their own."""
    return wrapper.backbone if hasattr(wrapper, "answer_each") else wrapper


def is_the_hosts(wrapper: type) -> bool:
    return wrapper.__module__.startswith(_HOST)
