"""The command that `describe` prints, read by a real shell and run in the real hosts."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from spatial_tasks import load_runs
from support import greys
from support.files import write
from support.host import BIN, varied

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
KEY = "a-key-of-the-farm-0123"
SYSTEM = 'Don\'t guess; say "$(touch pwned)" `id` $HOME\n\tand \\ then, answer.'
LOG = ("--log_samples", "--output_path")
# Stands for a host, and notes how the shell called it. A host takes ten seconds to start, and a fork of one does not.
NOTING = """#!{python}
import json, os, sys
if sys.argv[1] == "ids":
    os.execv({real!r}, sys.argv)
ours = {{name: value for name, value in os.environ.items() if name.startswith("SPATIAL_TASKS_")}}
json.dump([sys.argv[1:], ours], open("call.json", "w"))
"""


@pytest.fixture
def repeat(spatial_tasks, lmms_eval, endpoint, monkeypatch, request, tmp_path):
    """Runs the printed command with none of the first run's settings, and checks that nothing differs."""
    endpoint.reply = varied
    for name in ("lmms_eval", "spatial-tasks"):
        script = NOTING.format(python=sys.executable, real=str(BIN / "spatial-tasks"))
        write(tmp_path / "bin" / name, script.encode()).chmod(0o755)

    def requests():
        asked, endpoint.asked = endpoint.asked, []
        return sorted(
            repr((one.system, one.parts, one.images, one.videos, sorted(one.settings.items()))) for one in asked
        )

    def call(first, described_from=None, task_path=None, **private):
        sent, [run] = requests(), load_runs(first).runs
        for name in list(os.environ):
            if name.startswith("SPATIAL_TASKS_") and not name.endswith(("CACHE", "STATE", "GITHUB", "DATA")):
                monkeypatch.delenv(name)
        [described] = spatial_tasks("describe", described_from or first, "--json")["runs"]
        command, private = described["command"], {f"YOUR_{name.upper()}": str(one) for name, one in private.items()}
        private |= {"SPATIAL_TASKS_PATH": str(task_path)} if task_path else {}
        assert set(described["placeholders"]) == set(private)
        assert not any(value in command for value in private.values())

        variables = os.environ | private | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
        subprocess.run(["bash", "-c", command], cwd=tmp_path, env=variables, check=True)
        arguments, settings = json.loads((tmp_path / "call.json").read_text())
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        if arguments[0] == "vlmeval":
            done = request.getfixturevalue("in_vlmeval")(*arguments[1:])
        else:
            done = lmms_eval(*arguments)
        assert done.returncode == 0, done.output
        [again] = load_runs(tmp_path / "repeated").runs
        assert again.source.key.settings() == run.source.key.settings()
        assert again.questions.keys() == run.questions.keys()
        assert requests() == sent != []
        assert not (tmp_path / "pwned").exists()
        return command

    return call


@pytest.fixture
def in_host(lmms_eval, endpoint, request):
    """Runs a task with sampling, and returns the private values of its command."""

    def call(host, task, folder, *more):
        url = f"{endpoint.url}/v1"
        if host == "lmms-eval":
            model = ["--model_args", f"model=m,base_url={url},api_key={KEY},max_retries=1,max_size_in_mb=9"]
            sampling = ["--gen_kwargs", "temperature=0.7,top_p=0.9,max_new_tokens=40", "--seed", "5"]
            done, private = lmms_eval("--tasks", task, *model, *sampling, *LOG, folder, *more), {"api_key": KEY}
        else:
            model = ["--model", "m", "--base-url", url, "--key", KEY, "--extra-body", '{"presence_penalty": 0.5}']
            sampling = ["--temperature", "0.7", "--top-p", "0.9", "--max-tokens", "40"]
            done = request.getfixturevalue("in_vlmeval")("--data", task, *model, *sampling, "--work-dir", folder, *more)
            private = {"key": KEY}
        assert done.returncode == 0, done.output
        return private | {"base_url": url}

    return call


each_host = pytest.mark.parametrize("host", ["lmms-eval", "VLMEvalKit"])


def choose_shard(spatial_tasks, choose_items, monkeypatch, task, shard):
    monkeypatch.delenv("SPATIAL_TASKS_ITEMS", raising=False)
    choose_items(spatial_tasks("ids", task, "--shard", shard))


@each_host
def test_native_video_a_system_prompt_and_sampling_from_published_files(
    host, in_host, repeat, spatial_tasks, monkeypatch, tmp_path
):
    greys.write_task(tmp_path / "own", monkeypatch)
    settings = {"VIDEO": "native", "FRAMES": 4, "SYSTEM_PROMPT": SYSTEM, "POST_PROMPT": "- Be brief."}
    for name, value in settings.items():
        monkeypatch.setenv(f"SPATIAL_TASKS_{name}", str(value))
    private = in_host(host, "greys", "first")
    spatial_tasks("publish", tmp_path / "first", "--repo", "me/results", "--dry-run", "-o", tmp_path / "published")
    repeat(tmp_path / "first", tmp_path / "published", task_path=tmp_path / "own/greys.yaml", **private)


@each_host
@pytest.mark.parametrize(("shards", "lists_ids"), [(["0/2", "1/2"], False), (["1/5", "3/5"], True)])
def test_shards(host, shards, lists_ids, in_host, repeat, spatial_tasks, choose_items, monkeypatch, tmp_path):
    for number, shard in enumerate(shards):
        choose_shard(spatial_tasks, choose_items, monkeypatch, "spatial_demo", shard)
        private = in_host(host, "spatial_demo", f"first/{number}")
    assert ("--shard 3/5" in repeat(tmp_path / "first", **private)) == lists_ids


@pytest.fixture(scope="module")
def _kept_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.mark.slow
@each_host
def test_a_shard_of_a_test_seed(host, in_host, repeat, spatial_tasks, choose_items, monkeypatch, _kept_cache, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_CACHE", str(_kept_cache))
    monkeypatch.setenv("SPATIAL_TASKS_SEED", "7")
    monkeypatch.setenv("SPATIAL_TASKS_MAX_PIXELS", "20000")
    choose_shard(spatial_tasks, choose_items, monkeypatch, "spatial_fresh", "9/200")
    assert "--shard" in repeat(tmp_path / "first", **in_host(host, "spatial_fresh", "first"))


@pytest.mark.parametrize(
    ("ids", "flags"), [(None, ["--limit", "6", "--offset", "4", "--repeats", "2"]), ("3\n9\n20\n", ["--limit", "2"])]
)
def test_a_limit_and_a_list_of_ids(ids, flags, in_host, repeat, choose_items, tmp_path):
    if ids:
        choose_items(ids)
    repeat(tmp_path / "first", **in_host("lmms-eval", "spatial_demo_circular", "first", *flags))


def test_the_simple_form_of_a_wrapper(in_host, repeat, tmp_path):
    private = in_host("lmms-eval", "spatial_demo", "first", "--limit", "2", "--force_simple")
    assert "--force_simple" in repeat(tmp_path / "first", **private)


def test_a_config_file_of_vlmevalkit(in_vlmeval, endpoint, repeat, tmp_path):
    private = {"api_base": f"{endpoint.url}/v1/chat/completions", "key": KEY}
    model = {"class": "LMDeployAPI", "model": "m", "max_tokens": 9, "system_prompt": "It's $HOME.", **private}
    config = {"model": {"mine": model}, "data": {"spatial_demo": {"class": "SpatialTask", "dataset": "spatial_demo"}}}
    file = write(tmp_path / "config.json", json.dumps(config).encode())
    assert in_vlmeval("--config", file, "--limit", "3", "--work-dir", "first").returncode == 0
    repeat(tmp_path / "first", **private)


@each_host
def test_the_agent(host, lmms_eval, endpoint, repeat, request, tmp_path):
    agent = (
        "paradigm=plan_execute,tool_calls=json,questions_at_once=2,detector=none,segmenter=none,depth=none,matcher=none"
    )
    if host == "lmms-eval":
        private = {"base_url": f"{endpoint.url}/v1", "api_key": KEY}
        model = ["--model_args", f"backbone=openai,model=m,{agent},base_url={private['base_url']},api_key={KEY}"]
        done = lmms_eval("--tasks", "spatial_demo", "--limit", "2", "--model", "spatial_agent", *model, *LOG, "first")
    else:
        private = {"api_base": f"{endpoint.url}/v1/chat/completions", "key": KEY}
        model = ["--model-args", f"backbone=LMDeployAPI,model=m,{agent},api_base={private['api_base']},key={KEY}"]
        start = ["--data", "spatial_demo", "--limit", "2", "--work-dir", "first", "--model", "spatial_agent"]
        done = request.getfixturevalue("in_vlmeval")(*start, *model)
    assert done.returncode == 0, done.output
    repeat(tmp_path / "first", **private)
