"""The words of each typed note."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from spatial_tasks.benchmarks.description.host_rows import HOST_SCORE
from spatial_tasks.errors import some, warn
from spatial_tasks.present.tables import counted, listed, percent
from spatial_tasks.run_key import shown_name
from spatial_tasks.study import notes
from spatial_tasks.study.agent_cost import ToolUse
from spatial_tasks.study.notes import Named, Note
from spatial_tasks.tasks import left_out_in_words

_ROOM_TO_THINK = 16_384
_LONGEST_EXAMPLE = 60


def in_words(note: Note | str) -> str:
    """Word a note. One that a benchmark, a condition or a log supplied is in words already."""
    return note if isinstance(note, str) else _WORDS[type(note)](note)


def all_in_words(found: Iterable[Note | str]) -> list[str]:
    return [in_words(note) for note in found]


def warn_of(found: Iterable[Note]) -> None:
    for note in found:
        warn(in_words(note))


def seeds_in_words(seeds: tuple[int, ...]) -> str:
    if not seeds:  # As for a table of replies that does not say which questions it answers.
        return "no known test seed"
    return f"test seed {seeds[0]}" if len(seeds) == 1 else f"test seeds {listed(seeds)}"


def _truncation(note: notes.Truncation) -> str:
    advised = max(_ROOM_TO_THINK, 2 * note.limit) if isinstance(note.limit, int) else _ROOM_TO_THINK
    flags = {
        "lmms-eval": f"--gen_kwargs max_new_tokens={advised}",
        "VLMEvalKit": "--max-tokens and --base-url, or max_tokens in --config",
    }
    limit = "the token limit"
    if note.limit:
        limit += f" of {note.limit}"
        flags["VLMEvalKit"] = f"--max-tokens {advised}"
    said = [
        f"{note.count:,} of {note.replies:,} replies reached {limit}, and {note.unread:,} of those had not answered "
        "yet and get 0 in score."
    ]
    if note.credited:
        said.append(f"The authors' scorer credits {note.credited:,} of them anyway, which inflates official_score.")
    if note.host == "spatial-tasks":
        flags[note.host] = f'gen_kwargs={{"max_new_tokens": {advised}}}'
    said.append(f"Raise the limit, as with {flags.get(note.host or '') or ' or '.join(flags.values())}.")
    return " ".join(said)


def _scorers_disagree(note: notes.ScorersDisagree) -> str:
    side, more, less = ("above", "more", "less") if note.gap > 0 else ("below", "less", "more")
    whose = "host's" if note.metric == HOST_SCORE else "released"
    example = note.example
    if len(example) > _LONGEST_EXAMPLE:
        example = f"...{example[3 - _LONGEST_EXAMPLE :]}"
    why = "It reads them otherwise"
    if note.numbers:
        why += f", or for {note.numbers:,} numbers may grade them otherwise"
    metric = f"With the weights of score, {note.metric}" if note.has_other_weights else note.metric
    return (
        f"{metric} is {percent(abs(note.gap), 1)} points {side} score. The {whose} scorer gives {more} to "
        f"{counted(note.along, 'reply', 'replies')}, such as {example!r} (id {note.example_id}), and {less} to "
        f"{note.against:,}. {why}, so the gap comes from the scorers."
    )


def _added_texts(note: notes.AddedTexts) -> str:
    texts = " and a ".join(name.replace("_", " ") for name in note.settings)
    return f"The authors' prompt was sent with a {texts}, so the protocol is not theirs."


def _with_values(settings: Mapping[str, str]) -> str:
    return listed(f"{shown_name(name, settings)} {value}" for name, value in settings.items())


def _not_at_defaults(note: notes.NotAtDefaults) -> str:
    rows = f"the runs of {some(note.rows, 12)}" if note.rows else "all runs"
    return f"On {some(note.tasks, 12)}, {rows} have {_with_values(note.settings)}, which is not the default."


def _settings_did_not_reach(note: notes.SettingsDidNotReach) -> str:
    settings = listed(shown_name(name, note.settings) for name in note.settings)
    return (
        f"The host's own tasks ({some(note.tasks, 12)}) did not get our settings for {settings}, so they are in no "
        "average."
    )


def _not_judged(note: notes.NotJudged) -> str:
    reason = f" (first: {note.first_error})" if note.first_error else ""
    return (
        f"No {note.metric} is given: {note.judges} has not judged {note.replies:,} replies{reason}. "
        "Run again with --judge, which asks only about those."
    )


def _delivery_unchecked(note: notes.DeliveryUnchecked) -> str:
    unchecked = [
        "which replies reached the token limit",
        "which generation settings reached the model",
        "which weights answered",
    ]
    if note.host == "VLMEvalKit":
        unchecked += ["whether the wrapper wrote a prompt of its own", "whether it opened the images"]
    else:
        unchecked.append("whether the wrapper passed on each image that it opened")
    said = f"Portable run: the host ran an export, so these could not be checked: {'; '.join(unchecked)}."
    return said if note.is_probe else f"{said} An export of spatial_probe shows whether the images arrive."


def _agent_spent(note: notes.AgentSpent) -> str:
    cost = note.cost
    fallback = f"{cost.fallback:.1%}"
    if cost.fallback_reasons:
        fallback += f" ({', '.join(f'{reason}: {count:,}' for reason, count in cost.fallback_reasons.items())})"
    said = (
        f"For each question the agent made {cost.model_calls:.1f} model calls and {cost.tool_calls:.1f} tool "
        f"calls ({cost.tool_errors:.1f} failed), in {cost.seconds:.1f} s ({cost.tool_seconds:.1f} s in "
        f"tools). It answered {cost.measured:.1%} with a tool's result. It fell back to the plain prompt on {fallback}."
    )
    return f"{note.model}: {said}" if note.model else said


def _unrecorded(note: notes.Unrecorded) -> str:
    lacks = {"prompts": note.prompts, "generation settings": note.generation}
    unseen = " or ".join(name for name in lacks if lacks[name])
    return f"The files do not record the {unseen} of both runs, so those may differ too."


def _compares_some(note: notes.ComparesSome) -> str:
    subset = f"a subset ({note.subset_rule}): " if note.subset_rule else ""
    return f"This compares {subset}{note.n:,} of the task's {note.size:,} questions."


def _paired_on_test_seeds(note: notes.PairedOnTestSeeds) -> str:
    said = f"The runs are paired on {seeds_in_words(note.seeds)}"
    if note.left_out:
        return f"{said}, and not on {seeds_in_words(note.left_out)}, which one of them lacks in whole or in part."
    return f"{said}."


def _failures_of_one_side(note: notes.FailuresOfOneSide) -> str:
    said = f"{note.requests:,} requests of {note.model} failed"
    if note.are_left_out:
        return f"{said}, and are left out."
    return f"{said}, and score 0, which counts against it. `compare --intersect` leaves them out."


def _order_reversed(note: notes.OrderReversed) -> str:
    verbs = "reads, grades or weights" if note.has_other_weights else "reads or grades"
    return (
        f"By {note.metric} the order is reversed ({percent(note.gap, 1, '+')} points), since that scorer {verbs} the "
        "same replies otherwise. `spatial-tasks score` shows how."
    )


def _not_our_tasks(note: notes.NotOurTasks) -> str:
    opening = f"For {some(note.tasks, 12)}, the score"
    if note.metric == "official_score":
        return f"{opening} is the official one, made from the marks in the host's log."
    whose = "the host's marks" if note.metric == HOST_SCORE else "our own reading of the replies"
    mean = "a weighted mean" if note.is_weighted else "a mean over questions"
    return f"{opening} is {mean} of {whose}. It is not the official score, whose rules and weights may differ."


def _weighted(note: notes.Weighted) -> str:
    metrics: dict[tuple[str, ...], list[str]] = {}
    for metric, breakdowns in note.by_metric:
        metrics.setdefault(breakdowns, []).append(metric)
    said = []
    for breakdowns, own in metrics.items():
        outer, *inner = [name.replace("_", " ") for name in breakdowns] or ["question"]
        within = "".join(f", and within it each {name}" for name in inner)
        said.append(f"in {listed(own)}, each {outer} counts equally{within}")
    opening = f"Weights on {some(note.tasks, 12)}" if note.tasks else "Weights"
    return f"{opening}: {'; '.join(said)}."


def _unlike_test_seeds(note: notes.UnlikeTestSeeds) -> str:
    seeds = "; ".join(f"{model} has {seeds_in_words(own)}" for model, own in note.by_model.items())
    if not note.ranked_on:
        return f"On {note.task}, {seeds}. No two share one in full, so none is ranked."
    ranked_on = seeds_in_words(note.ranked_on)
    return f"On {note.task}, {seeds}. Runs are ranked only on the same questions, which are those of {ranked_on}."


def _shared_questions(note: notes.SharedQuestions) -> str:
    questions = counted(note.count, "question")
    if note.is_left_out:
        return f"{note.task} is in no average, since it shares {questions} with {note.counted_in}."
    return f"{note.task} shares {questions} with {note.counted_in}, which the average counts only there."


def _no_shared_test_seed(note: notes.NoSharedTestSeed) -> str:
    pairs = some(f"{other} against {baseline}" for baseline, other in note.pairs)
    return f"these share no test seed of {note.task}, and are not compared: {pairs}."


def _lack_the_breakdown(note: notes.LackTheBreakdown) -> str:
    lack = f"the breakdown {note.breakdown}" if note.breakdown else "categories"
    return f"left out {some(note.tasks)}, for lack of {lack}."


def _largely_unread(note: notes.LargelyUnread) -> str:
    shares = (f"{percent(share, 1)}% for {run.name} on {run.task}" for run, share in note.shares.items())
    return f"Many replies are unread: {some(shares, 12)}. Look at them before you trust these scores."


def tool_use_in_words(use: ToolUse) -> str:
    return f"fell back on {use.fell_back:.0%}, used a tool's result on {use.measured:.0%}"


def _unaided(note: notes.Unaided) -> str:
    runs = (f"{run.name} on {run.task} ({tool_use_in_words(use)})" for run, use in note.uses.items())
    return f"These scores may say little of the agent's tools: {some(runs, 12)}."


def _runs(runs: Iterable[Named]) -> str:
    return some(f"{run.name} on {run.task}" for run in runs)


_WORDS: dict[type[Note], Callable[[Any], str]] = {
    notes.OfASubset: lambda note: (
        f"Subset ({note.rule}): these scores are of {note.size:,} of the task's {note.task_size:,} questions, so they "
        "are not comparable with published ones."
    ),
    notes.Unanswered: lambda note: (
        f"Partial run: {note.count:,} of {note.size:,} questions have no reply and are left out."
    ),
    notes.ShortCopyOfTheData: lambda note: (
        f"Partial run: its copy of the data has only {note.size:,} of the benchmark's {note.expected:,} questions, so "
        "it is not ranked among published scores."
    ),
    notes.CutByLimit: lambda note: f"Partial run: --limit cut it to {note.size:,} questions.",
    notes.LackARotation: lambda note: (
        f"Incomplete run: {note.count:,} of {note.size:,} questions lack a rotation and score 0."
    ),
    notes.FailedRequests: lambda note: (
        f"Incomplete run: {note.count:,} of {note.requests:,} requests failed and score 0."
    ),
    notes.Truncation: _truncation,
    notes.Repeated: lambda note: f"Each question was asked {note.times} times, and scores the mean of its replies.",
    notes.AddedTexts: _added_texts,
    notes.UnlikePublished: lambda note: (
        f"The run has {_with_values(note.settings)}, which is not the default. Check how a published score was made "
        "before you compare with it."
    ),
    notes.NotAsked: lambda note: left_out_in_words(note.reasons, note.asked),
    notes.Weighted: _weighted,
    notes.ScorersDisagree: _scorers_disagree,
    notes.CreditForNoAnswer: lambda note: (
        f"The released scorer gives credit to {note.replies:,} of the replies that commit to no answer."
    ),
    notes.UnverifiedData: lambda _: "The questions come from a file that differs from the pinned one.",
    notes.NotAboveBaseline: lambda note: f"The score is not clearly above that of {note.baseline}.",
    notes.AboutBreakdowns: lambda note: note.text,
    notes.Judged: lambda note: f"{note.metric} is model-labelled: {note.judges} judged {note.replies:,} replies.",
    notes.NotJudged: _not_judged,
    notes.WrapperVerdict: lambda note: f"Verdict: {note.verdict.status}. {note.verdict.reason}",
    notes.DeliveryUnchecked: _delivery_unchecked,
    notes.EmptyReplies: lambda note: (
        f"{note.replies:,} replies are empty and score 0. They may be failed requests, and --retry lists them."
    ),
    notes.AgentSpent: _agent_spent,
    notes.Unrecorded: _unrecorded,
    notes.ComparesSome: _compares_some,
    notes.PairedOnTestSeeds: _paired_on_test_seeds,
    notes.MeanOfSeeds: lambda note: f"{note.model} is the mean of {' or '.join(map(str, note.counts))} seeds.",
    notes.FailuresOfOneSide: _failures_of_one_side,
    notes.OnOtherScales: lambda _: (
        "Only one of the two must be right in every form of a question, so their scores are on different scales."
    ),
    notes.NeitherBeatsConstant: lambda note: (
        f"Neither run beats the best constant answer, which scores {percent(note.constant, 1)}. "
        "A difference between them may be only a liking for the commonest answer."
    ),
    notes.GivenOtherWeights: lambda note: (
        f"{note.model} was weighted otherwise, and has the weights of {note.other} here."
    ),
    notes.OrderReversed: _order_reversed,
    notes.NotOurTasks: _not_our_tasks,
    notes.ScenesUnknown: lambda note: (
        f"For {some(note.tasks, 12)}, it is unknown which questions share a scene, so intervals may be too narrow."
    ),
    notes.SettingsDiffer: lambda note: f"On {some(note.tasks, 12)}, the runs differ in {some(note.settings)}.",
    notes.NotAtDefaults: _not_at_defaults,
    notes.SettingsDidNotReach: _settings_did_not_reach,
    notes.InSeveralRows: lambda note: (
        f"No video file is in {some(note.tasks, 12)}, so rows that differ only in how they got video share one result."
    ),
    notes.PooledTestSeeds: lambda note: f"The scores on {note.task} pool {seeds_in_words(note.seeds)}.",
    notes.UnlikeTestSeeds: _unlike_test_seeds,
    notes.SharedQuestions: _shared_questions,
    notes.Superseded: lambda note: (
        f"left out {_runs(note.runs)}: another run of the model answers more questions, or other ones."
    ),
    notes.TrialsLeftOut: lambda note: f"left out {_runs(note.runs)}, as a trial.",
    notes.NothingToCompare: lambda note: f"there is nothing to compare with {_runs(note.runs)}.",
    notes.NoSharedTestSeed: _no_shared_test_seed,
    notes.LackTheMetric: lambda note: f"some runs of {some(note.tasks)} have no {note.metric}, and are not compared.",
    notes.LackTheBreakdown: _lack_the_breakdown,
    notes.HaveFailures: lambda note: f"some requests of {_runs(note.runs)} failed, and score 0.",
    notes.Unaided: _unaided,
    notes.LargelyUnread: _largely_unread,
    notes.ArePartial: lambda note: f"these are partial runs: {_runs(note.runs)}.",
}
