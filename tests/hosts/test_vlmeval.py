"""Our tasks in the real VLMEvalKit."""

import hashlib
import json
import os
import re
import signal
import sys

import pytest

from spatial_tasks.tasks import load_task
from support.files import ROOT, jsonl, read_jsonl, write
from support.host import ASKED_AGAIN, BIN, as_if_fresh, evaluate, oracle, run, two_processes
from support.layouts import mmsi_parquet
from support.servers import completion

FARM = ROOT / "tests/support/vlmeval_farm.py"
KEY = "a-key-of-the-farm-0123"
SMALL_FRESH = (
    f"import sys; sys.path.append({str(ROOT / 'tests')!r}); import pytest, support.generated\n"
    "support.generated.shrink_generated_tests(pytest.MonkeyPatch())\n"
)


@pytest.fixture
def vlmeval(in_vlmeval, endpoint):
    def call(*arguments, **options):
        model = ["--model", "m", "--base-url", f"{endpoint.url}/v1", "--key", KEY, "--retry", "1", "--api-nproc", "32"]
        return in_vlmeval(*model, "--work-dir", "out", *arguments, **options)

    return call


def metrics_in(folder):
    [status] = folder.rglob("status.json")
    return {name: found.get("metrics") for name, found in json.loads(status.read_text())["datasets"].items()}


def by_id(records):
    return {(record["id"], record["rotation"]): record for record in records}


def varied(asked):
    replies = ["A", "(B)", "The answer is C.", "yes", "2 m", "left of", "3", "No idea."]
    return replies[hashlib.sha256(asked.text.encode()).digest()[0] % len(replies)]


@pytest.mark.slow
def test_both_hosts_send_the_same_text_and_pixels_and_report_equal_scores(everything, vlmeval, endpoint, tmp_path):
    more = ["spatialscore_hard", "mmsi_circular", "mmsi_blind", "mmsi_overlap", "spatialmqa_2shot", "spatial_demo"]
    endpoint.reply = varied
    output = evaluate(["spatial_suite", *more], "openai", endpoint.model_args)
    sent, endpoint.asked = endpoint.asked, []
    done = vlmeval("--data", "spatial_suite", *more, "--local-media")
    assert done.returncode == 0, done.output
    assert sorted(repr((a.parts, a.images)) for a in endpoint.asked) == sorted(repr((a.parts, a.images)) for a in sent)

    reported = metrics_in(tmp_path / "out")
    assert set(reported) == {"spatialscore", "mmsi", "spatialmqa", "sibench", *more}
    for name, theirs in reported.items():
        ours = {key.removesuffix(",none"): value for key, value in output["results"][name].items()}
        ours = {key: value for key, value in ours.items() if "stderr" not in key and isinstance(value, float)}
        assert {key: theirs[key] for key in ours} == pytest.approx(ours)
        assert len(ours) > 4
        kept = by_id(read_jsonl(tmp_path / f"out/m/m_{name}_records.jsonl"))
        for key, record in by_id(sample["record"] for sample in output["samples"][name]).items():
            fields = set(record) - {"prompt", "run"}
            assert {field: kept[key][field] for field in fields} == json.loads(
                json.dumps({f: record[f] for f in fields})
            )
    assert len(re.findall(r"^sibench +0.00% \(0/23\) +- +score ", done.stdout, re.MULTILINE)) == 1
    assert 0 < reported["spatialscore"]["score"] < 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["spatial_fresh", "spatial_fresh_hard_planning", "spatial_fresh_video_planning_twin"])
def test_it_makes_the_same_fresh_questions_and_images_in_its_own_environment(
    small_fresh, vlmeval, endpoint, tmp_path, name
):
    endpoint.reply, task = oracle(name), load_task(name)
    code = f"{SMALL_FRESH}from spatial_tasks.cli import main; sys.argv.insert(1, 'vlmeval'); main()"
    done = vlmeval("--data", name, "--local-media", script=write(tmp_path / "script.py", code.encode()))
    assert done.returncode == 0, done.output
    assert metrics_in(tmp_path / "out")[name]["score"] == 1
    assert len(endpoint.asked) == len(task.requests(task.items.values()))


@pytest.mark.slow
def test_every_task_is_listed_and_each_kind_builds_and_asks_for_no_judge(everything, in_vlmeval, tmp_path):
    code = """
import json, sys, vlmeval.dataset as host, spatial_tasks
spatial_tasks.register()
spatial_tasks.register()
from spatial_tasks.catalog.specs import all_offers
assert host.SpatialTask.supported_datasets() == list(all_offers())
names = [name for name, offer in all_offers().items() if not (offer.part or "host_task" in offer.whole.description)]
names += ["mmsi_msr", "mmsi_msr_blind"]
built = [host.build_dataset(name) for name in names]
assert host.DATASET_CLASSES.count(host.SpatialTask) == 1 and "lmms_eval" not in sys.modules
print(json.dumps({d.dataset_name: [host.DATASET_TYPE(d.dataset_name), len(d.build_prompt(0))] for d in built}))
"""
    done = in_vlmeval(script=write(tmp_path / "script.py", (SMALL_FRESH + code).encode()))
    assert done.returncode == 0, done.output
    built = json.loads(done.stdout.splitlines()[-1])
    assert {"sibench_circular", "mmsi_msr_blind"} < built.keys()
    assert all(kind == "VQA" and (parts == 1) == name.endswith("_blind") for name, (kind, parts) in built.items())


def test_failures_are_counted_named_and_asked_again_and_no_key_is_kept(
    data, vlmeval, endpoint, tmp_path, spatial_tasks
):
    endpoint.reply = lambda asked: None if "dot" in asked.text or "senior" in asked.text else "B"
    done = vlmeval("--data", "spatialscore_hard", "spatialmqa", "no_such_task", "--verbose", "--judge-key", KEY)
    assert done.returncode == 1
    assert "every request of spatialmqa failed" in done.stderr.splitlines()[-1]
    assert "no_such_task is not valid" in done.stderr.splitlines()[-1]
    assert "spatialscore_hard is incomplete" in done.output
    assert metrics_in(tmp_path / "out")["spatialscore_hard"]["failed"] == 0.2
    assert KEY not in done.output
    assert not [
        file for file in (tmp_path / "out").rglob("*.*") if file.is_file() and KEY.encode() in file.read_bytes()
    ]

    endpoint.reply, endpoint.asked = lambda asked: "B", []
    assert vlmeval("--data", "spatialscore_hard").returncode == 0
    assert [len(asked.images) for asked in endpoint.asked[ASKED_AGAIN:]] == [2, 2]
    summary = spatial_tasks("score", tmp_path / "out/m/m_spatialscore_hard.xlsx", "--json")
    assert (summary["missing"], summary["failed"], summary["score"]) == (0, 0, 0.3)


def test_api_mode_scores_in_another_process(everything, vlmeval, endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("PRED_FORMAT", "json")
    done = vlmeval("--data", "mmsi", "--api-mode")
    assert done.returncode == 0, done.output
    assert metrics_in(tmp_path / "out")["mmsi"]["score"] == pytest.approx(3 / 11)


def test_api_mode_cannot_swap_in_a_wrappers_prompt(everything, vlmeval, endpoint):
    done = vlmeval("--data", "mmsi", "--api-mode", "--custom-prompt", "internvl3")
    assert (done.returncode, endpoint.asked) == (1, [])
    assert "would replace the prompt of mmsi" in done.stderr.splitlines()[-1]


def test_a_later_run_in_the_folder_does_not_change_an_earlier_ones_settings(
    everything, vlmeval, spatial_tasks, tmp_path
):
    assert vlmeval("--data", "mmsi", "--max-tokens", "9").returncode == 0
    assert vlmeval("--data", "mmsi_cot", "--max-tokens", "77").returncode == 0
    for runs in ([tmp_path / "out"], sorted((tmp_path / "out/m").glob("*.xlsx"))):
        [result] = spatial_tasks("compare", *runs, "--json")["comparisons"]
        assert {"what": "max_new_tokens", "baseline": "9", "run": "77"} in result["protocol"]


def test_replies_to_other_frames_are_not_reused(everything, vlmeval, endpoint, monkeypatch):
    monkeypatch.setenv("PRED_FORMAT", "tsv")
    for frames in ("2", "3"):
        monkeypatch.setenv("SPATIAL_TASKS_FRAMES", frames)
        assert vlmeval("--data", "sibench_occlusion").returncode == 0
    assert [len(asked.images) for asked in endpoint.asked] == [2, 3]


def test_replies_that_a_workbook_damages_are_recovered_or_flagged(
    data, in_vlmeval, tmp_path, monkeypatch, spatial_tasks
):
    long = "Let me think. " * 3000 + "Final answer: B"
    replies = ["None", "N/A", "=1+1", "2.50", "https://x.test/" + "y" * 2100, long, "", "a\r\nb\x07", "null", "007"]
    monkeypatch.setenv("REPLIES", str(write(tmp_path / "replies.json", json.dumps(replies).encode())))
    folder = tmp_path / "outputs/replaying"
    workbook, records = (
        folder / "replaying_spatialscore_hard.xlsx",
        folder / "replaying_spatialscore_hard_records.jsonl",
    )

    def read_back():
        spatial_tasks("score", workbook, "--items", tmp_path / "items.jsonl")
        return read_jsonl(tmp_path / "items.jsonl")

    for _ in range(2):  # The second run reuses the replies.
        done = in_vlmeval("--data", "spatialscore_hard", "--model", "replaying", script=FARM)
        assert [record["response"] for record in read_jsonl(records)] == replies, done.output
        assert [record["response"] for record in read_back()] == replies
        records.rename(tmp_path / "aside")
        alone = read_back()
        (tmp_path / "aside").rename(records)
        assert [number for number, record in enumerate(alone) if record["failed"]] == [5]
        assert [record["response"] for record in alone[:4]] == replies[:4]


@pytest.mark.slow
def test_two_processes_give_the_records_of_one(everything, in_vlmeval, vlmeval_bin, tmp_path):
    tasks = ["mmsi", "spatialscore_hard_circular"]
    arguments = ["--data", *tasks, "--model", "scripted", "--work-dir"]
    assert in_vlmeval(*arguments, "one", script=FARM).returncode == 0
    done = run(*two_processes(vlmeval_bin / "python"), FARM, *arguments, "two", cwd=tmp_path)
    assert done.returncode == 0, done.output
    for task in tasks:
        one, two = (read_jsonl(tmp_path / f"{n}/scripted/scripted_{task}_records.jsonl") for n in ("one", "two"))
        assert as_if_fresh(one) == as_if_fresh(two)
        assert len({record["response"] for record in one}) > 1
    assert metrics_in(tmp_path / "one") == metrics_in(tmp_path / "two")


def test_a_wrapper_that_keeps_one_image_is_stopped_and_a_limit_fetches_only_its_rows(data, in_vlmeval, tmp_path):
    first, *others = load_task("spatialmqa").items.values()
    for path in {item.media[0] for item in others} - set(first.media):
        (data / "spatialmqa" / path).unlink()
    write(data / "mmsi/MMSI_Bench.parquet", mmsi_parquet())
    arguments = ["--data", "mmsi", "spatialmqa", "--model", "first_image_only"]
    done = in_vlmeval(*arguments, "--limit", "1", script=FARM)
    assert "would show the model only the first of a question's" in done.output
    reported = metrics_in(tmp_path / "outputs")
    assert (reported["mmsi"], reported["spatialmqa"]["n"], reported["spatialmqa"]["missing"]) == (
        None,
        1,
        3,
    )


def test_both_hosts_send_and_record_the_same_added_texts(vlmeval, endpoint, tmp_path, monkeypatch, spatial_tasks):
    assert vlmeval("--data", "spatial_demo_blind").returncode == 0  # Its replies must not be reused.
    monkeypatch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", "Think first.")
    monkeypatch.setenv("SPATIAL_TASKS_POST_PROMPT", "Use a box.")
    endpoint.asked = []
    output = evaluate(["spatial_demo_blind"], "openai", endpoint.model_args)
    sent, endpoint.asked = sorted((asked.system, asked.text) for asked in endpoint.asked), []
    assert vlmeval("--data", "spatial_demo_blind").returncode == 0
    assert sorted((asked.system, asked.text) for asked in endpoint.asked) == sent
    assert {(system, text[-10:]) for system, text in sent} == {("Think first.", "Use a box.")}
    records = tmp_path / "out/m/m_spatial_demo_blind_records.jsonl"
    assert read_jsonl(records)[0]["settings"] == output["samples"]["spatial_demo_blind"][0]["record"]["settings"]
    published = spatial_tasks("publish", records, "--repo", "me/r", "--dry-run", "-o", tmp_path / "rows", "--json")
    assert published["task"] == "spatial_demo_blind_system_prompt_post_prompt"


def test_a_wrapper_that_would_drop_the_system_prompt_is_refused(in_vlmeval, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", "Think first.")
    done = in_vlmeval("--data", "spatial_demo_blind", "--model", "scripted", script=FARM)
    assert "cannot send a system prompt" in done.output


def test_cut_off_and_missing_replies_are_told_apart(annotations, vlmeval, endpoint, tmp_path, spatial_tasks):
    replies = {
        "jug": completion("Okay, the jug seems to be left of the tray. But wait, the", "length"),
        "rider": completion(None, "length"),
        "owl": completion("left of"),
        "the clock": completion(None),
    }
    endpoint.reply = lambda asked: next(reply for word, reply in replies.items() if word in asked.text)
    done = vlmeval("--data", "spatialmqa_blind", "--max-tokens", "9")
    assert (done.returncode, "--max-tokens 16384" in done.output) == (0, True), done.output
    for file in ("m_spatialmqa_blind_records.jsonl", "m_spatialmqa_blind.xlsx"):
        summary = spatial_tasks("score", tmp_path / "out/m" / file, "--json")
        assert [summary[name] for name in ("truncated", "unread", "failed", "score")] == [0.5, 0.5, 0.25, 0.25]

    endpoint.reply, endpoint.asked = lambda _: "left of", []
    assert vlmeval("--data", "spatialmqa_blind", "--max-tokens", "16384").returncode == 0
    assert len(endpoint.asked) == 4
    assert vlmeval("--data", "spatialmqa_blind", "--mode", "eval").returncode == 0
    assert (len(endpoint.asked), metrics_in(tmp_path / "out")["spatialmqa_blind"]["score"]) == (4, 0.5)


def test_predictions_from_another_version_of_a_task_can_be_scored(vlmeval, endpoint, tmp_path, monkeypatch):
    write(tmp_path / "rows.jsonl", jsonl([{"id": 1, "question": "Is it?", "kind": "yesno", "gold": "no", "media": []}]))
    for version, mode in ((1, "infer"), (2, "eval")):
        short = write(tmp_path / "mine.yaml", f"task: mine\nitems: rows.jsonl\nversion: {version}".encode())
        monkeypatch.setenv("SPATIAL_TASKS_PATH", str(short))
        assert vlmeval("--data", "mine", "--mode", mode).returncode == 0
    [record] = read_jsonl(tmp_path / "out/m/m_mine_records.jsonl")
    assert (record["task_version"], len(endpoint.asked)) == (1, 1)


def test_a_task_of_empty_replies_fails(annotations, vlmeval, endpoint):
    endpoint.reply = lambda _: ""
    done = vlmeval("--data", "spatialmqa_blind")
    assert (done.returncode, "spatialmqa_blind" in done.stderr.splitlines()[-1]) == (1, True), done.output


def test_a_killed_run_asks_only_the_rest(in_vlmeval, endpoint):
    command, process = ["--data", "spatial_demo_blind", "--model", "m", "--base-url", endpoint.url], []
    endpoint.reply = lambda _: os.kill(process.pop(), signal.SIGKILL) if len(endpoint.asked) == 21 else "A"
    assert in_vlmeval(*command, "--api-nproc", "1", started=process.append).returncode == -signal.SIGKILL
    assert in_vlmeval(*command).returncode == 0
    assert len(endpoint.asked) == 33 + ASKED_AGAIN


def test_a_host_that_lacks_a_patchs_target_stops_our_tasks_by_name(in_vlmeval, tmp_path):
    code = """
import vlmeval.dataset, vlmeval.vlm.base, spatial_tasks
del vlmeval.vlm.base.BaseModel.message_to_promptimg
spatial_tasks.register()
vlmeval.dataset.build_dataset("spatial_demo")
"""
    done = in_vlmeval(script=write(tmp_path / "script.py", code.encode()))
    assert re.search("spatial_demo cannot run, .*BaseModel.message_to_promptimg", done.stderr)


def test_a_checkouts_runner_is_started_and_a_missing_host_is_named(tmp_path):
    done = run(BIN / "spatial-tasks", "vlmeval", "--data", "mmsi", cwd=tmp_path)
    assert done.returncode == 1
    assert 'pip install ".[vlmeval]"' in done.stderr

    write(tmp_path / "vlmeval/__init__.py", b"")
    write(tmp_path / "run.py", b"import sys; print(__name__, 'vlmeval' in sys.modules, *sys.argv[1:]); import vlmeval")
    done = run(sys.executable, "-m", "spatial_tasks", "vlmeval", "--data", "spatial_suite", "--help", cwd=tmp_path)
    assert done.stdout == "__main__ False --data spatialscore mmsi spatialmqa sibench --help\n", done.output
