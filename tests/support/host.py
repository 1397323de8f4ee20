"""Run the real lmms-eval."""

import json
import subprocess
import sys
from pathlib import Path

from spatial_tasks.yaml_folder import yaml_folder

BIN = Path(sys.executable).parent


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=1500)
    done.output = done.stdout + done.stderr
    return done


def results_in(folder):
    [path] = folder.rglob("*_results.json")
    return json.loads(path.read_text())["results"]


def evaluate(tasks, model, model_args="", **options):
    """In this process, and without indexing the host's own tasks, which takes seconds."""
    from lmms_eval.evaluator import simple_evaluate
    from lmms_eval.tasks import TaskManager

    manager = TaskManager(include_path=str(yaml_folder()), include_defaults=False)
    return simple_evaluate(model=model, model_args=model_args, tasks=tasks, task_manager=manager, **options)


def ask(endpoint, task, **options):
    """The task's metrics, by plain name, and its Records."""
    output = evaluate([task], "openai", endpoint.model_args, **options)
    metrics = {name.removesuffix(",none"): value for name, value in output["results"][task].items()}
    return metrics, [sample["record"] for sample in output["samples"][task]]
