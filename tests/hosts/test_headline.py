"""The README's first command. `make test-old` runs it again over a farm's old libraries."""

import json
import os
import signal
import sys

import pytest
import transformers

from support.files import HARD_ROWS, ROOT, media_zip, publish_hard, shared, write
from support.host import BIN, evaluate, results_in, run

# On the path of the command, it notes the images of each question at the model, and can kill the process.
WATCH = """
import os, signal, wrapt
def counting(generate, model, args, inputs):
    with open("counts.txt", "a+") as file:
        file.seek(0)
        if len(file.readlines()) >= int(os.environ.get("DIE_AFTER", 10**9)):
            os.kill(os.getpid(), signal.SIGKILL)
        counts = (inputs["input_ids"] == model.config.vision_start_token_id).sum(1).tolist()
        assert sum(counts) == len(inputs.get("image_grid_thw", []))
        print(*counts, sep=os.linesep, file=file)
    return generate(*args, **inputs)
wrapt.when_imported("transformers.generation.utils")(
    lambda module: wrapt.wrap_function_wrapper(module, "GenerationMixin.generate", counting)
)
"""


def test_the_headline_command_though_killed_once(annotations, hub, qwen, tmp_path, monkeypatch, request):
    rows, expected, images = HARD_ROWS, 0.3, 30
    if request.config.getoption("--full"):
        monkeypatch.setenv("SPATIAL_TASKS_DATA", str(shared("data")))
        rows = json.loads(shared("data/spatialscore/SpatialScore-Hard.json").read_text())
        expected, images = 0.3557, 4317
    publish_hard(hub, media_zip(rows))
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "watch/sitecustomize.py", WATCH.encode()).parent))
    command = [BIN / "lmms_eval", "--tasks", "spatialscore_hard,spatialscore_hard_blind", "--model"]
    command += ["qwen2_vl", "--model_args", f"pretrained={qwen},device_map=cpu", "--device", "cpu", "--batch_size", "8"]
    killed = run(*command, "--output_path", "o", cwd=tmp_path, env=os.environ | {"DIE_AFTER": str(len(rows) * 3 // 2)})
    assert killed.returncode == -signal.SIGKILL, killed.output
    done = run(*command, "--output_path", "o", cwd=tmp_path)
    assert (done.returncode, "resuming" in done.stderr) == (0, True), done.output
    counts = list(map(int, (tmp_path / "counts.txt").read_text().split()))
    assert (len(counts), counts.count(0), sum(counts)) == (2 * len(rows), len(rows), images)
    for metrics in results_in(tmp_path / "o").values():
        assert (round(metrics["official_score,none"], 4), metrics["failed,none"]) == (expected, 0)


def test_our_own_wrapper_shows_every_image_in_a_batch(data, qwen):
    output = evaluate(["spatialscore_hard"], "spatial_hf", f"pretrained={qwen}", device="cpu", batch_size=4)
    summary = output["spatial_tasks"]["spatialscore_hard"]
    assert (summary["official_score"], summary["failed"]) == (0.3, 0)


@pytest.mark.skipif(not transformers.__version__.startswith("4."), reason="is for `make test-old`")
def test_fine_tuning_says_that_it_needs_newer_libraries(tmp_path):
    done = run(sys.executable, ROOT / "examples/finetune.py", "corpus", "tuned", cwd=tmp_path)
    assert ("transformers>=5 is required" in done.stderr, "an environment of its own" in done.stderr) == (True, True)
