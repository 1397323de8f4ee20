"""`spatial-tasks report`: the page in a real browser, and the tables."""

import csv
import io
import json
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from spatial_tasks.analysis.tables import Table, as_latex, latex_text
from support.command import refusal
from support.files import jsonl, read_jsonl, write
from support.runs import FAILED, right_at, write_run

HOSTILE = (
    "=cmd|'x'!A0 </script><img src=x onerror=alert(1)> [a](javascript:x) \\input{x} 100% & $_# | **b** {{7*7}}\n\x1b[2J"
)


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


def test_the_page(runs, spatial_tasks, browse, tmp_path):
    assert "Wrote" in spatial_tasks("report", *runs, "--output", tmp_path / "report.html")
    page = browse(tmp_path / "report.html")
    assert page.locator("h3").all_inner_texts()[:7] == [
        *("Leaderboard", "Score by category", "Score by difficulty", "Paired differences", "Gain from vision"),
        *("Option bias", "Circular consistency"),
    ]
    assert "Model-labelled by wise" in page.locator(".errors").inner_text()
    board = page.locator(".leaderboard tbody tr:visible")
    shown = board.all_inner_texts()
    assert [any(row.startswith(name) for row in shown) for name in ("Human", "Chance", "Gemini-3-pro")] == [True] * 3
    page.check(".show-all")
    assert board.count() > 45 > len(shown)
    track, dot = (page.locator(f"tr.human {part}").bounding_box() for part in (".track", ".dot"))
    assert (dot["x"] + dot["width"] / 2 - track["x"]) / track["width"] == pytest.approx(0.972, abs=0.01)

    def found(**filters):
        for name, value in filters.items():
            (page.fill if name == "search" else page.select_option)(f"[name={name}]", value)
        return sorted(text.split()[1].partition("category")[0] for text in page.locator(".card h4").all_text_contents())

    assert len(found()) == 11
    assert found(outcome="failed") == ["1"]
    assert found(outcome="", error="grounding") == ["3"]
    assert found(error="", category="category: MSR") == ["10"]
    assert found(category="", run="second (blind)", outcome="right") == ["1", "5", "9"]
    assert found(run="", outcome="", search="onerror") == ["0"]
    reply = page.locator(".reply").first
    assert reply.text_content() == f"😀😀 {HOSTILE}\nFinal answer: A".replace("\x1b", "\ufffd")
    assert reply.locator("mark").inner_text() == "A"
    assert "Where is thing 0?" in page.locator(".card .prompt").first.inner_text()
    assert page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)") == [56, 56]
    assert found(search="nothing like it") == []


def test_pages_of_questions_and_several_tasks(everything, spatial_tasks, browse, tmp_path):
    runs = [write_run(tmp_path / f"{task}.jsonl", task) for task in ("spatialscore", "spatialmqa", "sibench")]
    spatial_tasks("report", *runs, "-o", tmp_path / "report.html")
    page = browse(tmp_path / "report.html")
    assert page.locator("h2").all_inner_texts() == ["spatialscore", "spatialmqa", "sibench"]
    first = page.locator(".browser").first
    first.locator("[name=next]").click()
    assert (first.locator("output").inner_text(), first.locator(".card").count()) == ("21 to 30 of 30", 10)
    first.locator("[name=search]").fill("0")
    assert (first.locator("img").count(), first.locator(".pictures small").inner_text()) == (8, "8 of 32 images")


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
    assert html.count("<table>") == 2
    assert html.count("<td") == 10 * html.partition("mmsi: replies")[2].count("<tr>") - 10 + 10 * (
        html.partition("mmsi: replies")[0].count("<tr>") - 1
    )
    assert not [tag for tag in ("<img", "<a ", "<strong", "<script", "</script", "\x1b") if tag in html]
    assert "\\input{x} 100% &amp; $_# | **b**" in html
    assert exported("all.md").count("\n## ") == 8


def test_latex_keeps_model_text_as_text(exported):
    assert latex_text("\\input{x} 1% & $_#^~\n\n[a] --b") == (
        r"\textbackslash{}input\{x\} 1\% \& \$\_\#\textasciicircum{}\textasciitilde{} {[}a{]} -{}-b"
    )
    assert "\\input" not in exported("a.tex", "items")
    lines = exported("b.tex", "leaderboard").splitlines()
    assert {line.replace("\\&", "").count("&") for line in lines if line.endswith("\\\\")} == {9}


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
    assert next(csv.DictReader(io.StringIO(exported("b.csv"))))["official_score"] == "97.20"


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
