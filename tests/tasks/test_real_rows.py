"""The authors' real rows, and their published tables."""

import csv
import json
from collections import Counter, defaultdict
from functools import cache

import pytest

from spatial_tasks.benchmarks import get_benchmark, sibench, spatialscore_2026
from spatial_tasks.catalog.specs import get_spec, task_names
from spatial_tasks.checks.audit import check_task
from spatial_tasks.options import TaskOptions
from spatial_tasks.scoring import score_reply
from spatial_tasks.scoring.aggregation import Contribution, aggregate
from spatial_tasks.study.summary import summarise
from spatial_tasks.tasks import load_task
from support.files import read_jsonl, shared, write
from support.layouts import MMSI_ROWS, mmsi_parquet


def golds_that_fail(task, name="score"):
    requests = task.requests(task.items.values())
    records = (score_reply(item, item.raw.get("answer", item.target), task.origin) for item in requests)
    return sorted({record.id for record in records if record.scores[name] != 1})


def test_the_2025_edition(real_data):
    task = load_task("spatialscore_2025_circular")
    assert len(task.items) == 28_093
    assert golds_that_fail(task) == []
    assert golds_that_fail(load_task("spatialscore_2025"), "official_score") == ["21390", "21849", "21889"]


@pytest.mark.parametrize("name", ["spatialscore_2025", "spatialscore_hard", "spatialscore_vgbench", "spatialmqa"])
def test_parts_have_their_stated_sizes(real_data, name):
    sizes = Counter(pair for item in load_task(name).items.values() for pair in item.categories.items())
    whole = get_spec(name)
    parts = [
        s for s in map(get_spec, task_names()) if s.part and (s.benchmark, s.subset) == (whole.benchmark, whole.subset)
    ]
    assert sizes == {next(iter(spec.part.items())): spec.rows for spec in parts}


def test_spatialmqas_three_splits(real_data):
    origin = load_task("spatialmqa").origin
    items = [item for split in ("train", "dev", "test") for item in get_benchmark("spatialmqa").load(split).items]
    assert [score_reply(item, item.target, origin).score for item in items] == [1] * 5392


def test_the_2026_sample(annotations):
    sample = shared("data/spatialscore/SpatialScore_benchmark.sample.ndjson")
    write(annotations / "spatialscore/SpatialScore_benchmark.ndjson", sample.read_bytes())
    task = load_task("spatialscore")
    assert len(task.items) == 97
    assert golds_that_fail(task) == golds_that_fail(load_task("spatialscore_circular"), "official_score") == []
    assert [task.items[id_].unit for id_ in ("1017", "1251", "1977", "2865", "1202")] == ["cm", "cm", "m", "m", None]
    for vector in read_jsonl(shared("data/spatialscore/scoring_vectors.jsonl"))[348:]:
        assert (
            score_reply(task.items[str(vector["id"])], vector["response"], task.origin).official_score
            == vector["score"]
        )


def test_the_mmsi_sample(annotations):
    rows = read_jsonl(shared("data/mmsi/mmsi_rows_with_replies.jsonl"))
    fields = ("id", "question_type", "question", "answer", "difficulty")
    write(
        annotations / "mmsi/MMSI_Bench.parquet",
        mmsi_parquet([MMSI_ROWS[0] | {f: row[f] for f in fields} for row in rows]),
    )
    task = load_task("mmsi_circular")
    assert (len(task.requests(task.items.values())), golds_that_fail(task)) == (21 * 4, [])


def test_instructions_are_exactly_the_authors():
    assert all(
        json.dumps(text) in shared("facts/spatialscore.md").read_text()
        for text in spatialscore_2026.INSTRUCTIONS.values()
    )
    for text in (*sibench.INSTRUCTIONS.values(), sibench.VIDEO_PREAMBLE.format(30)):
        assert "`" + text.replace("\n", "\\n") + "`" in shared("facts/sibench.md").read_text()


def test_check_finds_hards_duplicates(real_data):
    report = check_task("spatialscore_hard", TaskOptions.from_environment())
    assert (len(report["duplicate_pairs"]), report["contradictory_pairs"]) == (167, [["3585", "3586"]])
    assert (report["matches_pin"], report["answer_bias"]["choice"]["commonest"]) == (True, "B")


@cache
def sizes_of(name, breakdown):
    """From our task files."""
    whole, specs = get_spec(name), map(get_spec, task_names())
    parts = [s for s in specs if (s.benchmark, s.subset) == (whole.benchmark, whole.subset) and breakdown in s.part]
    return {spec.part[breakdown]: spec.rows for spec in parts}


def sibench_run(scores):
    """A run in which each question has the published score of its setting."""
    task, sizes = load_task("spatial_demo"), sizes_of("sibench", "setting")
    template = score_reply(task.items["0"], "", task.origin).model_copy(update={"benchmark": "sibench"})
    return [
        template.model_copy(update={"id": f"{stem}/{n}", "categories": names, "score": scores[names["setting"]]})
        for stem, names in sibench.CATEGORIES.items()
        for n in range(sizes[names["setting"]])
    ]


def published(name):
    with shared(f"published/{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_sibenchs_table_two_follows_from_its_settings():
    tables = defaultdict(lambda: defaultdict(dict))
    for row in published("sibench"):
        tables[row["source"].rpartition(" ")[2]][row["model"]][row["name"]] = float(row["score"])
    models = set(tables["V"]) - {"Qwen2.5-VL-72B"}
    assert len(models) == 9
    for model in models:
        summary = summarise(sibench_run(tables["V"][model])).model_dump()
        ours = {"Overall": summary["score"]} | {
            name: row["score"] for name, row in summary["breakdowns"]["level"].items()
        }
        assert ours == pytest.approx(tables["II"][model], abs=1e-4)


def test_spatialscores_overall_scores_follow_from_their_categories():
    names = {"2026": "spatialscore", "2025-full": "spatialscore_2025"}
    tables, noted = defaultdict(dict), set()
    for row in (row for row in published("spatialscore") if row["status"] == "VERIFIED"):
        key = names.get(row["edition"], f"spatialscore_{row['edition'][5:]}"), row["model"]
        tables[key][row["category"]] = float(row["score_percent"]) / 100
        if row["category"] == "Overall" and row["note"]:
            noted.add(key)
    assert len(tables) - len(noted) == 126
    for key in sorted(set(tables) - noted):
        scores = [tables[key][name] for name, size in sizes_of(key[0], "category").items() for _ in range(size)]
        overall = aggregate(
            "circular", "score", (Contribution(str(n), "", 0, 1, score) for n, score in enumerate(scores))
        ).mean
        assert overall == pytest.approx(tables[key]["Overall"], abs=2e-4), key
