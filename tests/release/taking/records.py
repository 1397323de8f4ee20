"""Records that a release made of tables of replies, and what its commands made of those."""

import json
from pathlib import Path

from release import shapes
from release.taking.inputs import DATA, FRESH, OWN, TAKEN_SINCE

from support import files
from support.servers import Endpoint

_EXPORTED = {"SPATIAL_TASKS_PATH": "./exported"}
_TASKS = ("spatialscore", "spatialscore_hard", "mmsi", "mmsi_circular", "spatialmqa", "sibench")
_FORMS = ("{}", "The answer is {}.", "Methinks the second of them, friend.", "<think>Hm.</think><answer>{}</answer>")
_REASONED = "The chair stands by the window in both of the views, and so it must be on my right hand. Answer: {}"
_FAILED = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] timeout"
_TRACE = {
    "paradigm": "react",
    "tools": ["brightness"],
    "steps": [
        {"kind": "tool", "text": '{"name": "brightness"}', "result": "No such image.", "failed": True, "seconds": 0.5},
        {"kind": "model", "text": "B", "seconds": 1.5},
    ],
    "fallback": "malformed replies",
}
_MOST_QUESTIONS = 30


def _write(release, name, task, variables, forms=_FORMS, ending=""):
    """Score a table of replies, most of them right. A first pass with any reply gives the golds."""
    table, records = Path(f"replies/{name}.jsonl"), Path(f"records/{name}.jsonl")
    records.parent.mkdir(exist_ok=True)
    rotations = [{"rotation": turn} for turn in range(4)] if task.endswith("_circular") else [{}]
    ids = release.command(f"ids {task} --json", variables)[:_MOST_QUESTIONS]
    rows = [{"id": id_} | rotation for id_ in ids for rotation in rotations]
    files.write(table, files.jsonl(row | {"response": "A"} for row in rows))
    release.command(f"score {table} --task {task} --items out/{name}.jsonl", variables)
    golds = {(r["id"], r["rotation"]): f"{r['gold']} {r['unit'] or ''}" for r in files.read_jsonl(f"out/{name}.jsonl")}
    for number, row in enumerate(rows):
        answer = "C" if number % 7 == 5 else golds[row["id"], row.get("rotation", 0)].strip()
        form = forms[number // len(rotations) % len(forms)]
        row["response"] = _FAILED if number == 8 else form.format(answer) + ending
    files.write(table, files.jsonl(rows))
    release.command(f"score {table} --task {task} --items {records}", variables)


def write_records(release):
    for task in _TASKS:
        _write(release, task, task, DATA)
    _write(release, "mmsi_cot", "mmsi_cot", DATA, [_REASONED])
    _write(release, "agent", "mmsi", DATA, _FORMS[:2], f"\n\n[SPATIAL_AGENT_TRACE]{json.dumps(_TRACE)}")
    _write(release, "my_bench", "my_bench", OWN)
    release.command("export spatialscore_hard --output exported", DATA)
    _write(release, "exported", "spatialscore_hard_export", _EXPORTED)
    if release.shows("spatial_fresh"):
        _write(release, "fresh", "spatial_fresh", FRESH)


def _as_a_judge(asked):
    if '"SCORE: "' in asked.text:
        return "SCORE: 0.4"
    if "persons_reasoning" in asked.text:
        return "LABEL: grounding"
    return "ANSWER: B" if '"options"' in asked.text else "ANSWER: NO_ANSWER"


def judge_calls(release):
    judge = f"--judge wise --judge-url {shapes.FIXED_URL}"
    variables = DATA | {"SPATIAL_TASKS_CACHE": "./judge/cache", "SPATIAL_TASKS_STATE": "./judge/state"}
    # With images, the key would also depend on how Pillow encodes them.
    lines = {
        "judged": f"score records/spatialscore.jsonl {judge}",
        "diagnosed": f"diagnose records/mmsi_cot.jsonl --no-images {judge}",
    }
    with Endpoint(_as_a_judge) as server:
        for name, line in lines.items():
            release.command(f"{line} --items records/{name}.jsonl", variables | shapes.through_proxy(server))
    calls = {}
    for line in (*lines.values(), *(f"{lines['judged']} --judge-use {use}" for use in ("unread", "open"))):
        with Endpoint() as server:
            [call] = release.call(line, variables | shapes.through_proxy(server)).values()
        calls[line] = call | {"environment": variables}
    return calls


def record_calls(release):
    """What a call writes goes to out/, which is not kept."""
    call, calls = release.call, {}
    for records in sorted(Path("records").iterdir()):
        calls |= call(f"score {records}")
    calls |= call("score replies/agent.jsonl --task mmsi", DATA)
    calls |= call("compare records/mmsi.jsonl records/agent.jsonl --intersect --metric official_score")
    calls |= call("report records/diagnosed.jsonl --output out/report.html", DATA)
    calls |= call("publish records/mmsi.jsonl --repo me/results --pull-request me/m --dry-run --output out/preview")
    return calls


def published(release):
    """Each run's `items.parquet`, with the variables that it takes to open it."""
    runs = {"judged": DATA, "mmsi_circular": DATA, "spatialscore_hard": DATA}
    if release.shows("spatial_fresh"):
        runs["fresh"] = FRESH
    found = {}
    for name, variables in runs.items():
        folder = Path("published", name)
        release.command(f"publish records/{name}.jsonl --repo me/results --model m --dry-run --output {folder}")
        [items] = folder.rglob("items.parquet")
        found[str(items)] = variables
    return found


def task_calls(release):
    call = release.call
    calls = call("list", with_values=False) | call("ids spatialscore_hard --shard 1/2", DATA)
    calls |= call("fetch mmsi_blind spatialmqa", DATA) | call("check spatial_demo sibench_counting", DATA)
    calls |= call("export mmsi_circular --output out/export", DATA) | call("check spatialscore_hard_export", _EXPORTED)
    calls |= call("check my_bench my_bench_circular my_bench_blind my_bench_cot", OWN)
    if release.shows("CSV and TSV files"):
        calls |= call("check my_table my_tsv", OWN)
    for name, folder in TAKEN_SINCE.items():
        calls |= call(f"ids {name}", {"SPATIAL_TASKS_PATH": folder})
    return calls
