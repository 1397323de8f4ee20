"""`load_runs`, and the tables and figures of a Study."""

import csv
import re
import shutil
import subprocess
import sys
from statistics import fmean, stdev
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from spatial_metrics.uncertainty import estimate_mean
from spatial_tasks import SpatialTasksError, Study, load_runs
from spatial_tasks.catalog.specs import task_names
from spatial_tasks.study.published import published, spelling_key
from support.command import refusal
from support.files import ROOT, write
from support.host import run
from support.runs import FAILED, right_at, write_run

SIZES = {"mmsi": 1000, "spatialmqa": 1076}
HOSTILE = r"_$\bad{x}$ 5% & <b>|**"
SHARES = {HOSTILE: 0.2, "base": 0.4, "tuned-step100": 0.5, "tuned-step200": 0.7}


@pytest.fixture(scope="module")
def runs(_all_benchmarks, tmp_path_factory):
    """Whole runs of two tasks: five models, the last with three seeds and a blind run."""
    folder = tmp_path_factory.mktemp("study")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPATIAL_TASKS_DATA", str(_all_benchmarks))
        patch.setenv("SPATIAL_TASKS_CACHE", str(tmp_path_factory.mktemp("cache")))
        for task, size in SIZES.items():
            jobs = [(model, 1, task, right_at(share)) for model, share in SHARES.items()]
            jobs += [("tuned-step300", seed, task, right_at(0.71, seed)) for seed in (1, 2, 3)]
            jobs += [("tuned-step300", 1, f"{task}_blind", right_at(0.3))]
            for number, (model, seed, name, reply) in enumerate(jobs):
                path = folder / f"{number}_samples_{name}.jsonl"
                write_run(path, name, reply, model=model, size=size, run={"seed": seed})
    return folder


@pytest.fixture(scope="module")
def study(runs):
    return load_runs(runs)


def test_the_frames(study, spatial_tasks, runs):
    scores, replies = study.scores(), study.replies()
    assert isinstance(study, Study) and len(scores) == 16
    assert {"model", "task", "seed", "n", "score", "official_score", "ci95_low", "chance", "files"} <= set(scores)
    assert replies.groupby(["run", "task"]).score.mean().to_dict() == pytest.approx(
        scores.set_index(["run", "task"]).score.to_dict()
    )
    assert sorted(scores.step.dropna().unique()) == [100, 200, 300]
    assert study.categories().query("run == 'base' and breakdown == 'axis'").n.sum() == 1076
    file = runs / "1_samples_mmsi.jsonl"
    [described] = spatial_tasks("table", file, "--json")["runs"]
    assert spatial_tasks("score", file, "--json").items() <= described.items()
    assert load_runs({"mine": [file], "yours": str(runs / "2_samples_mmsi.jsonl")}).models == ["mine", "yours"]


def test_a_study_loaded_without_replies_says_so(runs):
    study = load_runs(runs / "1_samples_mmsi.jsonl", replies=False)
    assert study.table().shape == (1, 1)
    with pytest.raises(SpatialTasksError, match="without its replies"):
        study.replies()


def test_seeds_are_averaged_and_the_average_weighs_tasks_alike(study):
    scores, cells = study.scores(), study.table(details=True).set_index(["model", "task"])
    seeds = scores.query("model == 'tuned-step300' and task == 'mmsi'").score
    cell = cells.loc["tuned-step300", "mmsi"]
    assert (cell["mean"], cell.sd, cell.seeds, cell.n) == pytest.approx((fmean(seeds), stdev(seeds), 3, 1000))
    by_question = study.replies().query("model == 'tuned-step300' and task == 'mmsi'").groupby("id").score.mean()
    assert (cell.ci95_low, cell.ci95_high) == pytest.approx(estimate_mean(list(by_question)).ci95)
    table = study.table()
    assert list(table) == ["mmsi", "spatialmqa", "Average"]
    assert list(table.Average) == pytest.approx(list((table.mmsi + table.spatialmqa) / 2))
    assert list(table.index[2:]) == ["tuned-step100", "base", "tuned-step300 (blind)", HOSTILE]


def test_bold_is_for_the_best_and_those_not_clearly_worse(study):
    top = study.table(details=True).query("top").groupby("task").model.agg(set).to_dict()
    assert top == {task: {"tuned-step200", "tuned-step300"} for task in (*SIZES, "Average")}
    assert re.match(r"tuned-step\d00 leads on the average of 2 tasks, .* but is not clearly ahead of", study.verdict())
    assert study.select(models=["base", "tuned-step100"]).verdict().startswith("tuned-step100 is clearly ahead")


def test_partial_runs_failures_and_other_scales_are_marked_and_kept_apart(tmp_path, everything, caplog, spatial_tasks):
    def one(name, task, reply=right_at(0.5), **options):  # noqa: B008
        write_run(tmp_path / f"runs/{name}_{task}.jsonl", task, reply, **{"model": name} | options)

    for name in ("a", "b"):
        one(name, "spatial_demo")
        one(name, "mmsi", lambda item, name=name: FAILED if (name, item.id) == ("b", "1") else "A")
    one("a", "mmsi_circular")
    one("a", "mmsi_msr")
    one("a_trial", "spatial_demo", right_at(1), model="a", limit=4, run={"limit": 4})
    one("c", "spatial_demo", right_at(1), limit=8)
    study = load_runs(tmp_path / "runs")
    cells = study.table(details=True).set_index(["model", "task"])
    assert list(cells.loc["c", "spatial_demo"][["mean", "partial", "ranked", "top"]]) == [1, True, False, False]
    assert cells.loc["a", "spatial_demo"].n == 32
    assert "left out a (trial of 4) on spatial_demo" in caplog.text
    table = study.table()
    assert table.Average["a"] == (table.mmsi["a"] + table.spatial_demo["a"]) / 2
    assert table.Average.isna()["c"] and "That leaves out c, for lack of a whole run" in study.verdict()
    assert "some requests of b on mmsi failed" in caplog.text
    printed = spatial_tasks("table", tmp_path / "runs")
    assert all(mark in printed for mark in ("100.0†", "†‡", "gives each of mmsi, spatial_demo the same weight"))


def test_a_table_says_where_settings_differ_and_a_dead_seed_is_left_out(tmp_path, caplog):
    write_run(tmp_path / "runs/a.jsonl", "spatial_demo", max_new_tokens=4)
    for seed, reply in ((1, lambda _: FAILED), (2, right_at(1))):
        write_run(
            tmp_path / f"runs/{seed}.jsonl", "spatial_demo", reply, model="b", max_new_tokens=99, run={"seed": seed}
        )
    study = load_runs(tmp_path / "runs")
    assert "On spatial_demo, the runs differ in max_new_tokens." in study.tables()[0].notes
    assert list(study.table().spatial_demo) == [1, 1] and "left out b (seed 1)" in caplog.text


def test_a_training_curve_hides_no_failure_and_no_run(tmp_path):
    write_run(tmp_path / "runs/m-step10.jsonl", "spatial_demo")
    write_run(tmp_path / "runs/m-step20.jsonl", "spatial_demo", lambda item: FAILED if item.options else item.target)
    [note] = load_runs(tmp_path / "runs").plot("steps").axes[0].texts
    assert (note.get_text(), note.xy[0]) == ("some failed", 20)
    write_run(tmp_path / "runs/m-checkpoint-10.jsonl", "spatial_demo")
    with pytest.raises(SpatialTasksError, match="name the same step of one model"):
        load_runs(tmp_path / "runs").plot("steps")


def test_published_rows_stand_apart_under_one_spelling(study):
    main, beside = study.tables(published=["llava1.5-7b", "Qwen/Qwen2.5-VL-72B-Instruct,gpt-4O"])
    assert len(main.rows) == beside.rule_at == 6
    assert [list(map(str, row)) for row in beside.rows[6:]] == [
        ["LLaVA-1.5-7B", "", "29.3"],
        ["Qwen2.5-VL-72B", "30.7", ""],
        ["GPT-4o", "30.3", "40.2"],
    ]
    base = next(row for row in beside.rows if row[0] == "base")
    assert base[2].mean == study.table("official_score").spatialmqa["base"]
    assert "GPT-4o on spatialmqa: on 500 of the questions." in beside.notes
    with pytest.raises(SpatialTasksError, match="Did you mean GPT-4o"):
        study.tables(published="gpt4p")
    models = {entry.model for task in task_names() for entry in published(task)}
    assert len(set(map(spelling_key, models))) == len(models)


def test_markdown_and_csv(study, tmp_path):
    study.write_table(tmp_path / "a.md", caption="Ours")
    html = MarkdownIt("commonmark").enable("table").render((tmp_path / "a.md").read_text())
    assert (html.count("<strong>"), html.count("<td"), "<b>" in html) == (6, 24, False)
    assert "<h2>Ours</h2>" in html and "sd " in html
    study.write_table(tmp_path / "a.csv")
    rows = {row["Model"]: row for row in csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())}
    row = rows["tuned-step300"]
    assert float(row["mmsi, low"]) < float(row["mmsi"]) < float(row["mmsi, high"])
    assert (row["mmsi, top"], rows["base"]["mmsi, top"], rows["base"]["mmsi, sd"]) == ("yes", "", "")
    study.write_table(tmp_path / "b.md", intervals=False)
    assert "[" not in (tmp_path / "b.md").read_text()


def test_a_table_by_category(study):
    [table] = study.select(tasks="spatialmqa").tables(breakdown="axis")
    expected = study.categories().query("run == 'base' and breakdown == 'axis'")
    assert table.columns == ["Model", *expected.category, "Overall"]
    cells = next(row[1:-1] for row in table.rows if row[0] == "base")
    assert [cell.mean for cell in cells] == list(expected.score)
    assert [table.columns[0] for table in study.tables(by_category=True)] == ["Category", "Model"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_and_a_figure_compile_in_a_paper(study, tmp_path):
    study.write_table(tmp_path / "main.tex", caption=HOSTILE, label="tab:ours", published="GPT-4o")
    study.write_table(tmp_path / "categories.tex", by_category=True)
    study.plot("steps", output=tmp_path / "steps.pdf")
    body = r"\input{main}\input{categories}\noindent\includegraphics[width=\linewidth]{steps}"
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    write(tmp_path / "paper.tex", rf"{start}{body}\end{{document}}".encode())
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(rb"Overfull.*|Float too large.*", done.stdout)
    assert re.findall(r"newlabel\{(.*?)\}", (tmp_path / "paper.aux").read_text()) == [
        *("tab:ours", "tab:ours-published", "tab:results-mmsi", "tab:results-spatialmqa")
    ]
    assert b"/Type3" not in (tmp_path / "steps.pdf").read_bytes()


def test_figures_show_the_tables_numbers(study):
    table = 100 * study.table()
    bars = study.select(models="base", tasks="spatialmqa").plot("categories", breakdown="axis").axes[0].patches
    expected = study.categories().query("run == 'base' and breakdown == 'axis'").score
    assert [bar.get_height() for bar in bars] == pytest.approx(list(100 * expected))
    steps = study.plot("steps")
    assert [axes.get_title() for axes in steps.axes] == ["MMSI-Bench", "SpatialMQA", "Average"]
    line = steps.axes[0].containers[0][0]
    assert list(line.get_xdata()) == [100, 200, 300]
    assert list(line.get_ydata()) == pytest.approx([table.mmsi[f"tuned-step{step}"] for step in (100, 200, 300)])
    widths = [bar.get_width() for bar in study.plot("vision").axes[0].patches]
    assert widths == pytest.approx([table.mmsi["tuned-step300"], table.mmsi["tuned-step300 (blind)"]])
    radar = study.select(models="base", tasks="mmsi").plot("radar").axes[0].lines[0].get_ydata()
    assert list(radar[:-1]) == pytest.approx(
        list(100 * study.categories().query("run == 'base' and task == 'mmsi' and breakdown == 'category'").score)
    )


def test_the_plot_command_keeps_names_as_text_and_repeats_itself(runs, spatial_tasks, tmp_path):
    for name in ("a.svg", "b.svg", "c.png"):
        spatial_tasks("plot", runs / "0_samples_mmsi.jsonl", "-o", tmp_path / name)
    assert HOSTILE in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("table -o a.pdf", "ends in .md"),
        ("table -o a.tex --label a}b", "Use only letters"),
        ("table --metric nonsense", "one of: score, official_score"),
        ("table --breakdown nonsense", "one of: category, difficulty"),
        ("table --model nobody", "The models are: base"),
        ("table --by-category --published GPT-4o", "only for whole tasks"),
        ("plot -o a.jpg", "ends in .pdf"),
        ("plot -o a.pdf --kind steps", "No run's name has a training step"),
        ("plot -o a.pdf --kind vision", "with and without the images"),
    ],
)
def test_bad_requests_are_named(runs, spatial_tasks, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    assert message in refusal(spatial_tasks, *words.split(), runs / "1_samples_mmsi.jsonl")


def test_score_ranks_the_runs_of_a_folder(spatial_tasks, tmp_path):
    for name, share in (("weak", 0.1), ("strong", 0.9)):
        write_run(tmp_path / f"runs/{name}.jsonl", "spatial_demo", right_at(share))
    assert spatial_tasks("score", tmp_path / "runs").splitlines()[-1].startswith("strong is clearly ahead")


def test_a_study_imports_no_host_and_no_torch(runs):
    code = (
        f"import sys, spatial_tasks; assert 'numpy' not in sys.modules\n"
        f"study = spatial_tasks.load_runs({str(runs / '1_samples_mmsi.jsonl')!r}); study.table(); study.plot()\n"
        "assert not {'torch', 'lmms_eval', 'vlmeval', 'matplotlib.pyplot'} & set(sys.modules)"
    )
    done = run(sys.executable, "-c", code, cwd=ROOT)
    assert done.returncode == 0, done.output
