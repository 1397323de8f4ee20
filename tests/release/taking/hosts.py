"""What a release left when it ran in each host, and what its commands made of that."""

import os
import shutil
import signal
from importlib.metadata import version
from pathlib import Path

from release import shapes
from release.taking.inputs import DATA

from support.host import varied
from support.servers import Endpoint

_SAVED_BEFORE_THE_KILL = 20


def _model(name, url):
    return f"--model openai --model_args model={name},base_url={url},api_key=none,max_retries=1,num_concurrent=1"


def _evaluate(release, folder, flags, *, model="base", reply=varied, variables=None):
    with Endpoint(reply) as server:
        line = f"{_model(model, f'{server.url}/v1')} {flags} --log_samples --output_path {folder}"
        release.lmms_eval(line, DATA | (variables or {}))


def _failing_once(asked):
    return None if "thing 0?" in asked.text else varied(asked)


def _write_shards(release):
    """Two shards of one run, and a retry of the request that failed."""
    only = {"SPATIAL_TASKS_ITEMS": "./out/ids.txt"}
    for number in range(2):
        Path("out/ids.txt").write_text(release.command(f"ids mmsi --shard {number}/2", DATA))
        _evaluate(release, f"shards/{number}", "--tasks mmsi", reply=_failing_once, variables=only)
    release.command("score shards --retry out/retry.txt")
    _evaluate(release, "shards/retry", "--tasks mmsi", variables={"SPATIAL_TASKS_ITEMS": "./out/retry.txt"})


def logs(release):
    """Each file or folder that holds one run, with the variables that it takes to open it."""
    tasks = ["spatial_demo", "spatial_demo_blind", "spatialscore_hard", "mmsi_circular"]
    if release.shows("spatial_demo_mirror"):
        tasks.append("spatial_demo_mirror")
    _evaluate(release, "runs", f"--tasks {','.join(tasks)}", reply=lambda asked: "B" if asked.images else "A")
    found = {str(file): {} for file in sorted(Path("runs").rglob("*.jsonl"))}
    _evaluate(release, "runs", "--tasks spatial_demo", model="tuned-step200")
    _write_shards(release)
    _evaluate(release, "predicted", "--tasks spatialmqa --predict_only")
    found |= {"shards": {}, "predicted": DATA}
    if release.shows("further_records"):
        flags = "--tasks spatialmqa --repeats 2 --gen_kwargs temperature=0.7 --system_instruction Think."
        _evaluate(release, "sampled", flags)
        found["sampled"] = {}
    with Endpoint(varied) as server:
        model = f"--model m --base-url {server.url}/v1 --key none --retry 1"
        release.vlmeval(f"{model} --data mmsi --work-dir vlmeval", DATA)
    for folder in Path("vlmeval").rglob("logs"):
        shutil.rmtree(folder)
    return found | {"vlmeval": DATA, "vlmeval/m/m_mmsi.xlsx": DATA, "vlmeval/m/m_mmsi_records.jsonl": {}}


def unfinished_run(release):
    """Run a command to its end in one folder, and kill it in another.

    Its images are files. Release 0.4.0 hashed a drawn image as a PNG, whose bytes depend on the order of imports.
    """
    line = f"{_model('base', shapes.FIXED_URL)} --tasks spatialscore --log_samples --output_path"
    processes = []

    def until_killed(asked):
        if len(server.asked) > _SAVED_BEFORE_THE_KILL:
            os.kill(processes.pop(), signal.SIGKILL)
        return varied(asked)

    with Endpoint(varied) as server:
        release.lmms_eval(f"{line} resuming/whole", DATA | shapes.through_proxy(server))
    with Endpoint(until_killed) as server:
        killed = {"started": processes.append, "status": -signal.SIGKILL}
        release.lmms_eval(f"{line} resuming/killed", DATA | shapes.through_proxy(server), **killed)
    return {"line": line, "environment": DATA, "saved": _SAVED_BEFORE_THE_KILL, "host": version("lmms-eval")}


def study_calls(release):
    call = release.call
    [sighted] = Path("runs/base").glob("*_spatial_demo.jsonl")
    [blind] = Path("runs/base").glob("*_spatial_demo_blind.jsonl")
    calls = call("score runs/base --task spatialscore_hard") | call(f"compare {blind} {sighted}")
    if not release.shows("spatial-tasks table"):
        return calls
    Path("ids.txt").write_text("\n".join(release.command("ids spatial_demo --json")[:12]))
    calls |= call("table runs --task spatial_demo") | call("compare runs --task spatial_demo --all-pairs")
    calls |= call(f"score {sighted} --clean --without ids.txt") | call(f"score {sighted} --only spatial_demo=ids.txt")
    calls |= call("plot runs --task spatial_demo --output out/figure.svg", with_values=False)
    calls |= call("publish runs/base --repo me/results --dry-run --output out/several", with_values=False)
    return calls
