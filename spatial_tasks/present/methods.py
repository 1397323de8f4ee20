"""A paragraph for a paper's methods section. What the logs do not say stays a blank in brackets."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.benchmarks.marked import MarkedBenchmark
from spatial_tasks.catalog.specs import proper_name
from spatial_tasks.conditions.time.one_frame import OneFrame
from spatial_tasks.present.table_files import latex_text
from spatial_tasks.present.tables import counted, interval, listed, percent
from spatial_tasks.present.wording import seeds_in_words
from spatial_tasks.record import RunInfo
from spatial_tasks.running.in_memory import HOST
from spatial_tasks.study.departures import departures_of
from spatial_tasks.study.entries import Entry, grouped
from spatial_tasks.study.protocol import ProtocolDifference
from spatial_tasks.study.published import published, published_metric

_MOST_SCORES = 8
_OF_THE_DRAWS = ("top_p", "top_k", "min_p")


def methods(entries: Sequence[Entry], *, latex: bool = False) -> str:
    """Describe some models on some tasks. With `latex`, it can be pasted into a document and cites by key."""
    sentences = [
        *_what_was_evaluated(entries),
        *_per_group(entries, _decoding),
        *_per_group(entries, _departures),
        *dict.fromkeys(get_benchmark(entry.source.first.benchmark).departure for entry in entries),
        *_scoring(entries),
        *(map(_score, entries) if len(entries) <= _MOST_SCORES else ()),
    ]
    text = " ".join(filter(None, sentences))
    if not latex:
        return text
    text = latex_text(re.sub(r'"([^"]*)"', r"“\1”", text))
    for key in citation_keys(entries):
        text = text.replace(" " + latex_text(f"[{key}]"), f"~\\cite{{{key}}}")
    return text


def citation_keys(entries: Iterable[Entry]) -> list[str]:
    return list(filter(None, dict.fromkeys(get_benchmark(entry.source.first.benchmark).citation for entry in entries)))


def _what_was_evaluated(entries: Sequence[Entry]) -> Iterator[str]:
    runs = [run.source.first.run or RunInfo() for entry in entries for run in entry.runs]
    models = _each(map(_model, entries))
    versions = _each(run.version or "[VERSION]" for run in runs)
    software = _each([f"spatial-tasks {versions}", *map(_host, runs)])
    yield f"We evaluated {models} on {_each(map(_cited, entries))} with {software}."
    tasks = grouped(entries, lambda entry: entry.source.task)
    yield f"We used the task{'s' if len(tasks) > 1 else ''} {listed(map(_task, tasks.values()))}."


def _host(run: RunInfo) -> str:
    if run.host == HOST:
        return run.host_version or ""
    return f"{run.host or '[HOST]'} {run.host_version or '[VERSION]'}"


def _cited(entry: Entry) -> str:
    first = entry.source.first
    if key := get_benchmark(first.benchmark).citation:
        return f"{proper_name(first.plain_task)} [{key}]"
    return proper_name(first.plain_task) + ("" if _is_made_here(entry) else " [CITATION]")


def _is_made_here(entry: Entry) -> bool:
    return entry.source.first.data_revision.startswith(("seed-", "generated"))


def _model(entry: Entry) -> str:
    """A run whose wrapper chose the model is named after the wrapper, which says too little."""
    source = entry.source
    is_named = source.model not in (None, source.facets.get("wrapper"))
    return source.label if is_named or source.given else "[MODEL]"


def _task(entries: Sequence[Entry]) -> str:
    sources = [run.source for entry in entries for run in entry.runs]
    facts = []
    if sources[0].is_ours:
        facts.append(f"task version {_each(str(source.first.task_version) for source in sources)}")
        if seeds := sorted({seed for entry in entries for seed in entry.test_seeds}):
            facts.append(f"generated from {seeds_in_words(tuple(seeds))}")
        else:
            facts.append(f"data revision {_each(source.first.data_revision for source in sources)}")
    sizes = sorted({len(entry.questions) for entry in entries})
    facts.append(counted(sizes[0], "question") if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,} questions")
    seeing = [source for source in sources if source.has_video and source.condition.shows_images]
    seeing = [source for source in seeing if source.condition is not OneFrame]
    if frames := _each(str(source.first.settings["frames"]) for source in seeing):
        facts.append(f"{frames} frames of each video")
    return f"{sources[0].task} ({', '.join(facts)})"


def _per_group(entries: Sequence[Entry], words_for: Callable[[Entry], str]) -> Iterator[str]:
    """Say each thing once, and of which models or tasks if it is not true of all."""
    for words, own in grouped(entries, words_for).items():
        if not words:
            continue
        tasks, models = ({getattr(entry.source, name): None for entry in own} for name in ("task", "label"))
        if len(own) == len(entries):
            yield f"{words[0].upper()}{words[1:]}."
        elif own == [entry for entry in entries if entry.source.task in tasks]:
            yield f"On {listed(tasks)}, {words}."
        elif own == [entry for entry in entries if entry.source.label in models]:
            yield f"For {listed(models)}, {words}."
        else:
            yield f"For {listed(f'{entry.source.label} on {entry.source.task}' for entry in own)}, {words}."


def _decoding(entry: Entry) -> str:
    settings = (entry.source.first.run or RunInfo()).generation
    temperature, beams = settings.get("temperature"), settings.get("num_beams", 1)
    if temperature is None:
        way = "[DECODING]"
    elif temperature:
        draws = "".join(f", {name} {settings[name]}" for name in _OF_THE_DRAWS if name in settings)
        seeds = sorted({run.source.seed for run in entry.runs if run.source.seed is not None})
        named = f", seed{'s' if len(seeds) > 1 else ''} {listed(seeds)}" if seeds else ""
        way = f"sampling (temperature {temperature}{draws}{named})"
    else:
        way = "greedy decoding" if beams == 1 else f"a search with {beams} beams"
    limit = settings.get("max_new_tokens")
    return f"we used {way} and a limit of {f'{limit:,}' if isinstance(limit, int) else '[TOKENS]'} new tokens"


def _departures(entry: Entry) -> str:
    first = entry.source.first
    if not entry.source.is_ours:
        return "the host asked the questions by its own protocol"
    changes = _each(_change(entry, departure) for departure in departures_of(entry.first_run))
    if not (first.run and first.run.host):
        return "we used [PROMPT]" + (changes and f", and kept to the standard protocol except for {changes}")
    whose = "the task's standard" if _is_made_here(entry) or first.benchmark == "items" else "the authors'"
    if get_benchmark(first.benchmark).is_marked_by_a_host:
        whose = "lmms-eval's"
    return f"we followed {whose} prompts and protocol" + (changes and f", except for {changes}")


def _change(entry: Entry, departure: ProtocolDifference) -> str:
    if departure.what == "condition" and entry.source.condition.change:
        return entry.source.condition.change
    return f"{departure.what} ({departure.run} instead of {departure.baseline})"


def _scoring(entries: Sequence[Entry]) -> Iterator[str]:
    yield from _per_group(entries, _reading)
    yield (
        f"Replies that gave no answer ({_share(entries, 'unread')}) and failed requests ({_share(entries, 'failed')}) "
        f"were counted as wrong, and {_share(entries, 'truncated')} of replies reached the token limit."
    )
    yield from _per_group(entries, _weights)
    yield from _per_group(entries, _intervals)
    judges = (judge for entry in entries if (judge := entry.first_run.protocol.get("judge")))
    if named := _each(judges):
        yield f"Judged scores are model-labelled, by {named}."


def _reading(entry: Entry) -> str:
    first = entry.source.first
    benchmark, version = get_benchmark(first.benchmark), entry.first_run.summary.reader_version or "[VERSION]"
    marked = sum(benchmark.given_score(question) is not None for question in entry.questions.values())
    if marked == len(entry.questions):
        return "replies were scored by the host"
    has_own_rules = entry.source.is_ours or (isinstance(benchmark, MarkedBenchmark) and benchmark.is_described(first))
    rules = "the benchmark's rule" if has_own_rules else "the package's general rules"
    said = f"answers were extracted by the package's rule-based reader (version {version}) and graded by {rules}"
    return f"{said}, but for {counted(marked, 'question')} that the host scored" if marked else said


def _share(entries: Sequence[Entry], name: str) -> str:
    shares = [entry.share(name) for entry in entries]
    known = [share for share in shares if share is not None]
    if len(known) < len(shares):
        return f"[{name.upper()}]%"
    return f"{'at most ' if min(known) < max(known) else ''}{percent(max(known), 1)}%"


def _weights(entry: Entry) -> str:
    outer, *inner = [name.replace("_", " ") for name in entry.source.first.weighting] or [""]
    within = "".join(f", and within it each {name}" for name in inner)
    return outer and f"each {outer} counts equally in the score{within}"


def _intervals(entry: Entry) -> str:
    clusters = len({question.cluster for question in entry.questions.values()})
    if clusters == 1:
        return "confidence intervals allow for any questions that are known to share an image or scene"
    if clusters == len(entry.questions):
        return "confidence intervals treat the questions as independent"
    return "confidence intervals use cluster-robust standard errors, with questions grouped by their image or scene"


def _score(entry: Entry) -> str:
    estimate, task = entry.estimate("score", entry.questions), proper_name(entry.source.task)
    said = f"{_model(entry)} scored {percent(estimate.mean, 1)}% on {task}"
    if limits := estimate.ci95 or (entry.source.published_ci95 if len(entry.runs) == 1 else None):
        said += f" (95% confidence interval {interval(limits)})"
    if (seeds := max(map(len, entry.runs_by_test.values()))) > 1:
        said += f", as the mean of {seeds} runs"
    metric = published_metric(entry.metrics)
    if metric and (published(entry.source.task) or get_benchmark(entry.source.first.benchmark).is_marked_by_a_host):
        theirs = entry.mean(metric, entry.questions)
        said += f", and {percent(theirs, 1)}% by the released scoring rules ({metric})"
    return f"{said}."


def _each(texts: Iterable[str]) -> str:
    """List each text once. The result is empty if all are."""
    distinct = list(filter(None, dict.fromkeys(texts)))
    return listed(distinct) if distinct else ""
