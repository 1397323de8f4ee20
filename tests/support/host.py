"""Run the real hosts."""

import gc
import hashlib
import json
import os
import socket
import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from spatial_tasks.tasks import load_task
from support.files import read_jsonl
from support.servers import fingerprint

BIN = Path(sys.executable).parent
ASKED_AGAIN = 8
"""How many saved replies of an endpoint each process checks, for each task."""


def run(*command, cwd, **options):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=1500, **options)
    done.output = done.stdout + done.stderr
    return done


class Warm:
    """Runs a host's commands with no wait for its imports. Variables read on import keep their first values."""

    def __init__(self, python, start):
        command = [python, Path(__file__).with_name("warm.py"), start]
        self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)

    def run(self, *command, cwd, started=lambda process_id: None):
        """It may be called again while a command is running."""
        with TemporaryDirectory() as folder:
            out, errors, status = (Path(folder, name) for name in ("out", "errors", "status"))
            os.mkfifo(status)
            job = {"command": list(map(str, command)), "folder": str(cwd), "environment": dict(os.environ)}
            job |= {"outputs": [str(out), str(errors)], "status": str(status)}
            print(json.dumps(job), file=self._server.stdin)
            started(int(self._server.stdout.readline()))
            done = subprocess.CompletedProcess(command, int(status.read_text()), out.read_text(), errors.read_text())
        done.output = done.stdout + done.stderr
        return done

    def close(self):
        self._server.communicate()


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


def records_in(folder, task):
    """The Records of a command's samples file, in the order of its rows."""
    [path] = folder.rglob(f"*_samples_{task}.jsonl")
    rows = sorted(read_jsonl(path), key=lambda row: row["doc_id"])
    return [record for row in rows for record in (row["record"], *row.get("further_records", ()))]


def as_if_fresh(records):
    """Without what tells one command from another that asked the same: its id, and which replies it reused."""
    return [_without("resumed", record) | {"run": _without("id", record["run"])} for record in records]


def _without(key, fields):
    return {name: value for name, value in fields.items() if name != key}


def evaluate(tasks, model, model_args="", **options):
    from lmms_eval.evaluator import simple_evaluate

    gc.freeze()  # The host collects garbage after each run, and would go through all that it has imported.
    return simple_evaluate(model=model, model_args=model_args, tasks=tasks, **options)


def ask(endpoint, task, **options):
    """The task's metrics, by plain name, and its Records."""
    output = evaluate([task], "openai", endpoint.model_args, **options)
    metrics = {name.removesuffix(",none"): value for name, value in output["results"][task].items()}
    return metrics, [sample["record"] for sample in output["samples"][task]]


def simple_wrapper(answer):
    """Someone's own wrapper. `answer` takes a function for each request, which opens its images, and replies."""
    from lmms_eval.api.model import lmms

    class Own(lmms):
        loglikelihood = generate_until_multi_round = None

        def generate_until(self, requests):
            rows = (request.args for request in requests)
            return answer(
                [partial(to_visual, self.task_dict[task][split][n]) for *_, to_visual, n, task, split in rows]
            )

    return Own()


def varied(asked):
    """A reply that depends on the request alone."""
    return "ABCD"[hashlib.sha256(repr((asked.parts, asked.settings.get("seed"))).encode()).digest()[0] % 4]


def oracle(name):
    """Replies with each gold. Hard has rows with the same words and images, and different golds."""
    task, golds = load_task(name), defaultdict(list)
    for item in task.requests(task.items.values()):
        prompt = task.prompt(item)
        images = [image for path in prompt.images for image in task.media.open(path)]
        golds[(prompt.text, *map(fingerprint, images))].append(item.raw.get("answer", item.target))

    def reply(asked):
        waiting = golds[(asked.text, *asked.images)]
        return waiting.pop(0) if len(waiting) > 1 else waiting[0]

    return reply
