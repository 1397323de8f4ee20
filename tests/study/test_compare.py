"""`spatial-tasks compare`."""

from collections import Counter

import pytest
from statsmodels.stats.multitest import multipletests

from spatial_metrics.uncertainty import holm, paired_difference
from spatial_tasks.record import Record
from support.command import refusal
from support.files import jsonl, read_jsonl, write
from support.runs import FAILED, right_at, write_run


@pytest.fixture
def compare(everything, spatial_tasks):
    return lambda *arguments: spatial_tasks("compare", *arguments, "--json")["comparisons"]


def test_the_difference_is_paired_by_id_and_clustered(compare, tmp_path, spatial_tasks):
    weak, strong = (
        write_run(tmp_path / f"{name}.jsonl", "spatial_demo", right_at(share))
        for name, share in [("weak", 0.2), ("strong", 0.9)]
    )
    one, two = read_jsonl(weak), read_jsonl(strong)
    strong.write_text("".join(reversed(strong.read_text().splitlines(True))))
    [result] = compare(weak, strong)
    expected = paired_difference(
        first=[r["score"] for r in two], second=[r["score"] for r in one], clusters=[r["cluster"] for r in one]
    )
    assert (result["difference"], *result["ci95"], result["p_value"]) == pytest.approx(
        (expected.mean, *expected.ci95, expected.p_value)
    )
    assert sorted(result["gained"]) == sorted(a["id"] for a, b in zip(one, two, strict=True) if b["score"] > a["score"])
    assert (result["lost"], result["protocol"], result["is_gain_from_vision"]) == ([], [], False)
    rows = list(result["breakdowns"]["category"].values())
    assert [row["p_adjusted"] for row in rows] == pytest.approx(
        multipletests([row["p_value"] for row in rows], method="holm")[1]
    )
    assert "strong is better than weak" in spatial_tasks("compare", weak, strong)
    assert "mine is worse than strong" in spatial_tasks("compare", strong, f"mine={weak}")
    assert "not clearly better or worse" in spatial_tasks("compare", weak, weak)


def test_holm_is_statsmodels():
    values = [0.04, 0.001, 0.03, 0.03, 0.6, 0.011]
    assert holm(values) == pytest.approx(multipletests(values, method="holm")[1])


def test_all_pairs_of_a_task_are_adjusted_together_whichever_are_shown(compare, tmp_path):
    runs = [write_run(tmp_path / f"{share}.jsonl", "spatial_demo", right_at(share)) for share in (0.2, 0.5, 0.9)]
    every = compare(*runs, "--all-pairs")
    assert [result["p_adjusted"] for result in every] == holm([result["p_value"] for result in every])
    assert compare(*runs) == every[:2]


def test_differences_in_protocol_come_first(compare, spatial_tasks, tmp_path, monkeypatch):
    first = write_run(tmp_path / "a.jsonl", "sibench", temperature=0, max_new_tokens=9)
    first.write_text(
        first.read_text().replace('"task_version": 3', '"task_version": 0').replace('"sha256:', '"unverified:')
    )
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "8")
    second = write_run(tmp_path / "b.jsonl", "sibench", temperature=1, max_new_tokens=9)
    found = {
        entry["what"].partition(" (id")[0]: (entry["baseline"], entry["run"])
        for entry in compare(first, second)[0]["protocol"]
    }
    assert list(found) == ["data revision", "task and scorer version", "frames", "temperature", "prompt, in 2 of 23"]
    assert (found["frames"], found["temperature"]) == (("30", "8"), ("0", "1"))
    assert "receive 8 distinct" in found["prompt, in 2 of 23"][1]
    printed = spatial_tasks("compare", first, second)
    assert printed.index("temperature") < printed.index("95% interval")


@pytest.mark.parametrize("order", [1, -1])
def test_sighted_against_blind_is_the_gain_from_vision(compare, spatial_tasks, tmp_path, order):
    runs = [
        write_run(tmp_path / "s.jsonl", "mmsi", model="m"),
        write_run(tmp_path / "b.jsonl", "mmsi_blind", lambda _: "A", model="m"),
    ]
    assert "The gain from vision is +72.7 points" in spatial_tasks("compare", *runs[::order])
    other = write_run(tmp_path / "o.jsonl", "mmsi_blind", model="another")
    assert not compare(runs[0], other)[0]["is_gain_from_vision"]


def test_other_questions_are_refused_unless_the_intersection_is_asked_for(compare, tmp_path):
    whole = write_run(tmp_path / "whole.jsonl", "mmsi")
    part = write_run(tmp_path / "part.jsonl", "mmsi", lambda item: FAILED if item.id == "10" else "A", limit=8)
    assert "3 of the 11 questions of whole are not in part" in refusal(compare, whole, part)
    answered = sum(not record["failed"] for record in read_jsonl(part))
    assert compare(whole, part, "--intersect")[0]["n"] == answered
    assert "Compare runs of one benchmark" in refusal(
        compare, whole, write_run(tmp_path / "q.jsonl", "spatialmqa"), "--intersect"
    )
    assert "only one run" in refusal(compare, whole)
    assert "has no paper_score" in refusal(compare, whole, whole, "--metric", "paper_score")


def test_failures_are_pointed_out(compare, tmp_path):
    broken = write_run(tmp_path / "broken.jsonl", "mmsi", lambda item: FAILED if item.id == "10" else item.target)
    [result] = compare(write_run(tmp_path / "whole.jsonl", "mmsi"), broken)
    assert result["lost"] == ["10"]
    assert "1 requests of broken failed" in result["notes"][1]


def test_the_same_id_in_another_split_is_another_question(compare, tmp_path):
    test, dev = (
        write_run(tmp_path / "t.jsonl", "spatialmqa", limit=4),
        write_run(tmp_path / "d.jsonl", "spatialmqa_dev"),
    )
    dev.write_text(dev.read_text().replace("1.jpg", "9.jpg"))
    assert "no question in common" in refusal(compare, test, dev, "--intersect")


def test_a_circular_question_is_one_value(compare, tmp_path):
    circular = write_run(tmp_path / "c.jsonl", "mmsi_circular", lambda item: "A" if item.id == "4" else item.target)
    [result] = compare(write_run(tmp_path / "p.jsonl", "mmsi"), circular)
    assert (result["n"], result["lost"]) == (11, ["4"])


@pytest.mark.parametrize(
    ("run", "is_its_agent"),
    [
        ({"model": "any name", "backbone": "m"}, True),
        ({"model": "m + SpatialAgent (react)", "backbone": "other"}, False),
        # As spatial-tasks 0.1 stored them, with no backbone.
        ({"model": "org/m + SpatialAgent (react)"}, True),
        ({"model": "m-spatial_agent-react-0a1b2c"}, True),
        ({"model": "m2 + SpatialAgent (react)"}, False),
    ],
)
def test_an_agent_is_paired_with_the_backbone_that_it_recorded(compare, tmp_path, run, is_its_agent):
    plain = write_run(tmp_path / "plain.jsonl", "mmsi", model="org/m")
    trace = {"paradigm": "react", "tools": [], "steps": [{"kind": "model", "text": "B", "seconds": 1}]}
    agent = write(tmp_path / "agent.jsonl", jsonl(row | {"run": run, "trace": trace} for row in read_jsonl(plain)))
    assert compare(plain, agent)[0]["is_gain_from_agent"] == is_its_agent


@pytest.fixture
def suites(everything, tmp_path):
    """Two models' folders, each with two tasks, a circular run and a blind one."""
    for model, share in (("base", 0.2), ("tuned", 0.9)):
        for task in ("mmsi", "mmsi_circular", "mmsi_blind", "spatialmqa"):
            write_run(tmp_path / model / f"1_samples_{task}.jsonl", task, right_at(share), model=model)
    return tmp_path / "base", tmp_path / "tuned"


def pairs(results):
    return sorted((result["task"], result["baseline"], result["run"]) for result in results)


def test_whole_suites_are_paired_like_with_like(compare, suites, spatial_tasks):
    on_mmsi = [
        ("mmsi", "base", "tuned"),
        ("mmsi", "base (blind)", "base"),
        ("mmsi", "tuned (blind)", "tuned"),
        ("mmsi_blind", "base (blind)", "tuned (blind)"),
        ("mmsi_circular", "base (circular)", "tuned (circular)"),
    ]
    assert pairs(compare(*suites, "--task", "mmsi")) == on_mmsi
    assert pairs(compare(*suites)) == [*on_mmsi, ("spatialmqa", "base", "tuned")]
    assert pairs(compare(*suites, "--task", "spatial_suite")) == pairs(compare(*suites))
    assert ("spatialmqa", "tuned", "base") in pairs(compare(suites[1], suites[1].parent))
    assert "spatialmqa" in spatial_tasks("compare", *suites)


def test_every_pair_can_be_tested_with_seeds_pooled(compare, tmp_path):
    for model, seeds in {"a": [1], "b": [1], "c": [1, 2, 3]}.items():
        for seed in seeds:
            path = tmp_path / f"runs/{model}/{seed}.jsonl"
            write_run(path, "spatial_demo", right_at(0.5, f"{model}{seed}"), model=model, run={"seed": seed})
    results = compare(tmp_path / "runs", "--all-pairs")
    assert [pair[1:] for pair in pairs(results)] == [("a", "b"), ("a", "c"), ("b", "c")]
    assert [result["p_adjusted"] for result in results] == holm([result["p_value"] for result in results])
    seeds = [record["score"] for path in (tmp_path / "runs/c").iterdir() for record in read_jsonl(path)]
    assert results[1]["run_score"] == pytest.approx(sum(seeds) / 96)
    assert "c is the mean of 3 seeds." in results[1]["notes"]
    assert [pair[1:] for pair in pairs(compare(tmp_path / "runs/c"))] == [
        ("c (seed 1)", f"c (seed {n})") for n in (2, 3)
    ]


def test_a_trial_does_not_stop_a_comparison(compare, tmp_path, caplog):
    for name in "ab":
        write_run(tmp_path / f"runs/{name}.jsonl", "spatial_demo")
    write_run(tmp_path / "runs/0.jsonl", "spatial_demo", model="a", limit=8, max_new_tokens=2, run={"limit": 8})
    assert pairs(compare(tmp_path / "runs")) == [("spatial_demo", "a", "b")]
    assert "left out a (max_new_tokens 2) on spatial_demo, as a trial" in caplog.text


def test_a_gain_below_the_best_constant_is_pointed_out(compare, spatial_tasks, tmp_path):
    guessers = [write_run(tmp_path / f"{n}.jsonl", "mmsi", right_at(n / 10), size=500) for n in (1, 2, 9)]
    below, above = compare(*guessers)
    assert below["p_adjusted"] < 0.05 and below["run_score"] < below["best_constant"] < above["run_score"]
    assert ["Neither run beats the best constant" in " ".join(one["notes"]) for one in (below, above)] == [True, False]
    assert "points, but neither beats the best constant answer." in spatial_tasks("compare", *guessers[:2])


def test_a_winner_that_the_authors_scorer_reverses_is_pointed_out(compare, tmp_path):
    plain = write_run(tmp_path / "plain.jsonl", "spatialscore_hard", right_at(0.6), size=200)
    tagged = write_run(
        tmp_path / "tagged.jsonl",
        "spatialscore_hard",
        lambda i: f"<answer>{i.target}</answer>" if i.options else f"Step 99 gives {i.target}",
        size=200,
    )
    [result] = compare(plain, tagged)
    assert result["difference"] > 0 and "By paper_score the order is reversed" in result["notes"][-1]


def test_each_question_is_visited_as_often_however_many_categories_there_are(compare, tmp_path, monkeypatch):
    record = read_jsonl(write_run(tmp_path / "one.jsonl", "spatial_demo", limit=1))[0] | {"benchmark": "items"}
    visits = Counter()

    def counting(self, name):
        visits[size] += name == "categories"
        return object.__getattribute__(self, name)

    monkeypatch.setattr(Record, "__getattribute__", counting, raising=False)
    for size in (50, 200):
        rows = [record | {"id": str(n), "categories": {"room": str(n)}, "task_size": size} for n in range(size)]
        path = write(tmp_path / f"{size}.jsonl", jsonl(rows))
        assert len(compare(path, path)[0]["breakdowns"]["room"]) == size
    assert 0 < visits[200] <= 4.1 * visits[50]


def test_the_judged_score_of_a_run_with_nothing_to_judge_is_its_score(compare, tmp_path):
    runs = write_run(tmp_path / "a.jsonl", "spatial_demo"), write_run(tmp_path / "b.jsonl", "spatial_demo")
    assert compare(*runs, "--metric", "judged_score")[0]["run_score"] == 1
    unread = write_run(tmp_path / "c.jsonl", "spatial_demo", right_at(0.5))
    assert "has no judged_score" in refusal(compare, runs[0], unread, "--metric", "judged_score")


def test_terminal_escapes_in_a_categorys_name_stay_text(spatial_tasks, tmp_path):
    name = "\x1b]0;title\x07[bold]room"
    for path in (write_run(tmp_path / f"runs/{model}.jsonl", "spatial_demo") for model in "ab"):
        write(path, jsonl(row | {"benchmark": "items", "categories": {name: name}} for row in read_jsonl(path)))
    for command in (["score"], ["compare"], ["table", "--by-category"]):
        printed = spatial_tasks(*command, tmp_path / "runs")
        assert "[bold]room" in printed and not {"\x1b", "\x07"} & set(printed)
