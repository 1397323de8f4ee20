"""A run as files of a results data set: no questions, media, local paths or keys."""

import hashlib
import io
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.specs import default_frames
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.logs.flags import with_only_these_models
from spatial_tasks.logs.folders import PUBLISHED_REPLIES, PUBLISHED_SUMMARY
from spatial_tasks.logs.provenance import model_name
from spatial_tasks.logs.runs import Run
from spatial_tasks.options import ADDED_TEXTS, TaskOptions
from spatial_tasks.present.shortfalls import why_void
from spatial_tasks.record import TOKEN_COUNTS, Origin, Record, RunInfo
from spatial_tasks.secrets import known_secrets, looks_like_key, redact, redacted
from spatial_tasks.study.protocol import protocol
from spatial_tasks.study.summary import Summary, summarise

_TEXT, _NUMBER, _COUNT = pa.string(), pa.float64(), pa.int64()
# Every run's files have these columns and types, so that they load as one table. What varies by task is JSON text.
_RUN = {"run": _TEXT, "model": _TEXT, "task": _TEXT}
_SUMMARY = pa.schema(
    _RUN
    | {"task_version": _COUNT, "data_revision": _TEXT, "n": _COUNT, "missing": _COUNT, "complete": pa.bool_()}
    | dict.fromkeys(
        ("score", "ci95_low", "ci95_high", "official_score", "unread", "failed", "chance", "best_constant"), _NUMBER
    )
    | dict.fromkeys(("other_scores", "breakdowns", "protocol"), _TEXT)
)
_REPLIES = pa.schema(
    _RUN
    | {"id": _TEXT, "rotation": _COUNT}
    | dict.fromkeys(("categories", "gold", "response", "reading", "rule"), _TEXT)
    | {"failed": pa.bool_(), "score": _NUMBER, "official_score": _NUMBER, "other_scores": _TEXT, "judgements": _TEXT}
    # With these, the rows say what they answer and can be scored again.
    | {"origin": _TEXT, "run_info": _TEXT}
)
_FAILED = "[LMMS_EVAL_REQUEST_FAILED]"  # In place of the error's text, which may name hosts and files.
_AGENT = "spatial_agent"
# Wrappers' own arguments, and the host's flag as earlier releases let it act.
_ADDS_TEXT = {"system_prompt": "system_prompt", "reasoning_prompt": "post_prompt", "system_instruction": "pre_prompt"}


@dataclass(frozen=True)
class Publication:
    run: Run
    summary: Summary
    model: str
    task: str
    """The name that it is published under."""
    folder: str

    def files(self) -> dict[str, bytes]:
        common = {"run": self.folder.removeprefix("runs/"), "model": self.model, "task": self.task}
        secrets = list(filter(looks_like_key, known_secrets()))  # A placeholder may be a word that replies use.
        records = sorted(self.run.records, key=lambda r: (len(r.id), r.id, r.rotation, r.repeat))
        replies = [common | _reply_row(r, secrets) | {"run_info": self._run_info(r, secrets)} for r in records]
        summary = common | _summary_row(self.run, self.summary.model_dump())
        return {
            f"{self.folder}/{PUBLISHED_SUMMARY}": _parquet([summary], _SUMMARY),
            f"{self.folder}/{PUBLISHED_REPLIES}": _parquet(replies, _REPLIES),
        }

    def _run_info(self, record: Record, secrets: list[str]) -> str:
        """Describe the run and the reply as JSON.

        Traces are not sent, so the wrapper's name marks an agent's replies.
        """
        known = record.run or RunInfo()
        generation = {name: redact(v, secrets) if isinstance(v, str) else v for name, v in known.generation.items()}
        generation |= {"wrapper": _AGENT} if record.trace else {}
        # The same replies give the same files, whichever command got them. An endpoint's own name may be private.
        flags = redacted(with_only_these_models(known.flags, (self.model, known.backbone)), secrets)
        run = known.model_copy(
            update={"model": self.model, "generation": generation, "flags": flags, "id": None, "served": None}
        )
        # A column of their own would keep the files of earlier releases from loading as one table with these.
        details = record.model_dump(include={"truncated", "repeat", "repeats", *TOKEN_COUNTS}, exclude_defaults=True)
        details |= {"published_aid": record.aid} if record.aid else {}
        return json.dumps(run.model_dump() | details | {"published_with": _version()})


def publications(runs: Sequence[Run], model: str | None, model_repo: str | None) -> list[Publication]:
    """Prepare every run, so that nothing is sent unless all can be. `model_repo` is that of a pull request."""
    if not get_benchmark(runs[0].first.benchmark).is_defined_here:
        raise SpatialTasksError(f"{runs[0].first.task} is not one of our tasks, so we have no score of it to publish.")
    labels = dict.fromkeys(run.source.label for run in runs)
    if (model or model_repo) and len(labels) > 1:
        raise SpatialTasksError(
            f"{'--model' if model else '--pull-request'} is for one model, and there are {len(labels)}: "
            f"{some(labels)}. Give one model's folder."
        )
    repeated = [task for task, count in Counter(run.first.task for run in runs).items() if count > 1]
    if model_repo and repeated:
        raise SpatialTasksError(
            f"A model's card holds one score for each task, and there are several runs of {some(repeated)}. Publish "
            "them without --pull-request, and then give it with one run's folder."
        )
    return [_publication(run, model or run.source.given or run.source.model or model_repo) for run in runs]


def _publication(run: Run, model: str | None) -> Publication:
    model = model_name(model or "")
    if not model:
        raise SpatialTasksError(
            f"{run.source.files[0]} does not say which model gave its replies. Name it with --model NAME."
        )
    if reason := why_void(run.records):
        raise SpatialTasksError(f"There is no result to publish: {reason}")
    summary = summarise(run.records)
    task = published_name(run, summary)
    if task != run.first.task:
        warn(f"this is not a whole, standard run of {run.first.task}, so it goes under the name {task}.")
    replies = sorted((record.id, record.rotation, "" if record.failed else record.response) for record in run.records)
    # A judged run has a folder of its own, so that publishing the plain one later takes nothing away.
    judges = sorted({(use, j.judge) for record in run.records for use, j in (record.judgements or {}).items()})
    digest = hashlib.sha256(json.dumps([model, run.first.data_revision, replies, judges]).encode()).hexdigest()[:10]
    slug = re.sub(r"[^A-Za-z0-9_.-]+", "--", model).strip(".-") or "model"
    return Publication(run, summary, model, task, f"runs/{slug}/{task}-{digest}")


def published_name(run: Run, summary: Summary) -> str:
    """Return the task's name, with an ending for each way in which the run is partial or not the authors'."""
    settings, test_seed = run.source.key.protocol, run.source.test_seed
    frames = run.first.settings.get("frames")
    added_texts = {_ADDS_TEXT.get(name, name) for name in settings}
    endings = []
    if any(map(_is_an_agents, run.records)):
        endings.append("agent")
    if frames not in (None, default_frames(run.first.task)):
        endings.append(f"{frames}frames")
    if run.first.settings.get("timestamps"):
        endings.append("timestamps")
    if run.first.settings.get("video") == "native":
        endings.append("native")
    if max_pixels := run.first.settings.get("max_pixels"):
        endings.append(f"{max_pixels}pixels")
    endings += [name for name in ADDED_TEXTS if name in added_texts]
    if test_seed not in (None, TaskOptions.test_seed):
        endings.append(f"seed{test_seed}")
    if run.first.data_revision.startswith("unverified"):
        endings.append("unverified")
    if not summary.complete:
        endings.append("partial")
    return "_".join([run.first.task, *endings])


def _is_an_agents(record: Record) -> bool:
    return bool(record.trace or (record.run and record.run.generation.get("wrapper") == _AGENT))


def _summary_row(run: Run, summary: dict[str, Any]) -> dict[str, Any]:
    others = (*run.first.other_scores, "truncated")
    low, high = summary["ci95"] or (None, None)
    return {
        **{name: summary[name] for name in _SUMMARY.names if name in summary and name not in _RUN},
        **summary["baselines"],
        "ci95_low": low,
        "ci95_high": high,
        "other_scores": json.dumps({name: summary[name] for name in others if summary.get(name) is not None}),
        "breakdowns": json.dumps(summary["breakdowns"]),
        "protocol": redact(json.dumps(protocol(run.records) | {"published with": _version()})),
    }


def _reply_row(record: Record, secrets: list[str]) -> dict[str, Any]:
    judgements = {
        use: {"judge": j.judge, "value": j.value} for use, j in (record.judgements or {}).items() if not j.error
    }
    return {
        **{name: getattr(record, name) for name in ("id", "rotation", "failed", "score", "official_score")},
        "categories": json.dumps(record.categories),
        "gold": record.target,
        "response": _FAILED if record.failed else redact(record.response, secrets).encode(errors="replace").decode(),
        "reading": None if record.reading.value is None else str(record.reading.value),
        "rule": record.reading.rule,
        "other_scores": json.dumps(record.other_scores),
        "judgements": json.dumps(judgements),
        "origin": redact(record.model_dump_json(include=set(Origin.model_fields)), secrets),
    }


@cache
def _version() -> str:
    """The release that scored the published replies. A later one than asked them may have."""
    return version("spatial-tasks")


def _parquet(rows: list[dict[str, Any]], schema: Any) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows, schema), buffer)
    return buffer.getvalue()
