"""All that `describe` says of some runs."""

from collections.abc import Iterator

from pydantic import BaseModel

from spatial_tasks.present.commands import command_for
from spatial_tasks.present.methods import citation_keys, methods
from spatial_tasks.publish.citations import bibtex
from spatial_tasks.record import RunInfo
from spatial_tasks.running.generation import is_sampled
from spatial_tasks.running.in_memory import HOST
from spatial_tasks.study.departures import departures_of
from spatial_tasks.study.protocol import ProtocolDifference
from spatial_tasks.study.repetition import Repetition, repetition_of
from spatial_tasks.study.results import Results
from spatial_tasks.study.scored_run import ScoredRun


class RunAccount(BaseModel, frozen=True):
    name: str
    task: str
    command: str | None
    """None if the files do not say how the model was asked."""
    placeholders: list[str]
    departures: list[ProtocolDifference]
    notes: list[str]


class Account(BaseModel, frozen=True):
    commands: list[str]
    methods: str
    bibtex: str
    runs: list[RunAccount]


def account_of(results: Results, *, latex: bool) -> Account:
    runs = list(map(_of_run, results.runs))
    entries = [entry for entry in results.entries if not entry.first_run.is_probe] or results.entries
    return Account(
        commands=[run.command for run in runs if run.command],
        methods=methods(entries, latex=latex),
        bibtex="\n\n".join(bibtex(citation_keys(entries))),
        runs=runs,
    )


def _of_run(run: ScoredRun) -> RunAccount:
    repetition = repetition_of(run.source, run.records())
    text, placeholders = command_for(repetition) if repetition else (None, [])
    notes = list(_notes(run, repetition)) if repetition else ["Its files do not say how the model was asked."]
    return RunAccount(
        name=run.name,
        task=run.source.task,
        command=text,
        placeholders=placeholders,
        departures=departures_of(run),
        notes=notes,
    )


def _notes(run: ScoredRun, repetition: Repetition) -> Iterator[str]:
    info = run.source.first.run or RunInfo()
    versions = {"spatial-tasks": info.version, "" if info.host == HOST else info.host: info.host_version}
    if known := [f"{name} {version}".strip() for name, version in versions.items() if version]:
        yield f"It was made with {' and '.join(known)}."
    if repetition.is_inferred:
        yield "Its files lack the model's arguments, so those follow from its settings. Check them."
    if info.portable:
        yield "The host ran an export of the task. This command asks the same where spatial-tasks is installed."
    if "task_path" in repetition.options:
        yield "It needs the task's own file, which is not among ours."
    if "data_root" in repetition.options:
        yield "It needs the run's own copy of the data, which differs from the authors'."
    if is_sampled(info.generation):
        yield "Its replies were sampled. They repeat only where a seed is respected, in batches of the same questions."
