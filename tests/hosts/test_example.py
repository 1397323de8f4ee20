"""The studies in examples/, from the real host to a paper's files."""

import json
import math
import os
import sys

from support.files import ROOT, read_jsonl, write
from support.host import run, varied

TASKS = ["mmsi", "sibench_mini", "spatialmqa", "spatialscore_hard"]
# It only notes its arguments, so that they can be given to a host that is already imported.
NOTE = f"#!{sys.executable}\nimport json, sys\nprint(json.dumps(sys.argv[1:]))\n"


def test_the_example_study(everything, endpoint, lmms_eval, spatial_tasks, tmp_path):
    write(tmp_path / "bin/lmms_eval", NOTE.encode()).chmod(0o755)
    variables = os.environ | {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    noted = run(ROOT / "examples/evaluate.sh", f"{endpoint.url}/v1", "runs", cwd=tmp_path, env=variables)
    commands = list(map(json.loads, noted.stdout.splitlines()))
    endpoint.reply = varied
    for arguments in [*commands, [*commands[0], "--limit", "2"]]:
        done = lmms_eval(*arguments)
        assert done.returncode == 0, done.output

    found = spatial_tasks("table", tmp_path / "runs", "--json")
    cells = {(cell["model"], cell["task"]): cell["seeds"] for cell in found["table"]}
    seeds = dict.fromkeys(["small", "base", "tuned-step200", "tuned-step400", "tuned-step600 (blind)"], 1)
    seeds["tuned-step600"] = 3
    assert cells == {(model, task): count for model, count in seeds.items() for task in [*TASKS, "Average"]}
    assert [run["name"] for run in found["runs"] if run["trial"]] == ["small (trial of 2)"] * 4

    done = run(sys.executable, ROOT / "examples/analyse.py", "runs", "paper", cwd=tmp_path)
    assert done.returncode == 0, done.output
    assert sorted(line.partition(":")[0] for line in done.stdout.splitlines()[-8:]) == sorted(TASKS * 2)
    assert sorted(path.name for path in (tmp_path / "paper").iterdir()) == [
        *(
            "categories.pdf",
            "categories.tex",
            "report.html",
            "results.tex",
            "training.pdf",
            "unread.jsonl",
            "vision.pdf",
        )
    ]
    assert len(read_jsonl(tmp_path / "paper/unread.jsonl")) == round(sum(r["unread"] * r["n"] for r in found["runs"]))


def letter_of_the_ball(asked):
    """Look along the line on which the ball moves. With no ball in any frame, give no answer."""
    letters = {(255, 0, 0): "A", (0, 128, 0): "B", (0, 0, 255): "C", (255, 255, 0): "D"}
    pixels = [frame.getpixel((x, 120)) for frame in asked.opened() for x in range(0, 320, 20)]
    seen = (letter for colour, letter in letters.items() for pixel in pixels if math.dist(colour, pixel) < 20)
    return next(seen, "I see no ball.")


def test_more_frames_catch_more_glimpses(endpoint, lmms_eval, spatial_tasks, tmp_path, monkeypatch):
    made = run(sys.executable, ROOT / "examples/glimpses.py", "glimpses", cwd=tmp_path)
    assert made.returncode == 0, made.output
    endpoint.reply = letter_of_the_ball
    for frames in (1, 8):
        model = ["--model", "openai", "--model_args", endpoint.model_args]
        monkeypatch.setenv("SPATIAL_TASKS_FRAMES", str(frames))
        done = lmms_eval("--tasks", "glimpses", *model, "--log_samples", "--output_path", "runs")
        assert done.returncode == 0, done.output
    found = spatial_tasks("table", tmp_path / "runs", "--json")
    scores = {cell["model"]: cell["mean"] for cell in found["table"]}
    assert scores == {"scripted (frames 1)": 10 / 32, "scripted (frames 8)": 1}
