"""lmms-eval as a farm runs it: several processes, a shared cache, no network, and requests that fail."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter

import pytest

from spatial_tasks.benchmarks import mmsi, spatialmqa
from spatial_tasks.files import storage
from spatial_tasks.tasks import load_task
from support import colours, layouts
from support.command import refusal
from support.files import HARD_ROWS, MQA_ROWS, jsonl, media_zip, png_of, publish_hard, read_jsonl, write
from support.host import BIN, as_if_fresh, ask, evaluate, oracle, results_in, run, two_processes, varied
from support.servers import Response, completion

TASKS = ["spatialscore_hard", "spatialmqa", "mmsi", "sibench_mini"]


def host_arguments(endpoint, tasks, out):
    model = ["--model", "openai", "--model_args", endpoint.model_args]
    return [*model, "--tasks", ",".join(tasks), "--log_samples", "--output_path", out]


@pytest.fixture
def on_the_hub(annotations, hub):
    """The media of three benchmarks is on the Hub. MMSI's is in the data root, and must be unpacked."""
    publish_hard(hub, media_zip(HARD_ROWS, padding=3000))
    images = {f"images/{row['image']}": png_of(row["image"]) for row in MQA_ROWS}
    hub.commit(spatialmqa.HUB_REPO, images, sha=spatialmqa.REVISION)
    hub.commit("Two-hot/SIBench", layouts.sibench_files())
    write(annotations / "mmsi" / mmsi.FILES.parquet.path, layouts.mmsi_parquet())
    return annotations


# The host's command, which at the very end names the threads that are left and the images of `colours` it has fetched.
THREADS_LEFT = """
import atexit, pathlib, runpy
from spatial_tasks.hosts.lmms import documents
atexit.register(lambda: print("FETCHED " + " ".join(documents.task_of({"task": "colours"})._prepared)))
threads = pathlib.Path("/proc/self/task")
atexit.register(lambda: print("THREADS", *(name.read_text() for name in threads.glob("*/comm"))))
runpy.run_module("lmms_eval", run_name="__main__", alter_sys=True)
"""


@pytest.mark.slow
def test_two_processes_give_the_records_and_scores_of_one(everything, endpoint, tmp_path, monkeypatch):
    # 11 questions split unevenly, the host deals a question's rotations apart, and one process gets no SIBench row.
    tasks = ["mmsi", "mmsi_circular", "spatialscore_hard_circular", "spatialmqa", "sibench_occlusion", "colours"]
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(colours.write_task(tmp_path / "own", size=12, images=4)))
    endpoint.reply = lambda asked: completion(varied(asked), completion_tokens=len(asked.text))
    one = evaluate(tasks, "openai", endpoint.model_args)
    asked_by_one, endpoint.asked = len(endpoint.asked), []
    script = write(tmp_path / "script.py", THREADS_LEFT.encode())
    done = run(*two_processes(sys.executable), script, *host_arguments(endpoint, tasks, "two"), cwd=tmp_path)
    assert done.returncode == 0, done.output
    assert (done.stdout.count("THREADS"), "pt_gloo_runloop" in done.stdout) == (2, False)  # It could abort the exit.
    first, second = (re.findall(r"\d\.png", line) for line in re.findall(r"FETCHED((?: \d\.png)*)", done.stdout))
    assert (len(first), len(second), len({*first, *second}), len(endpoint.asked)) == (2, 2, 4, asked_by_one)
    for task, reported in results_in(tmp_path / "two").items():
        numbers = {key: value for key, value in one["results"][task].items() if isinstance(value, float)}
        assert {key: reported[key] for key in numbers} == pytest.approx(numbers)
        [samples] = tmp_path.rglob(f"*_samples_{task}.jsonl")
        rows = sorted(read_jsonl(samples), key=lambda row: row["doc_id"])
        assert [row["token_counts"] for row in rows] == [sample["token_counts"] for sample in one["samples"][task]]
        two = [row["record"] for row in rows]
        alone = json.loads(json.dumps([sample["record"] for sample in one["samples"][task]]))
        assert (as_if_fresh(two), len({record["run"]["id"] for record in two})) == (as_if_fresh(alone), 1)
        tasks.remove(task)
    assert tasks == []


# Its two processes hold one model, as under FSDP: each call waits for the other's. One has a batch fewer of each task.
SHARED_MODEL = """
import datetime, accelerate, torch.distributed as distributed
from lmms_eval.api.model import lmms
from lmms_eval.evaluator import simple_evaluate

distributed.init_process_group("gloo")
in_step = distributed.new_group(timeout=datetime.timedelta(seconds=30))

class Shared(lmms):
    loglikelihood = generate_until_multi_round = None
    accelerator, device, batch_size, _tp_world_size = accelerate.Accelerator(cpu=True), "cpu", 2, 2

    def generate_until(self, requests):
        distributed.barrier(in_step)
        return ["A"] * len(requests)

model = Shared()
model._rank, model._world_size = distributed.get_rank(), 2
tasks = ["spatial_demo_blind", "mmsi_blind"]
output = simple_evaluate(model, tasks=tasks, limit=5, distributed_executor_backend="torchrun")
if output:
    print("ANSWERED", [(summary["n"], summary["failed"]) for summary in output["spatial_tasks"].values()])
distributed.destroy_process_group()
"""


@pytest.mark.slow
def test_processes_that_share_a_model_run_equally_many_batches(everything, tmp_path):
    done = run(*two_processes(sys.executable), write(tmp_path / "script.py", SHARED_MODEL.encode()), cwd=tmp_path)
    assert (done.returncode, "ANSWERED [(5, 0.0), (5, 0.0)]" in done.stdout) == (0, True), done.output


# Each process notes what it puts in the cache, and starts when its standard input closes.
FETCH = """
import os, sys
import spatial_tasks.cli, spatial_tasks.tasks
sys.addaudithook(lambda event, args: event == "os.rename" and os.write(1, f"WROTE {args[1]}\\n".encode()))
print("ready", flush=True)
sys.stdin.read()
spatial_tasks.cli.main()
"""


def fetching(count, *tasks):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", FETCH, "fetch", *tasks], **pipes) for _ in range(count)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * count
    for process in processes:
        process.stdin.close()
    return processes


def finished(processes):
    outputs = [process.stdout.read() for process in processes]
    assert [process.wait(120) for process in processes] == [0] * len(processes), outputs
    return Counter(line.partition("WROTE ")[2] for out in outputs for line in out.splitlines() if "WROTE " in line)


@pytest.mark.slow
def test_eight_processes_on_a_cold_cache_fetch_and_extract_each_file_once(on_the_hub, hub, tmp_path):
    def requests():
        return Counter((verb, path, headers.get("Range")) for verb, path, headers in hub.requests)

    written_by_one, requested_by_one = finished(fetching(1, *TASKS)), requests()
    for folder in ("cache", "state"):
        shutil.rmtree(tmp_path / folder)
    hub.requests.clear()
    written = finished(fetching(8, *TASKS))
    assert (len(written), set(written.values())) == (len(written_by_one), {1})
    assert requests() == requested_by_one
    assert {"frames", "images", "media"} <= {part for path in written_by_one for part in path.split("/")}


@pytest.mark.parametrize("ranges", [True, False])
def test_a_killed_process_leaves_no_lock_and_nothing_that_is_trusted(on_the_hub, hub, spatial_tasks, tmp_path, ranges):
    hub.ranges, asked, midway, killed = ranges, Counter(), threading.Event(), threading.Event()

    def stall(request, response):
        asked[request.command] += len(response.body) > 20_000
        # With no ranges, the first large response is the one that shows it.
        if asked["GET"] > (not ranges) and not killed.is_set():
            midway.set()
            killed.wait(60)
        return response

    hub.interfere = stall
    [victim] = fetching(1, "spatialscore_hard")
    assert midway.wait(60)
    waiting = fetching(3, "spatialscore_hard")
    victim.kill()
    killed.set()
    assert victim.wait() == -9
    assert set(finished(waiting).values()) == {1}
    assert_has_the_media_of_hard(tmp_path)


def assert_has_the_media_of_hard(tmp_path):
    task = load_task("spatialscore_hard")
    for path in task.media_paths(task.items.values()):
        [file] = (tmp_path / "cache").glob(f"spatialscore/media/*/{path}")
        assert file.read_bytes() == png_of(path) + bytes(3000)


def test_a_process_killed_while_it_writes_a_file_leaves_no_part_of_it_in_use(on_the_hub, spatial_tasks, tmp_path):
    die = "import os, signal; os.fsync = lambda file: (os.ftruncate(file, 20), os.kill(os.getpid(), signal.SIGKILL))"
    spatial_tasks("fetch", "spatialscore_hard_counting")  # The pin is then written, and only media is left.
    done = run(
        sys.executable, "-c", f"{die}\n{FETCH}", "fetch", "spatialscore_hard", cwd=tmp_path, stdin=subprocess.DEVNULL
    )
    assert done.returncode == -9
    assert [part.stat().st_size for part in (tmp_path / "cache").rglob("media/**/*.part")] == [20]
    assert "is ready" in spatial_tasks("fetch", "spatialscore_hard")
    assert_has_the_media_of_hard(tmp_path)


def test_a_long_wait_for_the_lock_is_explained(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(storage, "_PATIENCE_S", 0)
    code = "import sys, filelock; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / ".lock"], **pipes) as holder:
        holder.stdout.readline()
        monkeypatch.setattr(storage, "warn", lambda message: (holder.kill(), said.append(message)))
        said = []
        with storage.writing_to(tmp_path):
            assert said == [f"waiting for another process to finish writing to {tmp_path}."]


def as_an_ordinary_user():
    """Root may write anywhere, unless it gives up CAP_DAC_OVERRIDE (1) with PR_CAPBSET_DROP (24)."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


@pytest.fixture
def read_only_and_offline(on_the_hub, hub, spatial_tasks, tmp_path, monkeypatch):
    assert spatial_tasks("fetch", *TASKS).count("is ready") == 4
    paths = [path for root in (on_the_hub, tmp_path / "cache") for path in (root, *root.rglob("*"))]
    for path in paths:
        path.chmod(0o555)
    assert run("touch", tmp_path / "cache/new", cwd=tmp_path, preexec_fn=as_an_ordinary_user).returncode
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    hub.requests.clear()
    yield
    for path in paths:
        path.chmod(0o755)


@pytest.mark.slow
def test_after_fetch_a_run_needs_no_network_and_no_writable_data(read_only_and_offline, hub, endpoint, tmp_path):
    arguments = host_arguments(endpoint, TASKS, "out")
    done = run(BIN / "lmms_eval", *arguments, cwd=tmp_path, preexec_fn=as_an_ordinary_user)
    assert done.returncode == 0, done.output
    assert (hub.requests, len(endpoint.asked)) == ([], 10 + 4 + 11 + 23)
    assert all(asked.images for asked in endpoint.asked)


def test_frames_and_images_that_a_read_only_cache_lacks_are_made_for_the_run(
    read_only_and_offline, tmp_path, monkeypatch
):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "5")
    os.utime(tmp_path / "data/mmsi" / mmsi.FILES.parquet.path, (0, 0))  # As a copy to another disk leaves it.
    done = run(
        BIN / "spatial-tasks", "check", "mmsi", "sibench_mini", "--json", cwd=tmp_path, preexec_fn=as_an_ordinary_user
    )
    assert [report["missing_media"] + report["unreadable_media"] for report in json.loads(done.stdout)] == [[], []]
    assert done.stderr.count("the cache is read-only") == 1


@pytest.mark.slow
def test_after_fetch_vlmevalkit_needs_neither(read_only_and_offline, vlmeval_bin, hub, endpoint, tmp_path):
    arguments = ["vlmeval", "--data", *TASKS, "--model", "m", "--base-url", endpoint.url, "--api-nproc", "32"]
    done = run(vlmeval_bin / "spatial-tasks", *arguments, cwd=tmp_path, preexec_fn=as_an_ordinary_user)
    assert done.returncode == 0, done.output
    assert (hub.requests, len(endpoint.asked)) == ([], 10 + 4 + 11 + 23)
    assert all(asked.images for asked in endpoint.asked)


@pytest.fixture
def logged_run(endpoint, tmp_path):
    def call(name, task, **options):
        _, records = ask(endpoint, task, **options)
        return write(tmp_path / name, jsonl(records))

    return call


@pytest.mark.parametrize("task", ["mmsi", "mmsi_circular"])
def test_failed_and_missing_questions_are_asked_again(
    everything, endpoint, logged_run, spatial_tasks, monkeypatch, caplog, task
):
    right, rotations = oracle(task), 4 if "circular" in task else 1
    order = list(load_task(task).items)
    endpoint.reply = lambda asked: (
        None if f"thing {order[2]}?" in asked.text and "A: Left" in asked.text else right(asked)
    )
    first = logged_run("first.jsonl", task, limit=9 * rotations - rotations // 2)
    assert f"{task} is incomplete: some requests failed" in caplog.text
    retry = first.with_name("retry.txt")
    assert spatial_tasks("score", first, "--retry", retry, "--json")["failed"]
    assert retry.read_text().split() == [order[2], *order[9:]]

    monkeypatch.setenv("SPATIAL_TASKS_ITEMS", str(retry))
    endpoint.reply, endpoint.asked = lambda asked: f"Other words this time: {right(asked)}", []
    second = logged_run("second.jsonl", task)
    assert len(endpoint.asked) == rotations * len(retry.read_text().split())
    for files in ((first, second), (second, first)):
        summary = spatial_tasks("score", *files, "--retry", retry, "--json")
        assert (summary["failed"], summary["n"], summary["score"], retry.read_text()) == (0, 11, 1, "")


def test_the_shards_of_a_job_array_add_up_to_one_run(everything, endpoint, logged_run, spatial_tasks, choose_items):
    endpoint.reply = varied
    whole, shards = logged_run("whole.jsonl", "mmsi_circular"), []
    for number in range(3):
        choose_items(spatial_tasks("ids", "mmsi_circular", "--shard", f"{number}/3"))
        shards.append(logged_run(f"{number}.jsonl", "mmsi_circular"))
    assert [len(read_jsonl(shard)) for shard in shards] == [12, 16, 16]
    assert spatial_tasks("score", *shards, "--json") == spatial_tasks("score", whole, "--json")
    assert "I from 0 to N - 1" in refusal(spatial_tasks, "ids", "mmsi", "--shard", "3/3")
    assert "has only 11 questions" in refusal(spatial_tasks, "ids", "mmsi", "--shard", "0/12")


def test_the_response_cache_keeps_blind_sighted_and_frame_counts_apart(everything, endpoint, tmp_path, monkeypatch):
    endpoint.reply = lambda asked: str(len(asked.images))
    replies = []
    for task, frames in [("sibench_mini", 2), ("sibench_mini_blind", 2), ("sibench_mini", 3), ("sibench_mini", 2)]:
        monkeypatch.setenv("SPATIAL_TASKS_FRAMES", str(frames))
        _, records = ask(endpoint, task, use_cache=str(tmp_path / "responses"))
        replies.append({record["id"]: record["response"] for record in records})
    assert [found["Occlusion/0"] for found in replies] == ["2", "0", "3", "2"]
    assert set(replies[1].values()) == {"0"}
    assert [record.get("resumed") for record in records] == [True] * 23


def test_the_response_cache_does_not_repeat_a_failure(endpoint, tmp_path):
    for reply, failed, resumed in [(None, 1, None), ("A", 0, None), ("A", 0, True)]:
        endpoint.reply = lambda _, reply=reply: reply
        metrics, records = ask(endpoint, "spatial_demo_blind", limit=2, use_cache=str(tmp_path / "responses"))
        assert (metrics["failed"], records[0].get("resumed")) == (failed, resumed)


def test_cached_requests_never_bring_another_questions_words(everything, endpoint, choose_items, tmp_path, monkeypatch):
    monkeypatch.setattr("lmms_eval.caching.cache.PATH", str(tmp_path / "requests"))
    for id_ in ("1", "2"):
        choose_items(id_)
        ask(endpoint, "mmsi", cache_requests=True, force_simple=True)
        assert f"thing {id_}?" in endpoint.asked[-1].text


def test_no_token_or_key_is_printed_or_recorded(lmms_eval, endpoint, tmp_path, monkeypatch, spatial_tasks):
    token, key = "token-of-the-hub-4567", "key-of-the-endpoint-0123"
    monkeypatch.setenv("HF_TOKEN", token)
    endpoint.reply = lambda asked: None if "many" in asked.text else "A"  # The endpoint's error quotes the key.
    arguments = [a.replace("api_key=none", f"api_key={key}") for a in host_arguments(endpoint, ["spatial_demo"], "out")]
    done = lmms_eval(*arguments)
    assert done.returncode == 0, done.output
    assert done.output.count("[REDACTED]") >= 3
    [samples] = tmp_path.rglob("*_samples_*.jsonl")
    assert spatial_tasks("score", samples, "--items", tmp_path / "items.jsonl", "--json")["failed"] > 0
    for text in (done.output, *(file.read_text() for file in tmp_path.rglob("*.json*"))):
        assert token not in text
        assert key not in text


def test_a_password_in_a_mirrors_address_is_not_printed(annotations, hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_ENDPOINT", hub.url.replace("//", "//farm:open-sesame@"))
    # The Hub's client logs the address of a request that it tries again.
    hub.interfere = lambda request, response: Response(503) if len(hub.requests) == 1 else response
    done = run(BIN / "spatial-tasks", "fetch", "spatialscore_hard", cwd=tmp_path)
    assert ("503" in done.output, "answered 404" in done.output, "open-sesame" in done.output) == (True, True, False)
