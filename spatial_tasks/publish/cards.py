"""Add a run to a data set's card and to a model's, and leave all else in them as it is."""

import re
from contextlib import suppress
from typing import Any

import yaml

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.present.table_files import markdown_text
from spatial_tasks.present.tables import ABSENT, count, interval, percent
from spatial_tasks.present.wording import tool_use_in_words
from spatial_tasks.publish.citations import bibtex, keys_in
from spatial_tasks.publish.results import Publication
from spatial_tasks.secrets import redact
from spatial_tasks.study.agent_cost import tool_use
from spatial_tasks.study.protocol import protocol
from spatial_tasks.study.published import published_metric

_FRONT_MATTER = re.compile(r"\A(\ufeff?\s*---[ \t]*\r?\n)(.*?)(^---[ \t]*(?:\r?\n|\Z).*)", re.DOTALL | re.MULTILINE)
_START, _END = "<!-- spatial-tasks results -->", "<!-- end of spatial-tasks results -->"
_FIGURES = ("Questions", "Score", "95% interval", "Official score", "Paper's metric", "Chance", "Best constant")
_COLUMNS = ("Model", "Task", *_FIGURES, "Unread", "Failed", "Truncated", "Settings", "Files")
_HEADER = f"| {' | '.join(_COLUMNS)} |\n|---|---|{'--:|' * (len(_COLUMNS) - 4)}---|---|"
_LEGEND = (
    "*Paper's metric* is the one that compares with the authors' tables, where that is not the official score. *Best "
    "constant* is what always giving the same answer scores. *Unread* replies commit to no answer, and score 0."
)
_NEW_CARD = """\
---
pretty_name: Spatial-reasoning results
task_categories:
- visual-question-answering
tags:
- spatial-tasks
---

# Spatial-reasoning results

Made with spatial-tasks. The subset `summary` has a row for each run, and `items` has one for each reply. Their scores
are fractions, and the table's are percent. `score` rests on a careful reading of each reply, and `official_score` on
the authors' released scorer. A task name with `_partial`, `_unverified`, a condition such as `_blind` or a setting such
as `_8frames` is not the task's standard protocol. Any `judgements` are model-labelled. No question or image is
included.
"""


def dataset_card(card: str | None, publication: Publication) -> str:
    card = _with_our_subsets(card or _NEW_CARD)
    if _START not in card or _END not in card:
        card = f"{card.rstrip()}\n\n{_START}\n{_END}\n"
    before, _, rest = card.partition(_START)
    table, _, after = rest.partition(_END)
    lines = (line for line in table.splitlines() if "](./runs/" in line and f"./{publication.folder})" not in line)
    rows = sorted({*map(_widened, lines), _row(publication)})
    return "\n".join(
        [before + _START, "", _HEADER, *rows, "", _LEGEND, *_citations(table, publication), "", _END + after]
    )


def _with_our_subsets(card: str) -> str:
    configs = list(_entries(card, "configs"))
    for name in ("summary", "items"):
        files = [{"split": "test", "path": f"runs/*/*/{name}.parquet"}]
        same_name = [config for config in configs if config.get("config_name") == name]
        if any(config.get("data_files") != files for config in same_name):
            raise SpatialTasksError("That data set has other subsets named summary or items. Give --repo another name.")
        if not same_name:
            ours: dict[str, Any] = {"config_name": name, "data_files": files}
            if not configs:
                ours["default"] = True
            configs.append(ours)
    return _with_entries(card, "configs", configs)


def _row(publication: Publication) -> str:
    summary, metric = publication.summary, published_metric(publication.summary.scores)
    official = percent(summary.means["official_score"]) if "official_score" in summary.scores else ABSENT
    theirs = f"{percent(summary.means[metric])} ({metric})" if metric and metric != "official_score" else ""
    shares = (summary.baselines["chance"], summary.baselines["best_constant"], summary.unread, summary.failed)
    settings = (f"{name} {value:.40}" for name, value in protocol(publication.run.records).items() if name != "task")
    cells = (
        *(
            publication.model + _about_the_agent(publication),
            publication.task,
            count(summary.n),
            percent(summary.score.mean),
        ),
        *(interval(summary.score.ci95), official, theirs, *map(percent, shares)),
        *(percent(summary.truncated) or "unknown", redact("; ".join(settings))),
    )
    return f"| {' | '.join(map(markdown_text, cells))} | [files](./{publication.folder}) |"


def _about_the_agent(publication: Publication) -> str:
    use = tool_use(publication.run.records)
    return f" [agent {tool_use_in_words(use)}]" if use and use.is_poor else ""


def _widened(row: str) -> str:
    """Give a row from an earlier release, which had fewer columns, empty cells before its link."""
    start, link, end = row.rpartition("| [files](")
    lacking = len(_COLUMNS) - 1 - re.sub(r"\\.", "", start).count("|")
    return start + "| " * lacking + link + end if link else row


def _citations(earlier: str, publication: Publication) -> list[str]:
    """Return the lines that cite this run's benchmark, and those that the card cited before."""
    keys = {*keys_in(earlier), get_benchmark(publication.run.first.benchmark).citation}
    entries = bibtex(keys)
    opening = "The questions are the work of the benchmarks' authors. Please cite them:"
    return ["", opening, "", "```bibtex", "\n\n".join(entries), "```"] if entries else []


def model_card(card: str | None, publication: Publication, *, model_repo: str, results_repo: str, url: str) -> str:
    """Add the result to a model's card, in place of any earlier one of ours for the task. Other people's stay."""
    card, about = card or "", _about_the_agent(publication)
    result = {
        "task": {"type": "visual-question-answering"},
        "dataset": {"type": _dataset(publication, results_repo), "name": publication.task, "config": publication.task},
        "metrics": [
            {"type": name, "name": f"{name} (%){about}", "value": round(100 * publication.summary.means[name], 2)}
            for name in publication.run.first.scores
            if name in publication.summary.scores
        ],
        "source": {"name": "spatial-tasks", "url": url},
    }
    models = _entries(card, "model-index") or [{"name": model_repo.rpartition("/")[2]}]

    def is_earlier(other: Any) -> bool:
        ours = isinstance(other, dict) and (other.get("source") or {}).get("name") == "spatial-tasks"
        return ours and other.get("dataset") == result["dataset"]

    before = models[0].get("results") or []
    results = [result if is_earlier(other) else other for other in before]
    if not any(map(is_earlier, before)):
        results.append(result)
    return _with_entries(card, "model-index", [models[0] | {"results": results}, *models[1:]])


def eval_results(publication: Publication, *, results_repo: str, url: str) -> str:
    """Write the Hub's file of evaluation results. Its one value is the published metric, or else `score`."""
    summary, metric = publication.summary, published_metric(publication.summary.scores) or "score"
    limits = summary.scores[metric].ci95
    spread = f" (95% interval {interval(limits)})" if limits else ""
    cut = f". {summary.truncated:.1%} of the replies reached the token limit" if summary.truncated else ""
    entry = {
        "dataset": {"id": _dataset(publication, results_repo), "task_id": publication.task},
        "value": round(100 * summary.means[metric], 2),
        "source": {"url": url, "name": "Per-item results"},
        "notes": f"{metric} in percent{spread}, on {summary.n} questions, by spatial-tasks{cut}"
        + _about_the_agent(publication),
    }
    return yaml.safe_dump([entry], sort_keys=False)


def _dataset(publication: Publication, results_repo: str) -> str:
    return get_benchmark(publication.run.first.benchmark).hub_dataset or results_repo


def _front_matter(card: str) -> dict[str, Any]:
    match = _FRONT_MATTER.match(card)
    try:
        found = (yaml.safe_load(match[2]) if match else None) or {}
    except yaml.YAMLError:
        found = None
    if not isinstance(found, dict):
        raise SpatialTasksError("The card on the Hub has front matter that is not valid YAML. Mend it there first.")
    return found


def _entries(card: str, key: str) -> list[dict[str, Any]]:
    entries = _front_matter(card).get(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise SpatialTasksError(f"In the card on the Hub, `{key}` is not a list of entries. Mend it there first.")
    return entries


def _with_entries(card: str, key: str, entries: list[dict[str, Any]]) -> str:
    """Set a key of the front matter. Only its lines are written again, so comments and quoting elsewhere survive.

    huggingface_hub's card classes write the whole front matter again, and lose its comments.
    """
    wanted = _front_matter(card) | {key: entries}
    if wanted == _front_matter(card):
        return card
    block = yaml.safe_dump({key: entries}, sort_keys=False, allow_unicode=True)
    block = block.replace("\n", "\r\n") if "\r\n" in card else block
    match = _FRONT_MATTER.match(card)
    if not match:
        return f"---\n{block}---\n{card}"
    opening, header, rest = match.groups()
    lines = re.compile(rf"^[\"']?{key}[\"']?\s*:.*\n(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t-].*\n)*", re.MULTILINE)
    header, replaced = lines.subn(lambda _: block, header, count=1)
    edited = opening + (header if replaced else header + block) + rest
    with suppress(SpatialTasksError):
        if _front_matter(edited) == wanted:
            return edited
    return opening + yaml.safe_dump(wanted, sort_keys=False, allow_unicode=True) + rest  # An unusual layout.
