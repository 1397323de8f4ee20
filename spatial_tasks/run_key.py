"""The identity of a run, in four parts, and the one table that sorts a setting into its part.

Resuming, caching, naming, pairing and publishing each compare the parts that they care about.
"""

import re
from collections.abc import Container, Iterable, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from spatial_tasks.record import Details, Origin, RunInfo
from spatial_tasks.secrets import is_secret_name

KeyPart = Literal["weights", "protocol", "sampling", "operational"]
BEARING: tuple[KeyPart, ...] = ("weights", "protocol", "sampling")
"""The parts that can change a reply."""


class RunKey(NamedTuple):
    """A run's settings by their names."""

    weights: Mapping[str, Any]
    """Which model it is: its name, its files, its adapters and its quantisation."""
    protocol: Mapping[str, Any]
    """What is asked and how: the data, the host and its wrapper, added prompts, frames and pixels."""
    sampling: Mapping[str, Any]
    """What is drawn: the generation settings, their seed, and the seed of a generated test."""
    operational: Mapping[str, Any] = {}
    """Where, how fast and by which command it ran. It never tells two models apart."""

    def settings(self, *parts: KeyPart) -> dict[str, Any]:
        """Return the settings of some parts, or else of all that can change a reply."""
        return {name: value for part in parts or BEARING for name, value in getattr(self, part).items()}


class Rule(NamedTuple):
    """A row of the table."""

    part: KeyPart
    names: str
    """A regular expression for the names of a model's arguments and of generation settings."""
    is_plain: bool = False
    """Whether its value is known to hold no address, path or key, so that Records show it. Others are hashed."""
    is_address: bool = False
    """Shards of one run may have different addresses, but a saved reply is reused only at its own."""
    is_of_images: bool = False
    """Whether it only shapes the images, and so means nothing to a blind run."""


MODEL_ARGUMENTS = ("peft", "delta", "pretrained", "model", "model_version", "model_name", "model_id", "path", "engine")
"""The arguments that name weights. A run is called after the first that it has."""

_TABLE = (
    Rule("weights", "|".join(MODEL_ARGUMENTS)),
    Rule("weights", r"revision|quantization|load_in_[48]bit", is_plain=True),
    Rule(
        "protocol",
        r"wrapper|(?:torch_|kv_cache_)?dtype|attn_implementation|use_flash_att(?:n|ention_2)|conv_template"
        r"|custom_prompt|thinker|modality|image_first|interleave_visuals|is_qwen3_vl|force_simple"
        r"|(?:system|reasoning)_prompt|system_instruction|enable_thinking(?:_kwarg)?|reasoning_effort"
        r"|thinking_(?:budget|level)|max_(?:length|model_len)"
        r"|backbone|paradigm|max_(?:steps|seconds)|step_tokens|tools|extra_tools|detector|segmenter|depth"
        r"|matcher|tool_(?:calls|dtype)",
        is_plain=True,
    ),
    Rule(
        "protocol",
        r"max_size_in_mb|(?:total_|min_|max_|min_image_)(?:pixels|patches|num|max_num)"
        r"|do_(?:image_splitting|resize|pan_and_scan)|image_(?:size|aspect_ratio)|detail|(?:video_)?fps"
        r"|(?:max_)?(?:nframes|frames?(?:_num)?|num_frames?)|timestamps",
        is_plain=True,
        is_of_images=True,
    ),
    Rule(
        "sampling",
        r"temperature|top_[kp]|(?:min|typical)_p|do_sample|num_beams|n|seed|until|stop|no_repeat_ngram_size"
        r"|(?:repetition|presence|frequency|length)_penalty|(?:min|max)_(?:new_|completion_)?tokens",
        is_plain=True,
    ),
    Rule(
        "operational",
        r"(?:\w+_)?(?:url|endpoint|host|port|headers)|api_(?:base|type|version)|azure_openai",
        is_address=True,
    ),
    Rule(
        "operational",
        r"(?:\w+_)?(?:timeout|retries|workers|threads|concurrency|proxy)|retry|wait"
        r"|num_(?:concurrent|cpus|processes|gpus)|nproc|adaptive_\w+|retry_\w+|prefix_\w+|httpx_\w+|batch_size"
        r"|device(?:_map)?|gpu\w*|\w+_parallel(?:_size)?|tp|max_num_(?:seqs|batched_tokens)|swap_space|enforce_eager"
        r"|\w*(?:cache|tmp|temp|work|log|output|download|offload|persistent)_(?:dir|folder|path)|use_cache"
        r"|continual_mode|trust_remote_code|local_files_only|low_cpu_mem_usage|disable_log_\w+|verbose",
    ),
)
_A_CREDENTIAL = Rule("operational", "")
_UNKNOWN = Rule("weights", "")  # It may load an adapter, for all that we know.

SAMPLING_SEEDS = ("seed", "--seed")
SEEDS = (*SAMPLING_SEEDS, "test seed")
OF_THE_QUESTIONS = ("data", "questions", "images")
"""What tells one copy of a task from another, and says nothing of any other task."""
RECORDED_LATER = ("weights", "served", "images")
"""A run that an earlier release began lacks these in its first files."""
NOT_ALWAYS_RECORDED = (*RECORDED_LATER, "path", "version", "host version", "command")
"""Only some hosts and releases record these, so the lack of one means nothing."""
OUR_MAX_PIXELS = "SPATIAL_TASKS_MAX_PIXELS"
"""What a key calls our `max_pixels`. That name itself is taken, by an argument of many wrappers."""
FULL_SIZE = "full size"
"""Its value in a run whose images we did not shrink."""

_GENERATED = re.compile(r"seed-(?P<seed>\d+):(?P<generator>[^:]+):(?P<questions>\w+)")


@cache
def rule_of(name: str) -> Rule:
    for rule in _TABLE:
        if re.fullmatch(rule.names, name):
            return rule
    return _A_CREDENTIAL if is_secret_name(name) else _UNKNOWN


def sorted_into_parts(settings: Mapping[str, Any]) -> RunKey:
    """Sort a model's arguments, or generation settings, by the table."""
    parts: dict[str, dict[str, Any]] = {part: {} for part in RunKey._fields}
    for name, value in settings.items():
        parts[rule_of(name).part][name] = value
    return RunKey(**parts)


def our_settings(origin: Origin) -> dict[str, int | bool | str]:
    """Return a task's settings under the names that they have in a key."""
    return {OUR_MAX_PIXELS if name == "max_pixels" else name: value for name, value in origin.settings.items()}


def shown_name(setting: str, among: Container[str]) -> str:
    """Return what users call a setting. Where ours is among the settings, a wrapper's `max_pixels` says what it is."""
    if setting == "max_pixels" and OUR_MAX_PIXELS in among:
        return "max_pixels argument"
    return "max_pixels" if setting == OUR_MAX_PIXELS else setting


def key_of(origin: Origin, details: Details) -> RunKey:
    """Return what a Record says of its run, with every value as text. Pass the Record twice."""
    run = details.run or RunInfo()
    generation = sorted_into_parts(run.generation)
    weights = {"model": run.model, "path": run.checkpoint, "weights": run.weights, "served": run.served}
    protocol = {"host": run.host, "images": run.media, **generation.protocol, **our_settings(origin)}
    protocol["data"] = origin.data_revision
    sampling = {"seed": run.seed, **generation.sampling}  # Some wrappers take a seed of their own.
    operational = {"command": run.id, "version": run.version, "host version": run.host_version}

    # A hash does not show what its argument does, so it counts as weights, unless the table has since learnt better.
    hashed = {
        f"{name} argument" if name in weights else name: value
        for name, value in run.arguments.items()
        if rule_of(name).part != "operational"
    }
    if sampling["seed"] != run.seed:
        sampling["--seed"] = run.seed
    if details.repeats > 1:
        sampling["repeats"] = details.repeats
    if generated := _GENERATED.fullmatch(origin.data_revision):
        protocol |= {"data": generated["generator"], "questions": generated["questions"]}
        sampling["test seed"] = generated["seed"]
    return RunKey(
        weights=_as_texts({**weights, **hashed, **generation.weights}),
        protocol=_as_texts(protocol),
        sampling=_as_texts(sampling),
        operational=_as_texts(operational),
    )


def differing(keys: Iterable[RunKey], *parts: KeyPart) -> list[str]:
    """Return the settings in which some of the keys differ, in some parts or else in all that can change a reply."""
    runs = [key.settings(*parts) for key in keys]
    names = []
    for name in dict.fromkeys(name for run in runs for name in run):
        values = {run.get(name) for run in runs}
        if name in NOT_ALWAYS_RECORDED:
            values.discard(None)
        if len(values) > 1:
            names.append(name)
    if "test seed" in names and "questions" in names:  # The one follows from the other.
        names.remove("questions")
    return names


def _as_texts(settings: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in settings.items() if value is not None}
