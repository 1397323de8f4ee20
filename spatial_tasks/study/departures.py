"""Where a run was not made as its task's standard protocol, which follows the benchmark's authors, has it."""

import re

from spatial_tasks.catalog.specs import default_frames
from spatial_tasks.logs.provenance import WRAPPERS_TEXTS
from spatial_tasks.logs.runs import has_default, media_departures
from spatial_tasks.options import ADDED_TEXTS, TaskOptions
from spatial_tasks.record import RunInfo
from spatial_tasks.run_key import FULL_SIZE, OUR_MAX_PIXELS, rule_of, shown_name
from spatial_tasks.scoring.judged import USES, is_graded_by_a_judge
from spatial_tasks.study.protocol import ProtocolDifference
from spatial_tasks.study.scored_run import ScoredRun

_OF_THINKING = re.compile(r"reasoning_effort|enable_thinking\w*|thinking_\w+")
_NONE = "none"
_SAY_NOTHING_MORE = ("seed", "n", "do_sample", "max_completion_tokens")


def departures_of(run: ScoredRun) -> list[ProtocolDifference]:
    """Each has the standard value as its `baseline`. A host's own task has a protocol that we do not know."""
    if not run.is_ours:
        return []
    first, summary = run.source.first, run.summary
    found = {}
    if first.condition:
        found["condition"] = (_NONE, first.condition)
    if summary.n < summary.expected or summary.subset:
        found["questions"] = (f"{max(summary.expected, first.task_size):,}", f"{summary.n:,}")
    if first.data_revision.startswith("unverified"):
        found["data"] = ("the authors' file", "a file that differs from it")
    found |= _of_the_prompt(run) | _of_the_decoding(run)
    if first.repeats > 1:
        found["replies to each question"] = ("1", str(first.repeats))
    if run.tool_use:
        found["tools"] = (_NONE, "SpatialAgent's")
    if is_graded_by_a_judge(first) and USES["grade"].metric not in summary.scores:
        found["grading of open questions"] = ("by rule and a judge model", "by rule alone")
    return [ProtocolDifference(name, *values) for name, values in found.items()]


def _of_the_prompt(run: ScoredRun) -> dict[str, tuple[str, str]]:
    first = run.source.first
    generation = (first.run or RunInfo()).generation
    texts = {name: generation[name] for name in WRAPPERS_TEXTS if name in generation}
    texts |= {name: first.settings[name] for name in ADDED_TEXTS if name in first.settings}
    found = {name.replace("_", " "): (_NONE, f'"{text}"') for name, text in texts.items()}
    usual = {"frames": default_frames(first.task), "timestamps": False, "video": TaskOptions.video}
    ours = media_departures(first)
    for name, value in ours.items():
        found[shown_name(name, ours)] = (FULL_SIZE if name == OUR_MAX_PIXELS else str(usual[name]), value)
    for name, setting in generation.items():
        if rule_of(name).is_of_images and run.source.condition.shows_images:
            found[shown_name(name, ours)] = ("the wrapper's default", str(setting))
    return found


def _of_the_decoding(run: ScoredRun) -> dict[str, tuple[str, str]]:
    source, info = run.source, run.source.first.run or RunInfo()
    defaults, found = source.default_generation, {}
    for name, value in info.generation.items():
        is_of_decoding = rule_of(name).part == "sampling" and name not in _SAY_NOTHING_MORE
        if _OF_THINKING.fullmatch(name) or (defaults and is_of_decoding and not has_default(source, name)):
            found[name] = (str(defaults.get(name, "not set")), str(value))
    for name in ("temperature", "max_new_tokens"):
        if info.host and name in defaults and name not in info.generation:
            found[name] = (str(defaults[name]), "the model's own")
    return found
