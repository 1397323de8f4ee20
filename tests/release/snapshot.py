"""Record what a release promises. In `tests/`, run `python -m release.snapshot UNPACKED_RELEASE`.

It runs that release's own code on made-up data, and writes two files to a folder named after its version.
snapshot.json has the names that its manual shows, and calls of its command with what they gave. files.tar.xz has what
it wrote.
"""

import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

from release import shapes
from release.taking import caches, corpora, hosts, inputs, names, records
from release.taking.release import Release

from support.files import ROOT
from support.hub import Hub

HERE = Path(__file__).resolve().parent


def take(release, hub):
    inputs.write_inputs()
    records.write_records(release)
    snapshot = names.names(release) | {"judge_calls": records.judge_calls(release)}
    sources = hosts.logs(release) | records.published(release)
    if release.shows("SPATIAL_TASKS_RESUME"):
        snapshot["unfinished_run"] = hosts.unfinished_run(release)
    snapshot["corpora"] = corpora.corpora(release)
    calls = records.task_calls(release) | records.record_calls(release) | hosts.study_calls(release)
    calls |= corpora.corpus_calls(release, snapshot["corpora"])

    # For each file of replies: the Records that the release read from it.
    opened = {str(file): {"environment": {}, "records": str(file)} for file in sorted(Path("records").iterdir())}
    Path("opened").mkdir()
    for number, (source, variables) in enumerate(sources.items()):
        opened[source] = {"environment": variables, "records": f"opened/{number}.jsonl"}
        release.command(f"score {source} --items opened/{number}.jsonl", variables)
        calls |= release.call(f"score {source}", variables)
    return snapshot | {"calls": calls, "opened": opened} | caches.cache_calls(release, hub)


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
        joined = f"{lines[-1]}, {entry}"
        if len(joined) < 110 and "\n" not in joined:
            lines[-1] = joined
        else:
            lines.append(entry)
    if len(lines) == 1 and "\n" not in lines[0]:
        return lines[0].join(ends)
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{ends[1]}"


def pack(target, private):
    """Pack the working folder. The hosts' notes of a run hold some of the `private` paths, which are taken out."""
    with tarfile.open(target, "w:xz", preset=9) as archive:
        for file in sorted(path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "out"):
            if file.is_symlink():
                relative = os.path.relpath(file.resolve(), file.parent.resolve())
                file.unlink()
                file.symlink_to(relative)
            for path in (os.fsencode(path) for path in private):
                if file.name.endswith(("results.json", "status.json")):
                    file.write_bytes(file.read_bytes().replace(path, shapes.ANY_FOLDER.encode()))
                if path in file.read_bytes():
                    sys.exit(f"{file} holds the path {path}.")
            archive.add(file)


def main(folder):
    for name in [name for name in os.environ if name.startswith(("SPATIAL_TASKS_", "OPENAI_", "HF_", "PYTHONPATH"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as work, Hub() as hub:
        os.chdir(work)
        Path("out").mkdir()
        os.environ.update(HF_HOME=f"{work}/out/hf", LMUData=f"{work}/out", SPATIAL_TASKS_STATE=f"{work}/out/state")
        os.environ.update(HF_ENDPOINT=hub.url, SPATIAL_TASKS_GITHUB=f"{hub.url}/github")
        os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1", OMP_NUM_THREADS="1")
        with Release(folder) as release:
            snapshot = take(release, hub)
        target = HERE / release.version
        target.mkdir(exist_ok=True)
        pack(target / "files.tar.xz", private=[work, folder, ROOT, Path(sys.prefix).resolve()])
        (target / "snapshot.json").write_text(as_text(snapshot).replace(work, shapes.ANY_FOLDER) + "\n")
        os.chdir(HERE)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
