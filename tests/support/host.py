"""Run the real hosts."""

import json
import socket
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from spatial_tasks.tasks import load_task
from spatial_tasks.yaml_folder import yaml_folder

BIN = Path(sys.executable).parent


def run(*command, cwd, **options):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=1500, **options)
    done.output = done.stdout + done.stderr
    return done


def two_processes(python):
    """The start of a torchrun command, on a loopback port of its own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return [
        python,
        "-m",
        "torch.distributed.run",
        "--nproc_per_node=2",
        "--master_addr=127.0.0.1",
        f"--master_port={port}",
    ]


def results_in(folder):
    [path] = folder.rglob("*_results.json")
    return json.loads(path.read_text())["results"]


@cache
def task_manager():
    """As --include_path builds it, but without the host's own tasks, which take seconds to index."""
    from lmms_eval.tasks import TaskManager

    return TaskManager(include_path=str(yaml_folder()), include_defaults=False)


def evaluate(tasks, model, model_args="", **options):
    from lmms_eval.evaluator import simple_evaluate

    return simple_evaluate(model=model, model_args=model_args, tasks=tasks, task_manager=task_manager(), **options)


def ask(endpoint, task, **options):
    """The task's metrics, by plain name, and its Records."""
    output = evaluate([task], "openai", endpoint.model_args, **options)
    metrics = {name.removesuffix(",none"): value for name, value in output["results"][task].items()}
    return metrics, [sample["record"] for sample in output["samples"][task]]


def oracle(name):
    """Replies with each gold. Hard has rows with the same words and pictures, and different golds."""
    task, golds = load_task(name), defaultdict(list)
    for item in task.requests(task.items.values()):
        prompt = task.prompt(item)
        images = [image for path in prompt.pictures for image in task.media.open(path)]
        golds[(prompt.text, *(image.getpixel((0, 0)) for image in images))].append(item.raw.get("answer", item.target))

    def reply(asked):
        waiting = golds[(asked.text, *asked.colours)]
        return waiting.pop(0) if len(waiting) > 1 else waiting[0]

    return reply
