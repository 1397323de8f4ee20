"""`spatial-tasks publish`, with the real Hub client."""

import io
import json
import re
from importlib.metadata import version

import huggingface_hub
import pyarrow.parquet as pq
import pytest
import yaml
from huggingface_hub import DatasetCard, ModelCard
from markdown_it import MarkdownIt

from spatial_tasks.logs.traces import with_trace
from spatial_tasks.record import Step, Trace
from spatial_tasks.tasks import load_task
from support.command import refusal
from support.files import jsonl, write
from support.generated import shrink_generated_tests
from support.runs import FAILED, right_at, write_outcomes, write_run
from support.servers import Response
from support.writable_hub import TOKEN, Repo

CARD = """\
---
# A comment that must stay.
license: "mit"
model-index:
- name: tiny
  results:
  - task: {type: text-generation}
    dataset: {type: other/set, name: Other}
    metrics: [{type: accuracy, value: 50}]

tags: [a, b]
---

# Tiny

Text, and a rule:

---
"""


@pytest.fixture
def publish(writable_hub, spatial_tasks):
    return lambda *arguments: spatial_tasks("publish", *arguments, "--repo", "me/results", "--json")


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "run.jsonl", "spatial_demo", right_at(0.5), model="org/tiny")


def rows_of(repo, name):
    return [
        row
        for path, data in repo.files().items()
        if path.endswith(name)
        for row in pq.read_table(io.BytesIO(data)).to_pylist()
    ]


def test_it_is_private_and_publishing_twice_duplicates_nothing(publish, run, writable_hub, tmp_path, spatial_tasks):
    assert [publish(run)["changed"] for _ in range(2)] == [True, False]
    repo = writable_hub.repos["datasets", "me/results"]
    assert (repo.private, len(repo.commits), len(repo.files())) == (True, 2, 3)
    [summary] = rows_of(repo, "summary.parquet")
    assert (summary["task"], summary["model"], summary["score"]) == (
        "spatial_demo",
        "org/tiny",
        spatial_tasks("score", run, "--json")["score"],
    )

    publish(write_run(tmp_path / "other.jsonl", "spatial_demo", model="a|b"))
    card = DatasetCard(repo.files()["README.md"].decode())
    assert [config["config_name"] for config in card.data["configs"]] == ["summary", "items"]
    assert (card.text.count("[files]"), len(rows_of(repo, "items.parquet"))) == (2, 64)
    assert "| a\\|b | spatial_demo | 32 | 100.00 |" in card.text


def test_no_question_media_path_or_key_is_sent(publish, writable_hub, everything, tmp_path):
    replies = {"0": f"{FAILED} reading /home/me/x.png", "1": f"My token is {TOKEN} \ud83d"}
    run = write_run(tmp_path / "m.jsonl", "mmsi", lambda item: replies.get(item.id, "A"))
    assert publish(run, "--model", "/home/me/models/tuned")["model"] == "tuned"
    repo = writable_hub.repos["datasets", "me/results"]
    sent = str(
        [*repo.files(), repo.files()["README.md"], rows_of(repo, "summary.parquet"), rows_of(repo, "items.parquet")]
    )
    assert not [word for word in ("/home", str(tmp_path), TOKEN, "Where is thing", "127.0.0.1") if word in sent]
    assert sum(row["failed"] for row in rows_of(repo, "items.parquet")) == 1


@pytest.mark.parametrize(
    ("task", "options", "name"),
    [
        ("spatial_demo_blind", {}, "spatial_demo_blind"),
        ("spatial_demo", {"limit": 31}, "spatial_demo_partial"),
        ("spatial_demo", {"reply": lambda item: FAILED if item.kind == "yesno" else "A"}, "spatial_demo_partial"),
        ("mmsi", {}, "mmsi_unverified_partial"),
        ("sibench", {}, "sibench_8frames_partial"),
    ],
)
def test_only_a_whole_standard_run_has_the_tasks_name(
    publish, writable_hub, everything, tmp_path, monkeypatch, task, options, name
):
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "8")
    model = writable_hub.repos["models", "org/tiny"] = Repo()
    publish(write_run(tmp_path / "m.jsonl", task, **options), "--pull-request", "org/tiny")
    repo, proposed = writable_hub.repos["datasets", "me/results"], model.files("refs/pr/1")
    assert {row["task"] for row in rows_of(repo, ".parquet")} == {name}
    assert yaml.safe_load(proposed[f".eval_results/{name}.spatial-tasks.yaml"])[0]["dataset"]["task_id"] == name
    assert {result.dataset_name for result in ModelCard(proposed["README.md"].decode()).data.eval_results} == {name}


def test_the_same_replies_under_other_settings_are_published_apart(publish, writable_hub, tmp_path):
    frames = {"frames": 30, "timestamps": False}
    names = {
        "clips": frames,
        "clips_native": frames | {"video": "native"},
        "clips_50176pixels": frames | {"max_pixels": 50176},
        "clips_8frames_timestamps_native_784pixels": {
            "frames": 8,
            "timestamps": True,
            "video": "native",
            "max_pixels": 784,
        },
    }
    for name, settings in names.items():
        write_outcomes(tmp_path / f"ablation/{name}.jsonl", "m", "clips", [1, 0], origin={"settings": settings})
    publish(tmp_path / "ablation")
    repo = writable_hub.repos["datasets", "me/results"]
    assert sorted(row["task"] for row in rows_of(repo, "summary.parquet")) == sorted(names)
    card = repo.files()["README.md"].decode()
    assert (card.count("video frames"), card.count("video native")) == (2, 2)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_pull_request_keeps_the_rest_of_the_card_and_is_not_repeated(publish, run, writable_hub, tmp_path, newline):
    model = writable_hub.repos["models", "org/tiny"] = Repo()
    model.add({"README.md": CARD.replace("\n", newline).encode()})
    urls = {publish(run, "--pull-request", "org/tiny")["pull_request"] for _ in range(2)}
    assert (urls, len(model.commits)) == ({f"{writable_hub.url}/org/tiny/discussions/1"}, 3)
    publish(better := write_run(tmp_path / "better.jsonl", "spatial_demo"), "--pull-request", "org/tiny")

    files = model.files("refs/pr/1")
    card = files["README.md"].decode().replace(newline, "\n")
    assert card.startswith(CARD.partition("- name")[0]) and card.endswith(CARD.partition("50}]\n")[2])
    results = [(r.dataset_name, r.metric_type, r.metric_value) for r in ModelCard(card).data.eval_results]
    assert results == [
        ("Other", "accuracy", 50),
        ("spatial_demo", "score", 100),
        ("spatial_demo", "official_score", 100),
    ]
    [entry] = yaml.safe_load(files[".eval_results/spatial_demo.spatial-tasks.yaml"])
    assert (entry["dataset"]["task_id"], entry["value"]) == ("spatial_demo", 100)
    if parse := getattr(huggingface_hub, "parse_eval_result_entries", None):  # The older client has none.
        assert [(one.task_id, one.value) for one in parse([entry])] == [("spatial_demo", 100)]
    assert (len(model.titles), list(model.files())) == (1, ["README.md"])

    model.add(files)  # It is merged.
    model.titles.clear()
    assert publish(better, "--pull-request", "org/tiny")["pull_request"] is None


def test_a_card_that_another_job_edits_meanwhile_is_kept(publish, run, writable_hub):
    writable_hub.before_commit = lambda repo: "README.md" in repo.files() or repo.add({"README.md": b"My own words.\n"})
    publish(run)
    card = writable_hub.repos["datasets", "me/results"].files()["README.md"].decode()
    assert "My own words." in card and "[files]" in card


def test_a_dry_run_writes_what_would_be_sent_and_sends_nothing(publish, run, writable_hub, tmp_path):
    written = publish(run, "--dry-run", "--output", tmp_path / "preview", "--pull-request", "org/tiny")["written"]
    assert (len(written), writable_hub.requests) == (5, [])
    publish(run)
    for path, data in writable_hub.repos["datasets", "me/results"].files().items():
        assert (tmp_path / "preview/dataset" / path).read_bytes() == data


@pytest.fixture
def published_items(publish, tmp_path):
    return lambda run, *more: publish(run, "--dry-run", "--output", tmp_path / "preview", *more)["written"][1]


@pytest.mark.parametrize("task", ["spatial_demo", "mmsi_blind", "mmsi_circular", "sibench"])
def test_published_rows_score_as_their_run_did(published_items, everything, spatial_tasks, tmp_path, monkeypatch, task):
    with monkeypatch.context() as at_the_time:
        at_the_time.setenv("SPATIAL_TASKS_FRAMES", "8")
        run = write_run(tmp_path / "m.jsonl", task, right_at(0.5), temperature=0.5)
    items = published_items(run)
    assert spatial_tasks("score", items, "--json") == spatial_tasks("score", run, "--json")
    assert spatial_tasks("compare", run, items, "--json")["comparisons"][0]["protocol"] == []


def test_a_dry_runs_folder_opens_and_counts_once_beside_its_run(published_items, spatial_tasks, tmp_path):
    run = {"checkpoint": "0123abcd", "arguments": {"lora_path": "4567abcd"}, "served": "ft:private"}
    items = published_items(write_run(tmp_path / "m.jsonl", "spatial_demo", right_at(0.5), run=run))
    [published] = spatial_tasks("table", tmp_path / "preview", "--json")["runs"]
    [both] = spatial_tasks("table", tmp_path, "--json")["runs"]
    assert (published["files"], published["score"], len(both["files"])) == ([items], both["score"], 2)
    assert "ft:private" not in str(pq.read_table(items).to_pylist())


def test_a_run_of_one_test_seed_opens_while_another_is_set(published_items, spatial_tasks, tmp_path, monkeypatch):
    shrink_generated_tests(monkeypatch)
    monkeypatch.setenv("SPATIAL_TASKS_SEED", "1")
    ids = list(load_task("spatial_fresh").items)
    run = write_run(tmp_path / "m.jsonl", "spatial_fresh", limit=len(ids) - 2)
    monkeypatch.setenv("SPATIAL_TASKS_SEED", "2")
    items = published_items(run)
    assert "spatial_fresh_seed1_partial" in items
    unasked = write(tmp_path / "ids.txt", ids[-1].encode())
    for file in (run, items):
        summary = spatial_tasks("score", file, "--retry", tmp_path / "retry.txt", "--json")
        assert (summary["score"], (tmp_path / "retry.txt").read_text().split()) == (1, ids[-2:])
        assert spatial_tasks("score", file, "--without", unasked, "--json")["missing"] == 1


def test_every_row_has_the_versions(publish, writable_hub, tmp_path):
    for command in ("first", "second"):
        run = {"id": command, "version": "0.5.0", "host_version": "0.7.3"}
        result = publish(write_run(tmp_path / "m.jsonl", "spatial_demo", run=run))
    repo, ours = writable_hub.repos["datasets", "me/results"], version("spatial-tasks")
    runs = [json.loads(row["run_info"]) for row in rows_of(repo, "items.parquet")]
    assert {(run["version"], run["host_version"], run["published_with"]) for run in runs} == {("0.5.0", "0.7.3", ours)}
    [summary] = rows_of(repo, "summary.parquet")
    expected = {"spatial-tasks version": "0.5.0", "host version": "0.7.3", "published with": ours}
    assert expected.items() <= json.loads(summary["protocol"]).items() and not result["changed"]


def test_published_rows_keep_their_judgements(published_items, endpoint, spatial_tasks, run, tmp_path):
    endpoint.reply = lambda asked: "ANSWER: NO_ANSWER"
    judged, judge = tmp_path / "judged.jsonl", ("--judge", "wise", "--judge-url", f"{endpoint.url}/v1")
    summary = spatial_tasks("score", run, *judge, "--items", judged, "--json")
    items = published_items(judged)
    assert "judged_score" in summary
    for files in ([items], [items, run], [run, items]):
        assert spatial_tasks("score", *files, "--json") == summary


def test_published_rows_never_pass_for_the_main_task(published_items, publish, spatial_tasks, tmp_path):
    blind = published_items(write_run(tmp_path / "blind.jsonl", "spatial_demo_blind"))
    assert "are from spatial_demo_blind, not spatial_demo" in refusal(
        spatial_tasks, "score", blind, "--task", "spatial_demo"
    )
    trace, ids = Trace(paradigm="react", tools=(), steps=()), load_task("spatial_demo").items
    table = write(tmp_path / "agent.jsonl", jsonl({"id": id_, "response": with_trace("A", trace)} for id_ in ids))
    first = publish(table, "--task", "spatial_demo", "--model", "m")
    again = publish(published_items(table, "--task", "spatial_demo", "--model", "m"))
    assert first["task"] == again["task"] == "spatial_demo_agent"


def test_published_rows_need_only_their_origin(published_items, spatial_tasks, tmp_path):
    items = published_items(write_run(tmp_path / "blind.jsonl", "spatial_demo_blind"))
    rows = pq.read_table(items, columns=["id", "response", "origin"]).to_pylist()
    assert spatial_tasks("score", write(tmp_path / "few.jsonl", jsonl(rows)), "--json")["task"] == "spatial_demo_blind"


def test_damage_to_published_rows_is_named(published_items, spatial_tasks, run, tmp_path):
    rows = [row | {"origin": row["origin"][:-1]} for row in pq.read_table(published_items(run)).to_pylist()]
    assert "line 1 has a damaged origin" in refusal(spatial_tasks, "score", write(tmp_path / "rows.jsonl", jsonl(rows)))


def test_what_stops_it_is_named(publish, run, writable_hub, monkeypatch, spatial_tasks):
    repo = writable_hub.repos["datasets", "me/results"] = Repo(private=False)
    assert "exists and is public. Add --public" in refusal(publish, run)
    assert repo.files() == {}
    assert "(the results are in me/results)" in refusal(publish, run, "--public", "--pull-request", "org/absent")
    assert "OWNER/NAME" in refusal(spatial_tasks, "publish", run, "--repo", "results")

    writable_hub.interfere = lambda request, response: Response(403) if "resolve" in request.route else response
    assert "Cannot publish" in refusal(publish, run, "--public")
    assert len(repo.commits) == 2
    repo.private = True
    monkeypatch.setenv("HF_TOKEN", "a-token-that-is-wrong")
    assert "HF_TOKEN may write" in refusal(publish, run)
    monkeypatch.delenv("HF_TOKEN")
    assert "There is no Hub token" in refusal(publish, run)


def test_a_whole_suite_is_published_with_a_card_that_explains_it(publish, writable_hub, everything, tmp_path):
    tasks = ("mmsi", "sibench", "spatialmqa", "spatialscore", "spatialscore_hard")
    for task in tasks:
        write_run(tmp_path / f"runs/1_samples_{task}.jsonl", task, right_at(0.5), model="org/tiny", temperature=0.7)
    model = writable_hub.repos["models", "org/tiny"] = Repo()
    results = publish(tmp_path / "runs", "--pull-request", "org/tiny")["runs"]
    assert len(results) == len(model.files("refs/pr/1")) - 1 == 5 and len(model.titles) == 1
    repo = writable_hub.repos["datasets", "me/results"]
    card = repo.files()["README.md"].decode()
    header, _, *rows = (line.strip("| ").split(" | ") for line in card.splitlines() if line.startswith("|"))
    [hard] = (dict(zip(header, row, strict=True)) for row in rows if "hard" in row[1])
    summary = rows_of(repo, "summary.parquet")[-1]
    assert hard["Paper's metric"] == f"{100 * json.loads(summary['other_scores'])['paper_score']:.2f} (paper_score)"
    assert (hard["Chance"], hard["Unread"]) == (f"{100 * summary['chance']:.2f}", f"{100 * summary['unread']:.2f}")
    assert "temperature 0.7" in hard["Settings"]
    assert len(re.findall(r"(?m)^@", card)) == 5


def test_an_earlier_releases_card_keeps_its_rows(publish, run, writable_hub):
    old = "| a\\|b | mmsi | 1,000 | 30.00 | 27.2 to 32.9 | 29.00 | [files](./runs/a--b/mmsi-0123456789) |"
    repo = writable_hub.repos["datasets", "me/results"] = Repo(private=True)
    table = f"<!-- spatial-tasks results -->\n\n{old}\n\n<!-- end of spatial-tasks results -->\n"
    repo.add({"README.md": table.encode()})
    publish(run)
    html = MarkdownIt("commonmark").enable("table").render(repo.files()["README.md"].decode())
    cells = re.findall(r"<td[^>]*>(.*)</td>", html.split("<tr>")[2])
    assert (cells[:6], len(cells)) == (["a|b", "mmsi", "1,000", "30.00", "27.2 to 32.9", "29.00"], 14)
    assert "mmsi-0123456789" in cells[-1]


def test_nothing_is_sent_unless_every_run_can_be(publish, writable_hub, tmp_path):
    for seed in (1, 2):
        write_run(tmp_path / f"runs/{seed}.jsonl", "spatial_demo", right_at(0.5, seed), model="m", run={"seed": seed})
    assert "one score for each task" in refusal(publish, tmp_path / "runs", "--pull-request", "org/m")
    write_run(tmp_path / "runs/z.jsonl", "spatial_demo", lambda _: FAILED)
    assert "--model is for one model, and there are 2" in refusal(publish, tmp_path / "runs", "--model", "x")
    assert "no result to publish" in refusal(publish, tmp_path / "runs")
    assert writable_hub.requests == []


def test_an_agent_that_fell_back_is_marked_in_tables_and_cards(
    writable_hub, publish, published_items, spatial_tasks, tmp_path
):
    measured = Step(kind="tool", text="{}", seconds=0)
    for name, fallback, is_marked in (("fell", "malformed replies", True), ("worked", None, False)):
        trace = Trace(paradigm="react", tools=("t",), steps=(measured,), fallback=fallback)
        rows = ({"id": id_, "response": with_trace(name, trace)} for id_ in load_task("spatial_demo").items)
        table = write(tmp_path / f"{name}.jsonl", jsonl(rows))
        published = published_items(table, "--task", "spatial_demo", "--model", name)
        publish(table, "--task", "spatial_demo", "--model", name)
        for source in (table, published):
            printed = " ".join(spatial_tasks("table", source, "--task", "spatial_demo").split())
            assert ("‖ The agent fell back to the plain prompt on over 5%" in printed) == is_marked
    card = writable_hub.repos["datasets", "me/results"].files()["README.md"].decode()
    assert "| fell \\[agent fell back on 100%, used a tool's result on 0%\\] |" in card and "| worked |" in card
