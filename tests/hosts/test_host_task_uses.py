"""What users do with a task of lmms-eval's as spatial_NAME, beyond a plain run."""

import io
import sys

import pyarrow.parquet as pq
import pytest

from spatial_tasks import SpatialTasksError, evaluate, load_runs
from spatial_tasks.catalog.names import suites
from spatial_tasks.catalog.specs import get_spec
from spatial_tasks.checks.audit import check_task
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import load_task
from support.command import refusal
from support.files import encoded, jsonl, write, zipped
from support.host import BIN, as_if_fresh, records_in, results_in, run, two_processes, varied
from support.host_data import drawn, walk
from support.host_oracle import oracle
from support.host_rows import MADE_UP

pytestmark = pytest.mark.slow
LOG = ("--log_samples", "--output_path")
VSI, CV = MADE_UP["vsibench"], MADE_UP["cv_bench"]
THEIR_TASK = """
task: rooms
dataset_path: json
dataset_kwargs: {data_files: {test: rooms.jsonl}}
test_split: test
output_type: generate_until
doc_to_visual: !function rooms.images
doc_to_text: "{{query}}\\nA. {{picks[0]}}\\nB. {{picks[1]}}"
doc_to_target: truth
process_results: !function rooms.mark
generation_kwargs: {max_new_tokens: 7}
metric_list: [{metric: acc, aggregation: !function rooms.overall, higher_is_better: true}]
"""
THEIR_CODE = """
from statistics import fmean
from PIL import Image

def images(doc):
    return [Image.open(doc["photo"])]

def mark(doc, replies):
    letter = doc["truth"] if isinstance(doc["truth"], str) else "AB"[doc["truth"]]
    return {"acc": {"floor": doc["floor"], "score": float(replies[0] == letter)}}

def overall(marks):
    floors = {one["floor"] for one in marks}
    return fmean(fmean(one["score"] for one in marks if one["floor"] == floor) for floor in floors)
"""
DESCRIPTION = """
host_task: rooms
fields: {question: query, options: picks, gold: truth, categories: floor, cluster: photo}
gold_is: index_from_0
weighting: floor
"""


@pytest.fixture
def rooms(host_data, tmp_path):
    """Writes a task of the host's that we have never seen, with one question upstairs and three downstairs."""

    def call(golds):
        rows = [
            {"query": f"Which is nearer to door {n}?", "picks": ["cup", "jar"], "truth": gold, "photo": f"{n}.png"}
            | {"floor": "down" if n else "up"}
            for n, gold in enumerate(golds)
        ]
        for row in rows:
            write(tmp_path / row["photo"], encoded(drawn(row["photo"])))
        write(tmp_path / "rooms.jsonl", jsonl(rows))
        write(tmp_path / "theirs/rooms.py", THEIR_CODE.encode())
        write(tmp_path / "theirs/rooms.yaml", THEIR_TASK.encode())

    return call


def test_another_benchmark_takes_one_yaml_file(rooms, endpoint, lmms_eval, tmp_path):
    rooms([1, 0, 0, 1])
    write(tmp_path / "theirs/described.yaml", DESCRIPTION.encode())
    endpoint.reply = lambda asked: "B" if "door 0" in asked.text else "It is the jar."
    tasks = "rooms,spatial_rooms,spatial_rooms_circular,spatial_rooms_blind"
    done = lmms_eval("--tasks", tasks, "--include_path", "theirs", *LOG, "runs")
    assert done.returncode == 0, done.output
    results = results_in(tmp_path / "runs")
    assert results["spatial_rooms"]["official_score,none"] == results["rooms"]["acc,none"] == 0.5
    assert results["spatial_rooms"]["score,none"] == pytest.approx((1 + 1 / 3) / 2)
    assert results["spatial_rooms_circular"]["score,none"] == pytest.approx((0 + 1 / 3) / 2)
    assert {asked.settings["max_tokens"] for asked in endpoint.asked} == {7}
    assert sum(not asked.colours for asked in endpoint.asked) == 4


def test_a_task_with_no_description_works_if_its_fields_are_beyond_doubt(rooms, endpoint, lmms_eval, tmp_path):
    rooms("BBBB")
    done = lmms_eval("--tasks", "spatial_rooms", "--include_path", "theirs", *LOG, "runs")
    assert done.returncode == 0, done.output
    results = results_in(tmp_path / "runs")["spatial_rooms"]
    assert (results["score,none"], results["official_score,none"]) == (1, 1)
    assert [len(asked.colours) for asked in endpoint.asked] == [1] * 4


def test_a_mean_that_is_not_the_hosts_overall_is_not_called_official(rooms, lmms_eval, tmp_path):
    rooms("BAAA")
    done = lmms_eval("--tasks", "spatial_rooms", "--include_path", "theirs", *LOG, "runs")
    assert "is 0.5, and its marks come to 0.25" in done.output
    assert not isinstance(results_in(tmp_path / "runs")["spatial_rooms"].get("official_score,none"), float)
    assert load_runs(tmp_path / "runs").runs[0].summary.means == {"score": 0.25, "host_score": 0.25}


def test_a_task_in_doubt_says_which_lines_to_write(rooms, endpoint, lmms_eval):
    rooms([1, 0, 0, 1])
    done = lmms_eval("--tasks", "spatial_rooms", "--include_path", "theirs")
    assert (bool(done.returncode), endpoint.asked) == (True, [])
    assert all(line in done.output for line in ("`gold_is:`", "question: query", "host_task: rooms"))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("vsibench_blind", "Use spatial_vsibench_blind."),
        ("spatial_where2place", "points or boxes"),
        ("spatial_refspatial_location_blind", "points or boxes"),
        ("spatial_blink_mirror", "Choose one of _blind, _circular, _cot."),
    ],
)
def test_a_name_that_is_not_offered_is_explained(lmms_eval, name, words):
    done = lmms_eval("--tasks", name)
    assert done.returncode and words in " ".join(done.output.split())
    with pytest.raises(SpatialTasksError, match=words):
        get_spec(name)


def test_a_limited_run_has_every_task_and_a_blind_one_needs_no_video(host_data, hub, lmms_eval):
    rows = [row | {"id": f"{row['id']}-{n}", "scene_name": f"{row['id']}-{n}"} for row in VSI for n in range(3)]
    host_data.add("vsibench", rows, video=None)
    assert lmms_eval("--tasks", "spatial_vsibench_blind", "--limit", 8, *LOG, "runs").returncode == 0
    [blind] = load_runs(host_data.folder / "runs").runs
    assert (len(blind.summary.breakdowns["task"]), hub.requests) == (8, [])


def test_videos_come_from_the_archives_of_the_hosts_data_set(host_data, hub, spatial_tasks):
    host_data.add("vsibench", VSI, video=None)
    task = load_task("spatial_vsibench")
    (host_data.folder / "nyu-visionx").rename(host_data.folder / "loaded")  # The rows now seem to be from the Hub.
    videos = {f"scans/room{n}.mp4": walk(n) for n in range(3)}
    first, *others = videos
    files = {"a.zip": zipped({first: videos[first]}), "b.zip": zipped({name: videos[name] for name in others})}
    hub.commit("nyu-visionx/VSI-Bench", files)
    media = task.spec.served(task.options).media()
    media.prepare([first])
    assert (len(media.open(first)), hub.paths("b.zip")) == (32, [])
    with pytest.raises(SpatialTasksError, match=r"scans/attic\.mp4"):
        media.prepare(["scans/attic.mp4"])
    spatial_tasks("fetch", "spatial_vsibench")
    assert [len(media.open(name)) for name in others] == [32, 32]


def test_check_and_a_dry_run_download_no_rows(host_data, hub, spatial_tasks):
    hub.commit("nyu-visionx/CV-Bench", {"test.parquet": bytes(7_000_000)})
    assert "has not been fetched" in check_task("spatial_cv_bench", TaskOptions())["error"]
    assert hub.requests == []
    [survey] = spatial_tasks("fetch", "spatial_cv_bench", "--dry-run", "--json")
    assert (survey["bytes"], hub.paths("test.parquet")) == (7_000_000, [])


def answer_a(conversations):
    return ["(A)"] * len(conversations)


def test_each_tasks_own_number_of_frames_is_the_default(everything, host_data, spatial_tasks, writable_hub):
    host_data.add("vsibench", VSI)
    tasks = ["spatial_vsibench", "sibench", "mmsi"]
    evaluate(answer_a, tasks, name="m", output="runs")
    published = spatial_tasks("publish", "runs", "--repo", "me/results", "--dry-run")
    assert "spatial_vsibench" in published and "frames" not in published.replace('"frames"', "")
    evaluate(answer_a, tasks, name="m", output="runs", frames=2)
    table = load_runs("runs").table()
    assert sorted(table.index) == ["m (frames 2)", "m (frames default)"]
    assert table[tasks].notna().all(axis=None)


def test_a_variant_is_not_averaged_beside_its_benchmark(host_data):
    host_data.add("vsibench", VSI).add("vsibench_debiased", VSI[:9]).add("cv_bench", CV)
    study = evaluate(
        answer_a, ["spatial_vsibench", "spatial_vsibench_debiased", "spatial_cv_bench"], name="m", frames=1
    )
    scores = study.table().loc["m"]
    assert scores["Average"] == pytest.approx((scores["spatial_vsibench"] + scores["spatial_cv_bench"]) / 2)


def test_a_second_command_asks_only_what_is_left(host_data, endpoint, lmms_eval, monkeypatch, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "2")
    host_data.add("vsibench", VSI)
    endpoint.reply = lambda asked: None if "sofa" in asked.text else varied(asked)
    lmms_eval("--tasks", "spatial_vsibench", *LOG, "runs")
    next(tmp_path.rglob("*_samples_*")).unlink()
    endpoint.reply = varied
    assert lmms_eval("--tasks", "spatial_vsibench", *LOG, "runs").returncode == 0
    again = records_in(tmp_path / "runs", "spatial_vsibench")
    assert {("sofa" in record["question"], "resumed" in record) for record in again} == {(True, False), (False, True)}
    assert all(record["official_score"] is not None for record in again)


def test_two_processes_give_the_records_of_one(host_data, endpoint, lmms_eval, monkeypatch, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "2")
    monkeypatch.setenv("SPATIAL_TASKS_RESUME", "0")
    host_data.add("vsibench", VSI).add("cv_bench", CV)
    endpoint.reply, tasks = varied, ["spatial_vsibench", "spatial_cv_bench_circular"]
    assert lmms_eval("--tasks", ",".join(tasks), *LOG, "one").returncode == 0
    flags = ["--model", "openai", "--model_args", endpoint.model_args, "--tasks", ",".join(tasks), *LOG, "two"]
    done = run(*two_processes(sys.executable), BIN / "lmms_eval", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.output
    for task in tasks:
        one, two = (as_if_fresh(records_in(tmp_path / folder, task)) for folder in ("one", "two"))
        assert one == two


@pytest.fixture
def cv_run(host_data):
    """The folder of a run of `evaluate()`, in which every reply is A."""
    host_data.add("cv_bench", CV)
    evaluate(answer_a, "spatial_cv_bench", name="m", output="runs")
    return host_data.folder / "runs"


def test_a_run_is_scored_and_published_without_its_questions(cv_run, spatial_tasks, writable_hub):
    summary = spatial_tasks("score", cv_run, "--json")
    assert (summary["score"], summary["official_score"]) == (pytest.approx(0.5), pytest.approx(3 / 7))
    spatial_tasks("publish", cv_run, "--repo", "me/results", "--json")
    files = writable_hub.repos["datasets", "me/results"].files()
    tables = [pq.read_table(io.BytesIO(data)).to_pylist() for name, data in files.items() if name.endswith(".parquet")]
    assert sorted(map(len, tables)) == [1, 7] and "nearest" not in str(tables)
    write(cv_run / "published/items.parquet", next(data for name, data in files.items() if "items." in name))
    write(cv_run / "published/summary.parquet", next(data for name, data in files.items() if "summary." in name))
    again = spatial_tasks("score", cv_run / "published", "--json")
    assert (again["score"], again["official_score"]) == (summary["score"], summary["official_score"])


def test_the_report_has_its_images(cv_run, browse, spatial_tasks, tmp_path):
    spatial_tasks("report", cv_run, "--output", "report.html")
    page = browse(tmp_path / "report.html", "#task=spatial_cv_bench&view=questions")
    assert page.locator("img[src^='data:']").count() >= 7


def test_check_and_leaks_open_its_images(host_data, spatial_tasks, tmp_path):
    host_data.add("cv_bench", CV)
    report = check_task("spatial_cv_bench", TaskOptions())
    assert [report[key] for key in ("rows", "expected_rows", "media", "unreadable_media")] == [7, 2638, 7, []]
    write(tmp_path / "training/a.png", encoded(drawn("stove/0")))
    found = spatial_tasks("leaks", "training", "--task", "spatial_cv_bench", "--json")
    assert {"0", "1"} <= {leak["id"] for leak in found["leaks"]}


def test_an_export_keeps_its_prompts_and_weighting(host_data, monkeypatch, spatial_tasks):
    host_data.add("cv_bench", CV).add("sparbench", MADE_UP["sparbench"])
    assert "Only lmms-eval's own code can grade" in refusal(
        spatial_tasks, "export", "spatial_sparbench", "--output", "no"
    )
    spatial_tasks("export", "spatial_cv_bench", "--output", "exported")
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(host_data.folder / "exported"))
    ours, exported = load_task("spatial_cv_bench"), load_task("spatial_cv_bench_export")
    assert exported.origin.weighting == ("type", "source")
    for id_, item in ours.items.items():
        assert exported.prompt(exported.items[id_]).text == ours.prompt(item).text


def test_an_exported_task_for_an_older_host_gets_both_scores(host_data, endpoint, lmms_eval, spatial_tasks):
    host_data.add("cv_bench", CV)
    spatial_tasks("export", "spatial_cv_bench", "--for", "lmms-eval", "--output", "exported")
    endpoint.reply = lambda asked: "(A)"
    done = lmms_eval("--tasks", "spatial_cv_bench_portable", "--include_path", "exported", *LOG, "runs")
    assert done.returncode == 0, done.output
    summary = spatial_tasks("score", "runs", "--json")
    assert (summary["score"], summary["official_score"]) == (pytest.approx(0.5), pytest.approx(3 / 7))


def test_vlmevalkit_asks_it_too(host_data, endpoint, in_vlmeval, spatial_tasks):
    host_data.add("cv_bench", CV)
    endpoint.reply = lambda asked: "(A)"
    model = ["--model", "m", "--base-url", f"{endpoint.url}/v1", "--key", "none"]
    done = in_vlmeval(*model, "--work-dir", "out", "--data", "spatial_cv_bench")
    assert done.returncode == 0, done.output
    summary = spatial_tasks("score", "out", "--json")
    assert (summary["score"], summary["official_score"]) == (pytest.approx(0.5), pytest.approx(3 / 7))


def test_revsi_averages_its_subtypes_as_the_host_does(host_data, endpoint, lmms_eval, monkeypatch, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "2")
    host_data.add("revsi_32_frame", rows := MADE_UP["revsi_32_frame"])
    endpoint.reply = lambda asked: "0" if "and chairs" in asked.text else oracle(rows)(asked)
    done = lmms_eval("--tasks", "spatial_revsi_32_frame", *LOG, "runs")
    assert done.returncode == 0, done.output
    results = results_in(tmp_path / "runs")["spatial_revsi_32_frame"]
    assert results["score,none"] == results["official_score,none"] == pytest.approx(6.5 / 7)


def test_one_command_runs_both_suites_and_one_more_gives_the_table(everything, host_data, lmms_eval, spatial_tasks):
    for name, rows in MADE_UP.items():
        host_data.add(name, rows)
    done = lmms_eval("--tasks", "spatial_suite,spatial_easi", *LOG, "runs")
    assert done.returncode == 0, done.output
    table = load_runs(host_data.folder / "runs").table()
    assert list(table.index) == ["scripted"]
    assert set(table) == {*suites()["spatial_suite"], *suites()["spatial_easi"], "Average"}
    assert "not the default" not in spatial_tasks("table", "runs")
