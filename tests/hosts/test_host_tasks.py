"""lmms-eval's own tasks as spatial_NAME, held against the same tasks as the host runs them."""

import hashlib
import json
from collections import Counter

import pytest

from spatial_tasks import evaluate, load_runs
from spatial_tasks.catalog.names import our_offers
from support.host import BIN, records_in, results_in, run
from support.host_data import WITH_REAL_ROWS, real_rows
from support.host_oracle import distinct, oracle
from support.host_rows import MADE_UP, OMNISPATIAL

pytestmark = pytest.mark.slow
LOG = ("--log_samples", "--output_path")
FORMS = (
    *("{0}", "({0})", "Answer: {0}", "{0}.", "The answer is {0}.", "<answer>{0}</answer>", "**{0}**", "{0}, not A."),
    *("<think>It may be A.</think>{0}", "Based on the image, {0}", "I cannot tell.", "", "2", "1,200", "about 1.5 m"),
)
# SITE's scorer draws an option at random for the others.
READ_BY_SITE = ("{0}", "({0})", "Answer: {0}", "{0}.", "{0}, not A.", "<think>It may be A.</think>{0}")
IN_PERCENT = ("sparbench", "site_bench_image", "site_bench_video")
CASES = [
    *(pytest.param(name, MADE_UP.get, id=name) for name in MADE_UP if name != "revsi_32_frame"),
    *(pytest.param(name, real_rows, id=f"{name}-real") for name in WITH_REAL_ROWS),
]


def messy(name):
    # SPAR's scorer gives an empty reply full marks, and ours never does.
    forms = READ_BY_SITE if "site" in name else [form for form in FORMS if form or name != "sparbench"]

    def reply(asked):
        first, second, *_ = hashlib.sha256(asked.text.encode()).digest()
        return forms[first % len(forms)].format("AB"[second % 2])

    return reply


def sent(asked, *, with_pixels):
    shape = [part if isinstance(part, str) else "image" for part in asked.parts]
    if not with_pixels:  # Our frames are JPEGs, and the host's wrapper takes its own number of them.
        shape = [part for part in shape if part != "image"]
    return shape, asked.images if with_pixels else [], asked.settings.get("max_tokens")


@pytest.mark.parametrize(("name", "rows_of"), CASES)
def test_the_prompt_and_the_official_score_are_the_hosts(host_data, endpoint, lmms_eval, tmp_path, name, rows_of):
    host_data.add(name, rows_of(name))
    endpoint.reply, has_video = messy(name), name in ("vsibench", "site_bench_video")
    model = ("--model_args", f"{endpoint.model_args},max_frames_num=2") if has_video else ()
    done = lmms_eval("--tasks", name, *model, *LOG, "theirs")
    assert done.returncode == 0, done.output
    theirs, endpoint.asked = endpoint.asked, []
    done = lmms_eval("--tasks", f"spatial_{name}", *model, *LOG, "ours")
    assert done.returncode == 0, done.output

    ours = [sent(asked, with_pixels=not has_video) for asked in endpoint.asked]
    hosts = [sent(asked, with_pixels=not has_video) for asked in theirs]
    if name == "mindcube_tiny" and rows_of is real_rows:  # The host shows no image where the prompt has no <image>.
        assert all(shape.count("image") > 1 for shape, _, _ in ours)
        ours = [(shape[-1:], [], limit) for shape, _, limit in ours]
    assert sorted(ours) == sorted(hosts)

    metric = our_offers()[f"spatial_{name}"].whole.description["host_metric"]
    figure = results_in(tmp_path / "theirs")[name][f"{metric},none"] / (100 if name in IN_PERCENT else 1)
    results = results_in(tmp_path / "ours")[f"spatial_{name}"]
    assert results["official_score,none"] == pytest.approx(figure, abs=1e-6)

    # The log of the host's own run gives both scores again.
    if name != "mmsi_bench":  # Its logs are read as runs of our own `mmsi`.
        [logged] = load_runs(tmp_path / "theirs").runs
        assert logged.summary.means["official_score"] == pytest.approx(figure, abs=1e-6)
        assert logged.summary.score.mean == pytest.approx(results["score,none"])

        # Compared on a machine without the host's data, where any replies that were saved to resume cannot be read.
        elsewhere = tmp_path / "elsewhere"
        elsewhere.mkdir()
        done = run(BIN / "spatial-tasks", "compare", tmp_path / "theirs", tmp_path / "ours", "--json", cwd=elsewhere)
        if name == "mindcube_tiny":  # The host logs no ids.
            assert (done.returncode, "do not give their questions the same ids" in done.stderr) == (1, True)
            return
        assert done.returncode == 0, done.output
        # The two runs have the same replies, so the gap between their figures is that between the scorers.
        [gap] = [one["gap"] for one in json.loads(done.stdout)["comparisons"]]
        assert (gap["different_replies"], gap["replies"], gap["questions"]) == (0, 0, 0)
        assert gap["reading"] + gap["weighting"] == pytest.approx(results["score,none"] - figure, abs=1e-6)


@pytest.mark.parametrize(("name", "rows_of"), CASES)
def test_an_oracle_scores_1_and_a_constant_wins_no_rotated_question(
    host_data, endpoint, lmms_eval, monkeypatch, tmp_path, name, rows_of
):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "2")
    rows, whole = distinct(rows_of(name)), f"spatial_{name}"
    if name == "blink":
        rows += [one for one in MADE_UP[name] if one["sub_task"] not in {row["sub_task"] for row in rows}]
    host_data.add(name, rows)
    tasks = [whole, *(f"{whole}_{condition}" for condition in our_offers()[whole].whole.conditions)]
    endpoint.reply = oracle(rows)
    done = lmms_eval("--tasks", ",".join(tasks), *LOG, "oracle")
    assert done.returncode == 0, done.output
    results = results_in(tmp_path / "oracle")
    assert {task: results[task]["score,none"] for task in tasks} == dict.fromkeys(tasks, pytest.approx(1))
    assert results[f"{whole}_circular"].get("official_score,none") is None

    endpoint.reply = lambda asked: "A"
    assert lmms_eval("--tasks", f"{whole}_circular", *LOG, "constant").returncode == 0
    rotated = [record for record in records_in(tmp_path / "constant", f"{whole}_circular") if record["rotations"] > 1]
    assert len(rotated) >= len(rows) / 2
    assert {record["id"] for record in rotated if not record["score"]} == {record["id"] for record in rotated}


def test_omnispatial_has_the_hosts_prompt_and_figure(host_data, endpoint, monkeypatch, tmp_path):
    """It needs a process of its own, since the Hub's client reads its variables as it is imported."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    host_data.add("omnispatial_test", OMNISPATIAL)
    endpoint.reply = lambda asked: "It is the sofa."
    flags = ["--model", "openai", "--model_args", endpoint.model_args, *LOG, "runs"]
    done = run(BIN / "lmms_eval", "--tasks", "omnispatial_test,spatial_omnispatial_test", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.output
    assert set(Counter(repr(sent(asked, with_pixels=True)) for asked in endpoint.asked).values()) == {2}
    results = results_in(tmp_path / "runs")
    ours = results["spatial_omnispatial_test"]
    assert ours["official_score,none"] == results["omnispatial_test"]["omnispatial,none"] == 0.5  # Its default is A.
    assert ours["score,none"] == 0.25


def test_sparbench_gives_a_right_depth_nothing_in_the_host_and_full_marks_here(host_data):
    host_data.add("sparbench", MADE_UP["sparbench"])
    study = evaluate(lambda conversations: ["1.5"] * len(conversations), "spatial_sparbench_low", name="m")
    assert study.runs[0].summary.means == {"score": 1, "official_score": 0}
