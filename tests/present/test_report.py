"""`spatial-tasks report`: its tables, and its images."""

import csv
import io
import json
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from spatial_tasks.present.table_files import as_latex, latex_text
from spatial_tasks.present.tables import Table, interval
from support.command import refusal
from support.files import jsonl, read_jsonl, write
from support.runs import FAILED, HOSTILE, right_at, write_run


@pytest.fixture
def runs(everything, tmp_path):
    special = {"0": f"😀😀 {HOSTILE}\nFinal answer: A", "1": FAILED, "2": "No idea.", "3": "A"}
    first = write_run(tmp_path / "first.jsonl", "mmsi", lambda item: special.get(item.id, item.target), model=HOSTILE)
    label = {"error_type": {"judge": "wise", "value": "grounding"}}
    write(first, jsonl(record | ({"judgements": label} if record["id"] == "3" else {}) for record in read_jsonl(first)))
    return [
        first,
        write_run(tmp_path / "second.jsonl", "mmsi", right_at(0.5)),
        write_run(tmp_path / "blind.jsonl", "mmsi_blind", lambda item: "B", model="second"),
        write_run(tmp_path / "circular.jsonl", "mmsi_circular", lambda item: "A", model="second"),
    ]


def test_images_that_are_absent_or_over_budget_are_named_and_never_fetched(
    data, hub, spatial_tasks, tmp_path, caplog, monkeypatch
):
    run = write_run(tmp_path / "m.jsonl", "spatialmqa")
    spatial_tasks("report", run, "-o", tmp_path / "a.html", "--image-mb", "0.0001")
    assert "Raise --image-mb" in caplog.text
    monkeypatch.delenv("SPATIAL_TASKS_DATA")
    assert "Wrote" in spatial_tasks(
        "report", run, write_run(tmp_path / "d.jsonl", "spatial_demo"), "-o", tmp_path / "b.html"
    )
    assert "4 of 4 questions are shown without their images, since they are not on this machine" in caplog.text
    assert hub.requests == []


@pytest.fixture
def exported(runs, spatial_tasks, tmp_path):
    def call(name, *tables):
        options = [word for table in tables for word in ("--table", table)]
        spatial_tasks("report", *runs, "-o", tmp_path / name, *options)
        return (tmp_path / name).read_bytes().decode("utf-8-sig")

    return call


def test_markdown_keeps_model_text_as_text(exported):
    html = MarkdownIt("commonmark").enable("table").render(exported("a.md", "leaderboard", "items"))
    tables = html.split("<table>")[1:]
    assert [table.count("<td") / (table.count("<tr>") - 1) for table in tables] == [11, 11, 10]
    assert not [tag for tag in ("<img", "<a ", "<strong", "<script", "</script", "\x1b") if tag in html]
    assert "\\input{x} 100% &amp; $_# | **b**" in html
    assert exported("all.md").count("\n## ") == 13


def test_latex_keeps_model_text_as_text(exported):
    assert latex_text("\\input{x} 1% & $_#^~\n\n[a] --b") == (
        r"\textbackslash{}input\{x\} 1\% \& \$\_\#\textasciicircum{}\textasciitilde{} {[}a{]} -{}-b"
    )
    assert "\\input" not in exported("a.tex", "items")
    lines = exported("b.tex", "leaderboard").splitlines()
    assert {line.replace("\\&", "").count("&") for line in lines if line.endswith("\\\\")} == {10}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_stays_on_the_page(everything, spatial_tasks, tmp_path):
    hostile = HOSTILE.partition("\n")[0]
    replies = {"0": hostile, "1": "x" * 3000, "2": "again and " * 25_000, "3": "\\\\ [1] \\end{itemize}"}
    runs = [
        write_run(tmp_path / "a.jsonl", "mmsi", lambda item: replies.get(item.id, "A"), model=hostile),
        write_run(tmp_path / "b.jsonl", "mmsi", model="[an-organisation]/a-model-with-a-long-name-7B-Instruct"),
    ]
    spatial_tasks("report", *runs, "-o", tmp_path / "scores.tex")
    spatial_tasks("report", *runs, "-o", tmp_path / "replies.tex", "--table", "items")
    write(tmp_path / "tall.tex", as_latex([Table("Tall", ["n"], [[str(n)] for n in range(100)])]).encode())
    inputs = rb"\begin{document}\input{scores}\input{tall}\input{replies}\end{document}"
    write(tmp_path / "paper.tex", rb"\documentclass{article}\usepackage{booktabs,graphicx}" + inputs)
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(rb"Overfull.*|Float too large.*", done.stdout)
    assert "itemize" not in (tmp_path / "scores.tex").read_text()
    assert (tmp_path / "replies.tex").read_text().count("again") == 25_000


def test_csv_keeps_model_text_as_text_and_numbers_as_numbers(exported):
    rows = list(csv.DictReader(io.StringIO(exported("a.csv", "items", "comparison"), newline="")))
    assert {row["Run"][:5] for row in rows} == {"'=cmd", "secon"}
    assert float(rows[-1]["Difference"]) == pytest.approx(
        float(rows[-1]["Score"]) - float(rows[-1]["Baseline"]), abs=0.02
    )
    assert rows[-1]["95% interval"].startswith("'-")
    human = next(row for row in csv.DictReader(io.StringIO(exported("b.csv"))) if row["Model"] == "Human")
    assert (human["score"], human["official_score"]) == ("", "97.20")


def test_each_metric_has_its_own_interval_and_best_constant(real_data, spatial_tasks, tmp_path):
    runs = [
        write_run(tmp_path / "hard.jsonl", "spatialscore_hard", lambda item: "(B)" if item.options else "2 meters"),
        write_run(tmp_path / "mqa.jsonl", "spatialmqa", lambda item: "left of"),
    ]
    summary = spatial_tasks("report", *runs, "-o", tmp_path / "all.csv", "--json")["runs"][0]
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text("utf-8-sig").splitlines()))
    for metric in ("official_score", "paper_score"):
        assert rows[0][f"{metric}, 95% interval"] == interval(summary[f"{metric}_ci95"])
    assert summary["official_score_ci95"] != summary["paper_score_ci95"]
    constant = next(row for row in rows if row["Model"] == "Best constant")
    assert [round(float(constant[metric]), 1) for metric in ("score", "paper_score")] == [46.2, 48.5]


def test_bad_requests_are_named(exported, runs, spatial_tasks, tmp_path):
    assert "ends in .html" in refusal(exported, "a.pdf")
    assert "one of: leaderboard" in refusal(exported, "a.md", "nonsense")
    assert "give no table of vision" in refusal(
        spatial_tasks, "report", runs[0], "-o", tmp_path / "a.md", "--table", "vision"
    )
    table = write(tmp_path / "replies.csv", b"id,response\n0,A\n")
    assert "would overwrite" in refusal(spatial_tasks, "report", table, "--task", "mmsi", "-o", table)


def test_the_terminal_gets_no_control_characters(runs, spatial_tasks):
    assert "\x1b" not in spatial_tasks("compare", *runs[:2]) + spatial_tasks("score", runs[0])
    assert (
        json.dumps(spatial_tasks("report", runs[1], "-o", runs[1].with_suffix(".md"), "--json")).count('"n": 11') == 1
    )
