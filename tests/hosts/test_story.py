"""From real host runs to a result on the Hub, with the commands that a user types."""

import json
import sys

import pytest

from support.host import oracle, results_in, run
from support.writable_hub import Repo

LOAD = """
import json, datasets
datasets.config.USE_PARQUET_EXPORT = False  # The Hub's viewer service has another address.
print(json.dumps([datasets.load_dataset("me/results", name, split="test").to_list() for name in (None, "items")]))
"""
NO_HOST = (
    "import sys; sys.modules.update(torch=None, lmms_eval=None, vlmeval=None); import spatial_tasks.cli as c; c.main()"
)


@pytest.mark.slow
def test_two_models_and_a_blind_run(endpoint, lmms_eval, in_vlmeval, writable_hub, browse, tmp_path):
    right = oracle("spatial_demo")
    endpoint.reply = lambda a: f"The answer is {right(a)}" if a.settings["model"] == "org/keen" and a.images else "A"
    model = ["--model", "openai", "--model_args", endpoint.model_args.replace("scripted", "org/keen")]
    dull = ["--model", "dull", "--base-url", endpoint.url, "--max-tokens", "64", "--api-nproc", "16"]
    for done in (
        lmms_eval(*model, "--tasks", "spatial_demo,spatial_demo_blind", "--log_samples", "--output_path", "keen"),
        in_vlmeval(*dull, "--data", "spatial_demo"),
    ):
        assert done.returncode == 0, done.output

    def command(*arguments):
        done = run(sys.executable, "-c", NO_HOST, *arguments, "--json", cwd=tmp_path)
        assert done.returncode == 0, done.output
        return json.loads(done.stdout)

    keen, dull = command("score", "keen", "--task", "spatial_demo"), command("score", "outputs")
    assert keen["score"] == results_in(tmp_path / "keen")["spatial_demo"]["score,none"] == 1
    assert (keen["model"], dull["model"], dull["complete"]) == ("org/keen", "dull", True)
    assert "not clearly above" in dull["notes"][-1]

    better, _ = command("compare", "outputs", "keen")["comparisons"]
    assert (better["run"], better["difference"]) == ("org/keen", pytest.approx(1 - dull["score"]))
    assert better["p_adjusted"] < 0.001
    assert {"what": "max_new_tokens", "baseline": "64", "run": "32"} in better["protocol"]
    assert not [entry for entry in better["protocol"] if entry["what"].startswith("prompt")]
    [vision] = command("compare", "keen")["comparisons"]
    assert (vision["is_gain_from_vision"], vision["difference"]) == (True, better["difference"])

    command("report", "outputs", "keen", "--output", "report.html")
    page = browse(tmp_path / "report.html", "#task=spatial_demo")
    assert page.locator(".leaderboard tr.ours th").all_inner_texts() == [
        "org/keen",
        "dull 50% unread",
        "org/keen (blind) 50% unread",
    ]
    assert "org/keen against org/keen (blind)" in page.locator(".vision").inner_text()
    page = browse(tmp_path / "report.html", "#task=spatial_demo&view=questions")
    assert page.locator(".card").first.locator("img").count() >= 1

    model_repo = writable_hub.repos["models", "org/keen"] = Repo()
    command("publish", "outputs", "--repo", "me/results")
    for task in ("spatial_demo", "spatial_demo_blind", "spatial_demo"):
        command("publish", "keen", "--task", task, "--repo", "me/results", "--pull-request", "org/keen")
    assert (len(model_repo.titles), len(model_repo.files("refs/pr/1"))) == (1, 3)

    done = run(sys.executable, "-c", LOAD, cwd=tmp_path)
    assert done.returncode == 0, done.output
    summaries, items = json.loads(done.stdout)
    assert sorted((row["model"], row["task"], row["score"]) for row in summaries) == [
        ("dull", "spatial_demo", dull["score"]),
        ("org/keen", "spatial_demo", 1),
        ("org/keen", "spatial_demo_blind", dull["score"]),
    ]
    for summary in summaries:
        assert sum(row["score"] for row in items if row["run"] == summary["run"]) == pytest.approx(
            32 * summary["score"]
        )
