"""Write a corpus part by part, on all cores. Several jobs may share its folder, and any of them may be run again."""

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import yaml
from filelock import FileLock
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.files.storage import remove_partials, replacing, sha256_of, write_whole
from spatial_tasks.generate.sources.photos import NOTES, PLAN
from spatial_tasks.generate.stream import GeneratedQuestion
from spatial_tasks.running.shards import parse_shard
from spatial_tasks.training.corpus.examples import Example
from spatial_tasks.training.corpus.formats import CONVERSATIONS, FORMATS, Format
from spatial_tasks.training.corpus.plan import CorpusPart, Plan

_CARD_START = b"---\npretty_name: Generated spatial questions\n"


def generate(
    plan: Plan, folder: Path, format_name: str = "items", *, shard: str = "0/1", processes: int | None = None
) -> dict[str, Any]:
    """Write those of a shard's parts that the folder lacks, and return what the folder then holds."""
    if not (form := FORMATS.get(format_name)):
        raise SpatialTasksError(f"--format is {format_name!r}. Give one of: {', '.join(FORMATS)}.")
    number, count = parse_shard(shard)
    identity = plan.identity() | {"format": format_name}
    plan.check_renderer()
    if number >= plan.parts:
        warn(f"this corpus has only {plan.parts:,} parts, so shard {shard} has nothing to do.")
    try:
        with _claimed(folder, identity):
            wanted = [part for part in range(number, plan.parts, count) if _counts(folder, form, part) is None]
            if wanted:
                _write_parts([plan.part(part) for part in wanted], folder, format_name, processes or cpu_count())
        with FileLock(folder / NOTES / "lock"):
            return _describe(plan, folder, identity) | {"parts_written": len(wanted)}
    except OSError as error:
        raise SpatialTasksError(
            f"Cannot write {error.filename or folder}: {error.strerror or error}. Mend that and run the command again, "
            "which keeps the finished parts, or give --output another folder."
        ) from error
    except BrokenExecutor as error:
        raise SpatialTasksError(
            "A process that generates questions was killed, perhaps for lack of memory. Run the command again, which "
            "keeps the finished parts, with fewer --processes if need be."
        ) from error


@contextmanager
def _claimed(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Note what a new folder is for, or check that an old one is for the same. A false start leaves it free."""
    note = folder / PLAN
    others = [path.name for path in folder.iterdir() if path.name != NOTES] if folder.is_dir() else []
    if others and not note.is_file():
        raise SpatialTasksError(f"{folder} holds other files ({some(others, 3)}). Give --output a new or empty folder.")
    note.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / NOTES / "lock"):
        if not note.is_file():
            write_whole(note, json.dumps(identity).encode())
        before = json.loads(note.read_bytes())
    changed = [
        "other photos, annotations or code" if key == "inputs" else f"{key} {before.get(key)}, not {identity.get(key)}"
        for key in identity | before
        if before.get(key) != identity.get(key)
    ]
    if changed:
        raise SpatialTasksError(
            f"{folder} was begun with {'; '.join(changed)}. Give the same arguments and files to go on with it, or "
            "give --output a new folder."
        )
    try:
        yield
    except BaseException:
        if not any(chain(folder.glob("data/*"), note.parent.glob("part-*"))):
            note.unlink(missing_ok=True)
            for waiting in note.parent.glob("pictures-*"):
                shutil.rmtree(waiting, ignore_errors=True)
            with suppress(OSError):
                (folder / "data").rmdir()
        raise


def _write_parts(parts: Sequence[CorpusPart], folder: Path, format_name: str, processes: int) -> None:
    parallel = Parallel(min(len(parts), processes), return_as="generator", batch_size=1)
    total = sum(part.rows for part in parts)
    try:
        with tqdm(desc="Generating questions", total=total, unit=" questions") as progress:
            for questions in parallel(delayed(_write_part)(part, folder, format_name) for part in parts):
                progress.update(questions)
    except BaseException:  # joblib has killed the workers, so they could not tidy up.
        for part in parts:
            remove_partials(FORMATS[format_name].file(folder, part.number))
        raise


def _write_part(part: CorpusPart, folder: Path, format_name: str) -> int:
    """Write a part's file and then its note. Return how many questions it has."""
    counts = Counter[str]()

    def counted(questions: Iterator[GeneratedQuestion]) -> Iterator[GeneratedQuestion]:
        for made in questions:
            counts[made.item.categories["family"]] += 1
            yield made

    threads = cv2.getNumThreads()
    cv2.setNumThreads(0)  # There is a process for each core already.
    try:
        with threadpool_limits(1):
            questions = counted(part.questions())
            if first := next(questions, None):
                FORMATS[format_name].write(folder, part, map(Example, chain([first], questions)))
    finally:
        cv2.setNumThreads(threads)
    write_whole(_note(folder, part.number), json.dumps(counts).encode())
    return counts.total()


def _note(folder: Path, part: int) -> Path:
    return folder / NOTES / f"part-{part:05}.json"


def _counts(folder: Path, form: Format, part: int) -> dict[str, int] | None:
    """Return how many questions of each family a part has, or None if it is not finished."""
    if not _note(folder, part).is_file():
        return None
    counts: dict[str, int] = json.loads(_note(folder, part).read_bytes())
    return counts if not counts or form.file(folder, part).is_file() else None


def _describe(plan: Plan, folder: Path, identity: dict[str, Any]) -> dict[str, Any]:
    """Write the files that speak of the corpus as a whole."""
    form = FORMATS[identity["format"]]
    done = {part: counts for part in range(plan.parts) if (counts := _counts(folder, form, part)) is not None}
    totals = Counter[str]()
    for counts in done.values():
        totals.update(counts)
    families = dict(sorted(totals.items()))
    rows, is_whole = sum(families.values()), len(done) == plan.parts
    if is_whole and not rows:
        shutil.rmtree(folder / NOTES)
        raise SpatialTasksError(
            f"{plan.source} gives no question of these families. Things must be large and whole in their photos, and "
            "a photo without annotations needs some detail. Try other photos, or leave out --family."
        )
    if is_whole and rows < plan.n:
        warn(f"{plan.source} ran out of different questions at {rows:,} of {plan.n:,}. Give it more photos for more.")
    if identity["format"] == "items":
        task = {"task": "generated", "items": ".", "rows": rows if is_whole else plan.n}
        _write_unless_edited(folder / "generated.yaml", [yaml.safe_dump(task, sort_keys=False).encode()])
    if is_whole:
        for left_by_a_killed_job in folder.glob("data/.*.part"):
            left_by_a_killed_job.unlink(missing_ok=True)
    if is_whole and not form.schema:
        parts = (form.file(folder, part).read_bytes() for part, counts in done.items() if counts)
        _write_unless_edited(folder / CONVERSATIONS, parts)
    result = identity | {"rows": rows, "families": families, "parts": plan.parts, "parts_done": len(done)}
    _write_unless_edited(folder / "README.md", [_card(result, form, plan.terms).encode()])
    return result | {"folder": str(folder), "terms": plan.terms}


def _write_unless_edited(path: Path, pieces: Iterable[bytes]) -> None:
    """Write one of the files about the whole corpus, unless someone else has written or changed it."""
    note, new = path.parent / NOTES / f"{path.name}.sha256", path.parent / NOTES / f"{path.name}.new"
    with replacing(new) as file:
        file.writelines(pieces)
    sha256 = sha256_of(new)
    if path.exists() and sha256_of(path) != sha256 and not _is_ours(path, note):
        warn(f"{path} is not as `generate` left it, so it is kept. Delete it to have it written again.")
        new.unlink()
        return
    new.replace(path)
    write_whole(note, sha256.encode())


def _is_ours(path: Path, note: Path) -> bool:
    if note.is_file():
        return note.read_text() == sha256_of(path)
    with path.open("rb") as file:  # Release 0.4 kept no such note. Of its files, only an unfinished card must change.
        return file.read(len(_CARD_START)) == _CARD_START and b"It is not finished" in file.read()


def _card(result: dict[str, Any], form: Format, terms: str) -> str:
    files = [{"split": "train", "path": f"data/train-*{form.file(Path(), 0).suffix}"}]
    # `datasets` caches a folder by its name and this header, so without the hash it would load an earlier corpus.
    digest = hashlib.sha256(json.dumps(result).encode()).hexdigest()[:16]
    header = {
        "pretty_name": "Generated spatial questions",
        "task_categories": ["visual-question-answering"],
        "tags": ["spatial-tasks", "synthetic"],
        "configs": [{"config_name": "default", "description": digest, "data_files": files}],
    }
    status = ""
    if result["parts_done"] < result["parts"]:
        status = f"**It is not finished: {result['parts_done']:,} of {result['parts']:,} parts are written.**\n\n"
    table = "".join(f"| `{family}` | {count:,} |\n" for family, count in result["families"].items())
    return (
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n# Generated spatial questions\n\n{status}"
        f"{result['rows']:,} questions from version {result['generator']} of the generator in spatial-tasks, with the "
        f"seed {result['seed']} and the source `{result['source']}`. Their answers are computed from the scenes' "
        f"geometry, and no person has checked them. {form.usage}\n\n## Terms\n\n{terms}\n\n"
        f"## Families\n\n| Family | Questions |\n|---|---|\n{table}"
    )
