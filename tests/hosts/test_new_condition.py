"""A condition is one module. Here one is dropped into a copy of the package, and nothing else is edited."""

import json
import shutil
import sys

from support.files import ROOT, jsonl, png_of, write
from support.host import BIN, results_in, run

MODULE = """
from spatial_metrics.baselines import chance
from spatial_tasks.conditions.base import Condition, Metric


class SecondTry(Condition):
    name = "twice"
    has_rotations = True
    metrics = {"first_try_score": Metric(lambda scores, _: scores[0])}
    table_title = "second tries"
    table_columns = {"first_try_score": "At once", "score": "In two tries"}

    def requests(self, item):
        return [item.model_copy(update={"rotation": number, "rotations": 2}) for number in range(2)]

    def prompt(self, item):
        return super().prompt(item).with_text(" Look again." * item.rotation)

    @staticmethod
    def generation(settings):
        return settings | {"max_new_tokens": 7}

    @staticmethod
    def fold(scores, rotations):
        return max(scores.values())

    @staticmethod
    def chance_levels(questions):
        return {"chance": 1 - (1 - chance(questions)) ** 2}


CONDITIONS = (SecondTry,)
"""


def test_a_new_condition_works_from_the_host_to_the_report(endpoint, tmp_path, monkeypatch):
    for folder in ("spatial_tasks", "yaml_tasks"):
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder)
    write(tmp_path / "source/spatial_tasks/conditions/second_try.py", MODULE.encode())
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "source"))
    common = {"kind": "choice", "options": ["left", "right", "up", "down"], "media": "a.png"}
    rows = [common | {"id": gold, "question": f"Where is thing {n}?", "gold": gold} for n, gold in enumerate("ABCD")]
    write(tmp_path / "mine/rows.jsonl", jsonl(rows))
    write(tmp_path / "mine/a.png", png_of("a"))
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(write(tmp_path / "mine/mine.yaml", b"task: mine\nitems: rows.jsonl")))
    endpoint.reply = lambda asked: "B" if "Look again." in asked.text else "A"

    model = ("--model", "openai", "--model_args", endpoint.model_args)
    done = run(
        BIN / "lmms_eval", *model, "--tasks", "mine_twice", "--log_samples", "--output_path", "out", cwd=tmp_path
    )
    assert done.returncode == 0, done.output
    assert [asked.settings["max_tokens"] for asked in endpoint.asked] == [7] * 8
    metrics = results_in(tmp_path / "out")["mine_twice"]
    assert (metrics["score,none"], metrics["first_try_score,none"]) == (0.5, 0.25)

    report = ("report", "out", "--table", "twice", "-o", "a.md", "--json")
    [summary] = json.loads(run(sys.executable, "-m", "spatial_tasks", *report, cwd=tmp_path).stdout)["runs"]
    assert (summary["n"], summary["score"], summary["baselines"]["chance"]) == (4, 0.5, 7 / 16)
    assert "| scripted (twice) | 25.00 | 50.00 |" in (tmp_path / "a.md").read_text()
