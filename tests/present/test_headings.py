"""A table that is ready to paste."""

import re

import pytest

from spatial_tasks import load_runs
from spatial_tasks.catalog.specs import proper_name
from support.command import refusal
from support.runs import HOSTILE, right_at, write_run

TASKS = ("spatialmqa", "sibench", "mmsi")


@pytest.fixture
def runs(everything, tmp_path):
    for task in (*TASKS, "mmsi_circular"):
        for model, share in (("base", 0.3), ("tuned", 0.8)):
            write_run(tmp_path / f"runs/{task}/{model}.jsonl", task, right_at(share))
    return tmp_path / "runs"


@pytest.fixture
def written(spatial_tasks, tmp_path):
    def call(name, *arguments):
        spatial_tasks("table", *arguments, "-o", tmp_path / name)
        return (tmp_path / name).read_text(encoding="utf-8-sig")

    return call


def headings(markdown):
    return markdown.splitlines()[2].strip("| ").split(" | ")


def test_columns_have_proper_names_in_the_order_of_the_tasks_or_the_paths(runs, written):
    expected = ["Model", "SpatialMQA", "SIBench", "MMSI-Bench", "MMSI-Bench (circular)", "Average"]
    assert headings(written("a.md", runs, "--task", ",".join(TASKS))) == expected
    assert headings(written("b.md", *(runs / task for task in (*TASKS, "mmsi_circular")))) == expected
    assert written("a.csv", runs, "--task", ",".join(TASKS)).startswith("Model,spatialmqa,sibench,mmsi,mmsi_circular,")


def test_each_score_stays_under_its_task(runs):
    study = load_runs(runs, task="spatialmqa,sibench")
    [table] = study.tables()
    means = study.table().loc["tuned"]
    assert [cell.mean for cell in table.rows[0][1:]] == [means.spatialmqa, means.sibench, means.Average]


def test_columns_and_rows_can_be_renamed(runs, written, spatial_tasks):
    names = ["--rename", "mmsi=MMSI", "--rename", "SIBench=SI", "--rename", "Average=Avg.", "--rename", "tuned=Ours"]
    text = written("a.md", runs, "--task", "sibench,mmsi", *names)
    assert (headings(text), "\n| Ours |" in text) == (["Model", "SI", "MMSI", "MMSI-Bench (circular)", "Avg."], True)
    assert "\\input{x}" not in written("a.tex", runs, "--rename", f"mmsi={HOSTILE}")
    for name, words in (("msi=M", "the table has: Model"), ("mmsi", "OLD=NEW"), ("mmsi=SIBench", "the same name")):
        assert words in refusal(spatial_tasks, "table", runs, "--rename", name)


def test_the_caption_is_short_and_the_details_stand_beneath(runs, written):
    text = written("a.tex", runs, "--caption", "Spatial reasoning")
    assert re.search(r"\\caption\{(.*)\}", text)[1] == "Spatial reasoning."
    assert text.index("\\bottomrule") < text.index("Holm") < text.index("\\end{table*}")
    assert "\\begin{table}" in written("b.tex", runs, "--task", "sibench,spatialmqa")


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("spatialscore_hard", "SpatialScore-Hard"),
        ("mmsi_motion_cam_blind", "MMSI-Bench: Motion (Cam.) (blind)"),
        ("spatial_vsibench", "VSI-Bench"),
        ("vsibench_debiased", "VSI-Bench-Debiased"),
        ("spatial_vsibench_pruned", "spatial_vsibench_pruned"),
        ("someones_own", "someones_own"),
    ],
)
def test_proper_names(task, name):
    assert proper_name(task) == name
