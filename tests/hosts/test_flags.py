"""Every flag of `lmms_eval --help`, with two of our tasks. Each works, or is refused in one line."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from support.files import jsonl, write
from support.host import BIN, as_if_fresh, evaluate, oracle, records_in, results_in, run
from support.servers import as_json, completion

NAMES = ["spatial_demo", "spatial_demo_blind"]
TASKS = ("--tasks", ",".join(NAMES))
SAVING = ("--log_samples", "--output_path", "out")


def test_no_flag_is_left_untried(monkeypatch):
    from lmms_eval.__main__ import parse_eval_args

    monkeypatch.setattr("sys.argv", ["lmms_eval"])
    tried = set(re.findall(r"--[\w-]+", Path(__file__).read_text()))
    flags = [action.option_strings for action in parse_eval_args()[0]._actions]
    # The last starts the host's own web page, which runs commands such as these.
    assert [names for names in flags if not tried & set(names)] == [["--" + "tui"]]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--num_fewshot 2", "spatialmqa_1shot"),
        ("--fewshot_as_multiturn --num_fewshot 2 --apply_chat_template", "--fewshot_as_multiturn does not work"),
        ("--apply_chat_template", "Each wrapper applies its own"),
        ("--check_integrity", "spatial-tasks check"),
        ("--baseline earlier.jsonl", "spatial-tasks compare"),
        ("--launcher_args name=sglang", "score --judge"),
        ('--reasoning_tags [["<ponder>","</ponder>"]]', "cannot be given new ones"),
        ("--batch_size auto --max_batch_size 8", "Give --batch_size a number"),
        ("--offset 32", "leaves nothing of spatial_demo"),
        ("--limit 0", "must be above 0"),
        ("--limit 0.5 --tasks spatial_demo,spatial_probe", "Give a whole number"),
        ("--gen_kwargs max_new_tokens=many", "Give a whole number"),
        ("--wandb_log_samples", "Add --log_samples"),
        ("--swanlab_log_samples", "Add --log_samples"),
        ("--log_samples", "Specify --output_path"),
        ("--output_path a_file/out", "a writable folder"),
        ("--model opnai", "Did you mean openai"),
        ("--tasks spatialscore-hard", "Did you mean spatialscore_hard"),
        ("--tasks spatial_demo,spatialscore_hard --model qwen2_vl --model_args pretrained=/none", "SPATIAL_TASKS_DATA"),
        ("--model llava_hf", "crashes on a question with no image"),
    ],
)
def test_what_cannot_work_is_refused_in_one_line_before_a_model_is_loaded(lmms_eval, endpoint, tmp_path, flags, said):
    (tmp_path / "a_file").touch()
    done = lmms_eval(*TASKS, *flags.split())
    assert (done.returncode, endpoint.asked) == (1, [])
    assert "Traceback" not in done.output
    assert re.match(f"spatial-tasks: error: .*{said}", done.stderr.splitlines()[-1]), done.output


def test_flags_that_change_no_question_change_no_record(lmms_eval, tmp_path):
    flags = """--batch_size 4 --device cpu --write_out --show_config --log_samples_suffix mine --verbosity DEBUG
        --timezone Europe/Oslo --trust_remote_code --process_with_media --process-docs-parallel 2 --cache_requests true
        --agentic_trace_mode full --num_fewshot 0 --reasoning_tags [["<think>","</think>"]] --max_tokens 100000
        --use_cache responses --force_simple --swanlab_args mode=disabled --include_path empty --limit -1"""
    (tmp_path / "empty").mkdir()
    for extra in (["--output_path", "plain"], flags.split()):
        done = lmms_eval(*TASKS, *SAVING, *extra)
        assert done.returncode == 0, done.output
    for name in NAMES:
        plain = as_if_fresh(records_in(tmp_path / "plain", name))
        for record in plain:  # This one chooses the wrapper's class, so it is kept for repeating the run.
            record["run"]["flags"]["--force_simple"] = True
        assert as_if_fresh(records_in(tmp_path / "out", name)) == plain


def test_a_config_file_with_limit_offset_seed_and_instruction(lmms_eval, endpoint, tmp_path):
    write(tmp_path / "run.yaml", f"tasks: {TASKS[1]}\nlimit: 0.25\noffset: 30\nsystem_instruction: Think.".encode())
    done = lmms_eval("--config", "run.yaml", "--seed", "7", "--system_instruction", "Look.", *SAVING)
    assert done.returncode == 0, done.output
    assert [asked.system for asked in endpoint.asked] == ["Look."] * 4
    assert {record["run"]["seed"] for name in NAMES for record in records_in(tmp_path / "out", name)} == {7}


def test_the_seed_reaches_a_sampling_endpoint(endpoint):
    for seed in (1, 1, 2):
        evaluate(NAMES, "openai", endpoint.model_args, limit=3, gen_kwargs="temperature=1", torch_random_seed=seed)
    first, again, other = ({a.settings["seed"] for a in endpoint.asked[start : start + 6]} for start in (0, 6, 12))
    assert (len(first), again, first & other) == (6, first, set())


@pytest.mark.parametrize("model", ["openai", "async_openai"])
def test_an_endpoint_that_takes_no_seed_is_asked_without_one(endpoint, caplog, model):
    refusal = as_json({"error": {"message": 'Unknown name "seed": Cannot find field.'}}, 400)
    endpoint.reply = lambda asked: refusal if "seed" in asked.settings else "A"
    arguments = f"model_version=m,base_url={endpoint.url}/v1,api_key=none,max_retries=1"
    results = evaluate(NAMES, model, arguments, limit=3, gen_kwargs="temperature=0.6")["results"]
    assert [results[name]["failed,none"] for name in NAMES] == [0, 0]
    assert "takes no seed" in caplog.text


@pytest.mark.parametrize("name", ["spatialmqa_blind", "mmsi_circular"])
def test_repeats_are_averaged(everything, lmms_eval, endpoint, spatial_tasks, tmp_path, name):
    right, seen = oracle(name), Counter()

    def right_the_second_time(asked):
        seen[asked.text] += 1
        return right(asked) if seen[asked.text] == 2 else "No idea."

    endpoint.reply = right_the_second_time
    one_by_one = ("--model_args", f"{endpoint.model_args},num_concurrent=1")
    done = lmms_eval("--tasks", name, "--repeats", "3", *one_by_one, *SAVING)
    assert done.returncode == 0, done.output
    metrics, summary = results_in(tmp_path / "out")[name], spatial_tasks("score", tmp_path / "out", "--json")
    assert [metrics["score,none"], summary["score"], summary["unread"]] == pytest.approx([1 / 3, 1 / 3, 2 / 3])
    assert (summary["missing"], summary["failed"], summary["n"]) == (
        0,
        0,
        {"spatialmqa_blind": 4, "mmsi_circular": 11}[name],
    )
    spatial_tasks("publish", tmp_path / "out", "--repo", "me/results", "--dry-run", "--output", tmp_path / "rows")
    [rows] = tmp_path.rglob("items.parquet")
    assert spatial_tasks("score", rows, "--json")["score"] == pytest.approx(1 / 3)


def test_a_trial_with_repeats_is_no_part_of_a_run_without(lmms_eval, spatial_tasks, tmp_path):
    for flags in (["out/trial", "--limit", "10", "--repeats", "4"], ["out/whole"]):
        assert lmms_eval("--tasks", "spatial_demo_blind", "--log_samples", "--output_path", *flags).returncode == 0
    assert sorted(re.findall(r"(\d+) of 32 questions", spatial_tasks("score", tmp_path / "out"))) == ["10", "22", "32"]


def test_a_token_budget_that_runs_out_is_no_complete_run(lmms_eval, endpoint, spatial_tasks, tmp_path):
    endpoint.reply = lambda _: completion("A", completion_tokens=9)
    done = lmms_eval(*TASKS, "--max_tokens", "100", "--model_args", f"{endpoint.model_args},num_concurrent=1", *SAVING)
    assert (done.returncode, len(endpoint.asked)) == (1, 10), done.output
    assert "Raise --max_tokens" in done.stderr.splitlines()[-1]
    summary = spatial_tasks("score", tmp_path / "out", "--json")
    assert (summary["n"], summary["failed"], summary["complete"]) == (10, 0, False)


def test_predictions_alone_can_be_scored_later(lmms_eval, data, spatial_tasks, tmp_path):
    done = lmms_eval("--tasks", "spatialscore_hard,spatial_demo", "--predict_only", "--output_path", "out")
    assert done.returncode == 0, done.output
    assert spatial_tasks("score", tmp_path / "out", "--task", "spatialscore_hard", "--json")["score"] == 0.3


def test_power_analysis_counts_our_questions(lmms_eval):
    flags = "--power-analysis --effect-size 0.1 --alpha 0.01 --power 0.9 --correlation 0.3 --std-a 0.4 --std-b 0.4"
    done = lmms_eval(*TASKS, *flags.split())
    assert (done.returncode, done.stdout.count("n = 32\n")) == (0, 2), done.output


def test_help_needs_no_task(lmms_eval):
    assert lmms_eval("--help").returncode == 0


@pytest.mark.slow
def test_weights_and_biases_gets_the_metrics_and_the_samples(endpoint, tmp_path, monkeypatch):
    for folder in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{folder}_DIR", str(tmp_path / "home"))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("HF_TOKEN", "token-of-the-hub-4567")  # The host prints it, and W&B keeps what is printed.
    model = ("--model", "openai", "--model_args", endpoint.model_args)
    logging = ("--wandb_args", "project=p,name=n,mode=offline", "--wandb_log_samples")
    done = run(BIN / "lmms_eval", *model, *TASKS, *SAVING, *logging, cwd=tmp_path)
    assert (done.returncode, "Weights and Biases failed" in done.output) == (0, False), done.output
    [log] = tmp_path.glob("wandb/offline-run-*/*.wandb")
    assert all(f"{name}/score_counting".encode() in log.read_bytes() for name in NAMES)
    assert (b"tracker args" in log.read_bytes(), b"token-of-the-hub" in log.read_bytes()) == (True, False)
    tables = [json.loads(file.read_text()) for file in log.parent.rglob("spatial_demo*_eval_results*.table.json")]
    assert [(len(table["data"]), "reading" in table["columns"]) for table in tables] == [(32, True)] * 2


@pytest.mark.slow
def test_the_hosts_own_upload_works(endpoint, writable_hub, tmp_path):
    model = ("--model", "openai", "--model_args", endpoint.model_args, "--limit", "2")
    upload = ("--hf_hub_log_args", "hub_results_org=me,hub_repo_name=logs,push_results_to_hub=True,public_repo=True")
    done = run(BIN / "lmms_eval", *model, *TASKS, *SAVING, *upload, cwd=tmp_path)
    assert done.returncode == 0, done.output
    [results] = (data for path, data in writable_hub.repos["datasets", "me/logs"].files().items() if "results" in path)
    assert sorted(json.loads(results)["spatial_tasks"]) == NAMES


@pytest.mark.parametrize("name", ["my_bench", "my_bench_blind", "my_bench,my_bench_blind"])
def test_an_own_task_in_a_folder_of_its_name_runs(lmms_eval, endpoint, tmp_path, name):
    row = {"id": 1, "question": "Is it?", "kind": "yesno", "gold": "no", "media": []}
    write(tmp_path / "my_bench/rows.jsonl", jsonl([row]))
    write(tmp_path / "my_bench/my_bench.yaml", b"task: my_bench\nitems: rows.jsonl")
    done = lmms_eval("--tasks", name)
    assert (done.returncode, len(endpoint.asked)) == (0, name.count(",") + 1), done.output


def test_a_suite_ends_with_our_summary(everything, lmms_eval):
    done = lmms_eval("--tasks", "spatial_suite")
    _, header, *lines = done.stdout.rpartition("|\n")[2].strip().splitlines()
    assert re.split(r"  +", header)[:5] == ["task", "n", "score", "95% interval", "official"]
    assert [line.split()[0] for line in lines[: lines.index("")]] == ["spatialscore", "mmsi", "spatialmqa", "sibench"]


def test_only_arguments_known_to_be_harmless_are_recorded(lmms_eval, endpoint, spatial_tasks, tmp_path):
    names = ("apikey", "authorization", "subscription-key", "default_headers", "never_heard_of")
    arguments = ",".join([endpoint.model_args, *(f"{name}=open-sesame-{n}" for n, name in enumerate(names))])
    done = lmms_eval(*TASKS, *SAVING, "--model_args", arguments)
    assert done.returncode == 0, done.output
    assert not re.search("open-sesame-[0-3]", done.output + next(tmp_path.rglob("*_results.json")).read_text())
    spatial_tasks("report", tmp_path / "out", "--output", tmp_path / "report.md")
    assert "sesame" not in (tmp_path / "report.md").read_text() + str([records_in(tmp_path, name) for name in NAMES])


def test_words_and_paths_that_look_like_keys_are_untouched(annotations, lmms_eval, endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("SORT_KEY", "right of")
    endpoint.reply = lambda _: "The Bearer standing there is right of it"
    done = lmms_eval("--tasks", "spatialmqa_blind", "--log_samples", "--output_path", "runs/sk-lora-spatial-v2-final")
    assert "runs/sk-lora-spatial-v2-final" in done.output
    assert {record["response"] for record in records_in(tmp_path, "spatialmqa_blind")} == {endpoint.reply(None)}
