"""The report's table of each model under the checks for shortcuts."""

import json

import pytest

from spatial_tasks import load_runs
from spatial_tasks.study.results import Results
from support import fades
from support.command import refusal
from support.files import HARD_ROWS, write
from support.runs import FAILED, write_outcomes, write_run

HARD = "spatialscore_hard"


@pytest.fixture
def runs(annotations, tmp_path):
    """Of 11 questions, two are duplicates. `tuned` knows those and one that leaked, and `base` knows one other."""
    twin = HARD_ROWS[1] | {"index": 100}
    write(annotations / "spatialscore/SpatialScore-Hard.json", json.dumps([*HARD_ROWS, twin]).encode())
    write(tmp_path / "leaks.txt", b"11\n")
    for model, known in {"base": {"24"}, "tuned": {"10", "100", "11", "24"}}.items():
        for ending in ("", "_blind", "_circular", "_mirror")[: 4 if model == "tuned" else 2]:
            write_run(
                tmp_path / f"{model}/{ending or 'plain'}.jsonl",
                HARD + ending,
                lambda item, known=known: item.target if item.id in known else "No idea.",
                model=model,
            )
    return [tmp_path / "base", tmp_path / "tuned"]


def rows_of(path, model):
    text = path.read_text().partition(f"{model} under each check\n\n")[2].partition("\n\n")[0]
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines())
    return {row[0].rstrip("†¶"): dict(zip(header, row, strict=True)) for row in rows}


@pytest.mark.parametrize("flag", ["--leaks", "--without"])
def test_each_check_has_its_score_and_its_gains(runs, tmp_path, spatial_tasks, flag):
    spatial_tasks("report", *runs, flag, tmp_path / "leaks.txt", "--table", "shortcuts", "-o", tmp_path / "r.md")
    rows = rows_of(tmp_path / "r.md", "tuned")
    assert {name: (row["n"], row["Score"], row["Gain over base"]) for name, row in rows.items()} == {
        "Plain": ("11", "36.4", "+27.3"),
        "Clean": ("10", "30.0", "+20.0"),
        "Without leaks": ("10", "30.0", "+20.0"),
        "Blind": ("11", "36.4", "+27.3"),
        "Circular": ("11", "36.4", ""),
        "Mirrored": ("1", "100.0", ""),
        "One frame": ("", "", ""),
        "Shuffled": ("", "", ""),
    }
    assert ("starts from the whole task" in (tmp_path / "r.md").read_text()) == (flag == "--without")
    constant = spatial_tasks("score", runs[1] / "plain.jsonl", "--clean", "--json")["baselines"]["best_constant"]
    assert (rows["Clean"]["Best baseline"], rows["Clean"]["Its score"]) == ("best constant", f"{100 * constant:.1f}")
    assert rows["Clean"]["Gain over it"] == f"{30 - 100 * constant:+.1f}"
    assert (rows["Mirrored"]["Best baseline"], rows["Mirrored"]["Gain over it"]) == ("chance", "+75.0")


def test_it_says_how_to_fill_its_empty_rows_and_takes_another_baseline(runs, tmp_path, spatial_tasks):
    load_runs(runs).report(tmp_path / "r.md", tables=["shortcuts"], baseline="tuned")
    rows = rows_of(tmp_path / "r.md", "base")
    assert (rows["Plain"]["Gain over tuned"], rows["Without leaks"]["n"], rows["Circular"]["n"]) == ("-27.3", "", "")
    to_run = ", ".join(f"{HARD}_{condition}" for condition in ("circular", "mirror", "one_frame", "shuffled"))
    assert f"run {to_run} and give --leaks" in (tmp_path / "r.md").read_text()
    assert "no model or run named" in refusal(
        spatial_tasks, "report", *runs, "--baseline", "x", "-o", tmp_path / "r.md"
    )
    unknown = write(tmp_path / "other.txt", b"999")
    assert "'999'" in refusal(spatial_tasks, "report", *runs, "--leaks", unknown, "-o", tmp_path / "r.md")


def test_a_task_without_video_has_no_checks_of_time(monkeypatch, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(fades.write_task(tmp_path / "task", videos=0)))
    load_runs(write_run(tmp_path / "m.jsonl", "fades")).report(tmp_path / "r.md", tables=["shortcuts"])
    assert list(rows_of(tmp_path / "r.md", "m"))[-1] == "Mirrored"
    assert "shuffled" not in (tmp_path / "r.md").read_text()


def test_the_page_shows_it_and_names_the_flipped_reply(runs, tmp_path, spatial_tasks, browse):
    spatial_tasks("report", *runs, "--clean", "--image-mb", "0", "-o", tmp_path / "r.html")
    page = browse(tmp_path / "r.html")
    page.locator("#menu a").last.click()
    assert page.locator(".shortcuts details").last.locator("tbody tr").first.inner_text().split()[:3] == [
        "Plain†¶",
        "11",
        "36.4",
    ]
    page.locator("#tabs a").last.click()
    page.get_by_text("flipped, gold B").wait_for(state="attached")


def test_the_checks_of_time_are_paired_with_the_plain_run_of_the_same_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(fades.write_task(tmp_path / "task", videos=20)))

    def knows(videos):
        return lambda item: item.target if item.id != "still" and int(item.id[:-1]) < videos else "No idea."

    settings = {
        ("8", "frames"): {"": knows(20), "_one_frame": knows(2), "_shuffled": knows(19)},
        ("8", "native"): {"": knows(18), "_shuffled": knows(0)},
        ("16", "frames"): {"": knows(2), "_one_frame": knows(20), "_shuffled": knows(2)},
        ("16", "native"): {"": knows(20), "_shuffled": lambda item: FAILED if "a" in item.id else item.target},
        ("32", "frames"): {"_shuffled": knows(5)},
    }
    for (frames, way), replies in settings.items():
        monkeypatch.setenv("SPATIAL_TASKS_FRAMES", frames)
        monkeypatch.setenv("SPATIAL_TASKS_VIDEO", way)
        for ending, reply in replies.items():
            write_run(tmp_path / f"runs/{frames}{way}{ending}.jsonl", f"fades{ending}", reply, model="m")
    study = load_runs(tmp_path / "runs")
    study.report(tmp_path / "r.md", tables=["shortcuts"])

    def found(frames, way, check):
        [model] = {run.source.label for run in study.runs if run.source.files[0].name.startswith(f"{frames}{way}")}
        row = rows_of(tmp_path / "r.md", model)[check]
        notes = (tmp_path / "r.md").read_text().partition(f"{model} under each check")[2].partition("\n## ")[0]
        words = notes.partition(f"\n{check.rstrip('‡')}: ")[2].partition("\n")[0]
        assert "†" not in notes
        return [row["n"], row["Score"], row.get("Plain on these"), row.get("Change")], words

    cells, words = found(8, "frames", "One frame")
    assert cells == ["40", "10.0", "100.0", "-90.0"] and words.startswith("the score clearly falls, by 90.0 points")
    cells, words = found(8, "frames", "Shuffled")
    assert cells == ["40", "95.0", "100.0", "-5.0"] and words.startswith("no clear change. That does not prove")
    assert "a loss of up to" in words and "little to lose" not in words
    cells, words = found(8, "native", "Shuffled")
    assert cells == ["40", "0.0", "90.0", "-90.0"] and "the order of the frames matters" in words
    cells, words = found(16, "frames", "One frame")
    assert cells == ["40", "100.0", "10.0", "+90.0"] and "clearly rises" in words and "little to lose" not in words
    assert found(16, "frames", "Shuffled")[1].endswith("so it has little to lose.")
    cells, words = found(16, "native", "Shuffled‡")
    assert cells == ["40", "50.0", "100.0", "+0.0"] and words.endswith("the 20 questions that both runs answered.")
    cells, words = found(32, "frames", "Shuffled")
    assert cells == ["40", "25.0", None, None] and words.startswith("no plain run with the same model and settings")


def test_the_checks_of_time_change_no_ranking_and_no_average(tmp_path):
    for task, outcomes in {"one": [1, 1, 1, 0], "two": [1, 1, 0, 0], "three": [0, 0, 0, 0]}.items():
        write_outcomes(tmp_path / f"plain/{task}.jsonl", "m", task, outcomes)
    for task in ("one", "two"):
        write_outcomes(tmp_path / f"shuffled/{task}.jsonl", "m", task, [1, 1, 1, 1], condition="shuffled")
    standings = Results(load_runs(tmp_path).runs).standings()
    assert {row: cell.mean for row, cell in standings.summary.items()} == {"m": pytest.approx(5 / 12)}
    assert [list(standings.columns[task]) for task in ("one", "one_shuffled")] == [["m"], ["m"]]
