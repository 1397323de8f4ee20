"""Record what a release promises: `python tests/release/snapshot.py UNPACKED_RELEASE`.

It runs that release's own code on the made-up data of its own tests, and writes two files to a folder named after its
version. snapshot.json has its public names, and calls of its command with what they gave. files.zip has what it wrote.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
import typing
import zipfile
from pathlib import Path
from unittest import mock

import shapes

HERE = Path(__file__).resolve().parent
DATA = {"SPATIAL_TASKS_DATA": "data"}
OWN = {"SPATIAL_TASKS_PATH": "mine"}
EXPORTED = {"SPATIAL_TASKS_PATH": "exported"}
CACHE = {"SPATIAL_TASKS_CACHE": "cache"}
# Pinned checksums keep made-up questions of these tasks from being fetched, so only their media are.
CACHE_AND_QUESTIONS = CACHE | {"SPATIAL_TASKS_DATA": "questions"}

RUNS = ("spatialscore", "spatialscore_hard", "mmsi", "mmsi_circular", "mmsi_cot", "spatialmqa", "sibench")
FORMS = ("{}", "The answer is {}.", "Methinks the second of them, friend.", "<think>Hm.</think><answer>{}</answer>")
REASONED = "The chair stands by the window in both of the views, and so it must be on my right hand. Answer: {}"
FAILED = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] timeout"
TRACE = {
    "paradigm": "react",
    "tools": ["brightness"],
    "steps": [
        {"kind": "tool", "text": '{"name": "brightness"}', "result": "No such image.", "failed": True, "seconds": 0.5},
        {"kind": "model", "text": "B", "seconds": 1.5},
    ],
    "fallback": "malformed replies",
}
OWN_ITEMS = [
    {"id": 1, "question": "Where is the mug?", "kind": "choice", "options": ["left", "right"], "gold": "B"},
    {"id": 2, "question": "How far is it?", "kind": "length", "unit": "m", "gold": 2.5, "grading": "ratio"},
    {"id": 3, "question": "Is it lit?", "kind": "yesno", "gold": "yes", "prompt": "<image>Lit?", "cluster": "lamp"},
    {"id": "four", "question": "How many?", "kind": "count", "gold": 4, "categories": {"skill": "Counting"}},
]


def command(line, variables=None):
    from spatial_tasks import cli

    printed = io.StringIO()
    with (
        mock.patch.dict(os.environ, shapes.environment({"environment": variables or {}}, Path.cwd())),
        mock.patch.object(sys, "argv", ["spatial-tasks", *line.split()]),
        contextlib.redirect_stdout(printed),
    ):
        try:
            cli.main()
        except SystemExit as stop:
            if stop.code:
                sys.exit(f"`{line}` failed: {stop.code}\n{printed.getvalue()}")
    return json.loads(printed.getvalue()) if "--json" in line else printed.getvalue()


def call(line, variables=None, *, with_values=True):
    output = command(f"{line} --json", variables)
    values = shapes.values(output) if with_values else {}
    return {line: {"environment": variables or {}, "keys": shapes.keys(output), "values": values}}


def commands():
    import typer

    from spatial_tasks import cli

    found = {}
    for name, one in typer.main.get_command(cli.app).commands.items():
        options = [option for option in one.params if option.param_type_name == "option"]
        help_text = command(f"{name} --help") if one.add_help_option else ""
        found[name] = {
            "arguments": shapes.arguments(help_text) if help_text else None,
            "switches": [flag for o in options if o.is_flag for flag in (*o.opts, *o.secondary_opts)],
            "options": [flag for o in options if not o.is_flag for flag in o.opts],
            "choices": shapes.choices(help_text),
        }
    return found


def python_names():
    from spatial_metrics import official

    modules = ("spatial_metrics", "spatial_tasks", "spatial_tasks.agent")
    names = [f"{module}:{name}" for module in modules for name in pkgutil.resolve_name(module).__all__]
    names += [f"spatial_metrics.uncertainty:{name}" for name in ("estimate_mean", "paired_difference")]
    for module in (f"{official.__name__}.{found.name}" for found in pkgutil.iter_modules(official.__path__)):
        scorers = vars(pkgutil.resolve_name(module)).keys() & {"score", "paper_score"}
        names += [f"{module}:{name}" for name in sorted(scorers) if "._" not in module]
    found = {}
    for name in names:
        value = pkgutil.resolve_name(name)
        if typing.get_origin(value) is typing.Literal:
            found[name] = {"literals": typing.get_args(value)}
        elif inspect.isclass(value) and issubclass(value, Exception):
            found[name] = {}
        else:
            found[name] = {"parameters": shapes.parameters(value)}
            if dataclasses.is_dataclass(result := inspect.signature(value).return_annotation):
                found[name]["result"] = [field.name for field in dataclasses.fields(result)]
    return found


def public_names(release):
    from spatial_tasks import benchmarks

    tasks = [task["name"] for task in command("list --json")]
    by_metrics = {}
    for task in tasks:
        by_metrics.setdefault(tuple(shapes.metric_names(task)), []).append(task)
    task_files = "\n".join(file.read_text(encoding="utf-8") for file in release.glob("yaml_tasks/**/*.yaml"))
    functions = {re.sub(rf"\.({'|'.join(tasks)})$", ".{task}", f) for f in re.findall(r"!function (\S+)", task_files)}
    modules = [f"{benchmarks.__name__}.{found.name}" for found in pkgutil.iter_modules(benchmarks.__path__)]
    suites = re.findall(r"(?m)^group: (\w+)", task_files)
    return {
        "commands": commands(),
        "entry_points": shapes.entry_points(release),
        "variables": sorted(shapes.variables(release, "README.md", "docs/**/*.md")),
        "python": python_names(),
        "benchmarks": [module for module in modules if hasattr(pkgutil.resolve_name(module), "BENCHMARK")],
        "yaml_functions": sorted(functions),
        "suites": {suite: [task["task"] for task in command(f"fetch {suite} --json", DATA)] for suite in suites},
        "tasks": [{"names": names, "metrics": metrics} for metrics, names in by_metrics.items()],
    }


def write_inputs():
    from support import files, layouts

    layouts.write_everything(Path("data"))
    files.write_annotations(Path("questions"))
    files.write(Path("mine/my_bench.yaml"), b"task: my_bench\nitems: questions.jsonl\nrows: 4\nversion: 3\n")
    files.write(Path("mine/questions.jsonl"), files.jsonl(item | {"media": ["images/1.png"]} for item in OWN_ITEMS))
    files.write(Path("mine/images/1.png"), files.png_of("mine"))


def write_records(name, task, variables, forms=FORMS, ending=""):
    """Scores a table of replies, most of them right. A first pass with any reply gives the golds."""
    from support import files

    table, records = Path(f"replies/{name}.jsonl"), Path(f"records/{name}.jsonl")
    records.parent.mkdir(exist_ok=True)
    rotations = [{"rotation": turn} for turn in range(4)] if task.endswith("_circular") else [{}]
    rows = [{"id": id_} | rotation for id_ in command(f"ids {task} --json", variables) for rotation in rotations]
    files.write(table, files.jsonl(row | {"response": "A"} for row in rows))
    command(f"score {table} --task {task} --items first.jsonl", variables)
    golds = {(r["id"], r["rotation"]): f"{r['gold']} {r['unit'] or ''}" for r in files.read_jsonl("first.jsonl")}
    Path("first.jsonl").unlink()
    for number, row in enumerate(rows):
        answer = "C" if number % 7 == 5 else golds[row["id"], row.get("rotation", 0)].strip()
        form = forms[number // len(rotations) % len(forms)]
        row["response"] = FAILED if number == 8 else form.format(answer) + ending
    files.write(table, files.jsonl(rows))
    command(f"score {table} --task {task} --items {records}", variables)


def run_the_host(release):
    from support.servers import Endpoint

    with Endpoint(lambda asked: "B" if asked.images else "A") as model:
        start = [sys.executable, "-c", "from spatial_tasks.hosts.lmms.command import main; main()"]
        flags = f"--model openai --model_args {model.model_args} --log_samples --output_path runs"
        tasks = ["--tasks", "spatialscore_hard,spatialscore_hard_blind"]
        variables = os.environ | DATA | {"PYTHONPATH": str(release), "HF_HUB_OFFLINE": "1"}
        subprocess.run([*start, *flags.split(), *tasks], env=variables, check=True, stdout=subprocess.DEVNULL)
    for file in Path("runs").rglob("*results.json"):
        file.write_text(file.read_text(encoding="utf-8").replace(str(release), "release"), encoding="utf-8")
    return [next(Path("runs").rglob(f"*_{task}.jsonl")) for task in tasks[1].split(",")]


def judge_calls():
    from support.servers import Endpoint

    def reply(asked):
        if '"SCORE: "' in asked.text:
            return "SCORE: 0.4"
        if "persons_reasoning" in asked.text:
            return "LABEL: grounding"
        return "ANSWER: B" if '"options"' in asked.text else "ANSWER: NO_ANSWER"

    judge, variables = f"--judge wise --judge-url {shapes.JUDGE_URL}", DATA | {"SPATIAL_TASKS_CACHE": "judge-cache"}
    # With images, the key would also depend on how Pillow encodes them.
    lines = {
        "judged": f"score records/spatialscore.jsonl {judge}",
        "diagnosed": f"diagnose records/mmsi_cot.jsonl --no-images {judge}",
    }
    calls = {}
    with Endpoint(reply) as server, mock.patch.dict(os.environ, shapes.through_proxy(server)):
        for name, line in lines.items():
            command(f"{line} --items records/{name}.jsonl", variables)
            calls |= call(line, variables)
    return calls


def stored_calls(sighted, blind):
    """On what the release wrote. What a call writes goes to out/, which is not kept."""
    command(f"score {sighted} --items records/from_the_host.jsonl")
    command("export spatialscore_hard --output exported", DATA)
    write_records("exported", "spatialscore_hard_export", EXPORTED)
    calls = call("list", with_values=False) | call("ids spatialscore_hard --shard 1/2", DATA)
    calls |= call("fetch mmsi_blind spatialmqa", DATA) | call("check spatial_demo sibench_counting", DATA)
    for records in sorted(Path("records").iterdir()):
        calls |= call(f"score {records}")
    for name in ("judged", "mmsi_circular", "from_the_host"):
        command(f"publish records/{name}.jsonl --repo me/results --model m --dry-run --output published/{name}")
        calls |= call(f"score {next(Path('published', name).rglob('items.parquet'))}", DATA)
    calls |= call("score runs --task spatialscore_hard_blind") | call(f"compare {blind} {sighted}")
    calls |= call("score replies/agent.jsonl --task mmsi", DATA)
    calls |= call("compare records/mmsi.jsonl records/agent.jsonl --intersect --metric official_score")
    calls |= call("report records/diagnosed.jsonl --output out/report.html", DATA)
    calls |= call("publish records/mmsi.jsonl --repo me/results --pull-request me/m --dry-run --output out/preview")
    calls |= call("export mmsi_circular --output out/export", DATA)
    return calls | call("check spatialscore_hard_export", EXPORTED) | call("check my_bench my_bench_circular", OWN)


def fill(hub):
    """`check` passes only a task of its true size, so one part of each benchmark gets that. Returns the commits."""
    from support import files, layouts
    from support.servers import Response

    tasks = {task["name"]: task for task in command("list --json")}

    def with_whole(part, rows, column):
        [name] = tasks[part]["part"].values()
        [row] = (row for row in rows if row[column] == name)
        return rows + [row | {"id": 100 + number} for number in range(1, tasks[part]["rows"])]

    def without_checksum(request, response):
        """Only where the Hub gives none is a made-up file taken for MMSI-Bench's pinned one."""
        kept = {name: value for name, value in response.headers.items() if name != "ETag"}
        return Response(response.status, response.body, kept) if "MMSI" in request.route else response

    hub.interfere = without_checksum
    mmsi = layouts.mmsi_parquet(with_whole("mmsi_attribute_meas", layouts.MMSI_ROWS, "question_type"), 16)
    hub.commit("RunsenXu/MMSI-Bench", {"MMSI_Bench.parquet": mmsi}, "ec7c92bfaf7728fcca1d61e3e224e190af309436")
    mqa = {f"images/{row['image']}": files.png_of(f"images/{row['image']}") for row in files.MQA_ROWS}
    mqa["dev.jsonl"] = files.jsonl(files.MQA_ROWS[:2])
    hub.commit("liuziyan/SpatialMQA", mqa, "2c297135743209b91fe0729c033b49bb1d72f788")
    spatialscore = {
        "SpatialScore.zip": files.media_zip(files.HARD_ROWS),
        "SpatialScore_benchmark.zip": Path("data/spatialscore/SpatialScore_benchmark.zip").read_bytes(),
        "SpatialScore_benchmark.ndjson": files.jsonl(
            with_whole("spatialscore_space_folding", layouts.ROWS_2026, "sub_task")
        ),
    }
    unpinned = {"haoningwu/SpatialScore": spatialscore, "Two-hot/SIBench": layouts.sibench_files()}
    for repo, contents in unpinned.items():
        for path, data in contents.items():
            files.write(Path("hub", repo, path), data)
    return {repo: hub.commit(repo, contents) for repo, contents in unpinned.items()}


def cache_calls(hub):
    commits = fill(hub)
    cached = call("fetch spatialscore_space_folding mmsi spatialmqa_dev sibench", CACHE)
    cached |= call("fetch spatialscore_hard_counting spatialmqa", CACHE_AND_QUESTIONS)
    cached |= call("check spatialscore_space_folding mmsi_attribute_meas sibench", CACHE)
    shutil.copytree("cache", "out/cache", ignore=shutil.ignore_patterns("frames"))  # Keyed by a video's full path.
    uncached = call("fetch spatialscore", CACHE) | call("fetch sibench_mini", CACHE)
    uncached |= call("fetch spatialscore_hard", CACHE_AND_QUESTIONS)
    shutil.rmtree("cache")
    shutil.move("out/cache", "cache")
    return {"commits": commits, "cached_calls": cached, "uncached_calls": uncached}


def take(release, hub):
    write_inputs()
    for task in RUNS:
        write_records(task, task, DATA, [REASONED] if task.endswith("_cot") else FORMS)
    write_records("agent", "mmsi", DATA, FORMS[:2], f"\n\n[SPATIAL_AGENT_TRACE]{json.dumps(TRACE)}")
    write_records("my_bench", "my_bench", OWN)
    snapshot = public_names(release) | {"judge_calls": judge_calls(), "calls": stored_calls(*run_the_host(release))}
    return snapshot | cache_calls(hub) | {"records": sorted(file.stem for file in Path("records").iterdir())}


def as_text(value, indent=""):
    """JSON, with as many plain values to a line as fit."""
    if not (value and isinstance(value, dict | list | tuple)):
        return json.dumps(value)
    inner = indent + " "
    if isinstance(value, dict):
        entries, ends = [f"{json.dumps(key)}: {as_text(one, inner)}" for key, one in value.items()], "{}"
    else:
        entries, ends = [as_text(one, inner) for one in value], "[]"
    lines = entries[:1]
    for entry in entries[1:]:
        if len(joined := f"{lines[-1]}, {entry}") < 110 and "\n" not in joined:
            lines[-1] = joined
        else:
            lines.append(entry)
    if len(lines) == 1 and "\n" not in lines[0]:
        return lines[0].join(ends)
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{ends[1]}"


def pack(target, private):
    with zipfile.ZipFile(target, "w") as archive:
        for file in sorted(path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "out"):
            data = file.read_bytes()
            if leaked := [path for path in private if os.fsencode(path) in data]:
                sys.exit(f"{file} holds the path {leaked[0]}.")
            archive.writestr(zipfile.ZipInfo(file.as_posix()), data, zipfile.ZIP_DEFLATED, 9)


def main(release):
    sys.path[:0] = [str(release), str(release / "tests")]
    import spatial_tasks
    from support.hub import Hub

    if not Path(spatial_tasks.__file__).is_relative_to(release):
        sys.exit(f"{release} is not an unpacked release.")
    for name in [name for name in os.environ if name.startswith(("SPATIAL_TASKS_", "OPENAI_", "HF_"))]:
        del os.environ[name]
    folder = HERE / shapes.tomllib.loads((release / "pyproject.toml").read_text())["project"]["version"]
    with tempfile.TemporaryDirectory() as work, Hub() as hub:
        os.chdir(work)
        Path("out").mkdir()
        os.environ.update(HF_HOME=f"{work}/out/hf", HF_ENDPOINT=hub.url, SPATIAL_TASKS_GITHUB=f"{hub.url}/github")
        os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")
        snapshot = take(release, hub)
        folder.mkdir(exist_ok=True)
        pack(folder / "files.zip", private=[work, release, sys.prefix])
        os.chdir(HERE)
    (folder / "snapshot.json").write_text(as_text(snapshot) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
