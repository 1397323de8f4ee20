"""Write a corpus part by part, on all cores. Several jobs may share its folder, and any of them may be run again."""

import io
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from joblib import cpu_count
from tqdm import tqdm

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files.storage import remove_partials, replacing
from spatial_tasks.files.text import Row
from spatial_tasks.generate.stream import GeneratedQuestion
from spatial_tasks.running.shards import parse_shard
from spatial_tasks.training.corpus.card import card
from spatial_tasks.training.corpus.contact_sheet import contact_sheet
from spatial_tasks.training.corpus.encoding import Encoded, with_media
from spatial_tasks.training.corpus.examples import Example
from spatial_tasks.training.corpus.folder import CARD, CONTACT_SHEET, SPLIT_FOLDERS, CorpusFolder, PartNote
from spatial_tasks.training.corpus.formats import CONVERSATIONS, FORMATS, TASKS, target_of
from spatial_tasks.training.corpus.lengths import Lengths
from spatial_tasks.training.corpus.parts import TRAIN, CorpusPart
from spatial_tasks.training.corpus.plan import Plan
from spatial_tasks.training.corpus.workers import in_processes

_ON_THE_SHEET = 2
"""Questions of each family."""

_Finished = Sequence[tuple[CorpusPart, PartNote]]


def generate(
    plan: Plan, output: Path, format_name: str = "items", *, shard: str = "0/1", processes: int | None = None
) -> dict[str, Any]:
    """Write those of a shard's parts that the folder lacks, and return what the folder then holds."""
    _check_format(format_name, plan)
    folder = CorpusFolder(output, FORMATS[format_name])
    number, count = parse_shard(shard)
    identity = plan.identity() | {"format": format_name}
    plan.check_renderer()
    parts = [plan.part(part) for part in range(plan.parts)]
    if number >= plan.parts:
        warn(f"this corpus has only {plan.parts:,} parts, so shard {shard} has nothing to do.")
    try:
        with folder.claimed(identity):
            wanted = [part for part in parts[number::count] if not folder.finished(part)]
            if wanted:
                _write_parts(wanted, folder, processes or cpu_count())
        with folder.lock():
            finished = [(part, note) for part in parts if (note := folder.finished(part))]
            return _describe(plan, folder, identity, finished) | {"parts_written": len(wanted)}
    except OSError as error:
        raise SpatialTasksError(
            f"Cannot write {error.filename or output}: {error.strerror or error}. Mend that and run the command again, "
            "which keeps the finished parts, or give --output another folder."
        ) from error
    except BrokenExecutor as error:
        raise SpatialTasksError(
            "A process that generates questions was killed, perhaps for lack of memory. Run the command again, which "
            "keeps the finished parts, with fewer --processes if need be."
        ) from error


def _check_format(name: str, plan: Plan) -> None:
    if name not in FORMATS:
        raise SpatialTasksError(f"--format is {name!r}. Give one of: {', '.join(FORMATS)}.")
    if name == "qwen" and plan.video_frames and plan.video_frames % 2:
        raise SpatialTasksError(
            f"--frames is {plan.video_frames}, and Qwen-VL's trainer would drop one to make pairs. Give an even number."
        )


def _write_parts(parts: Sequence[CorpusPart], folder: CorpusFolder, processes: int) -> None:
    try:
        with tqdm(desc="Generating questions", total=sum(part.rows for part in parts), unit=" questions") as progress:
            for rows in in_processes(partial(_write_part, folder), parts, min(len(parts), processes)):
                progress.update(rows)
    except BaseException:  # joblib has killed the workers, so they could not tidy up.
        for part in parts:
            remove_partials(folder.file(part))
        raise


def _write_part(folder: CorpusFolder, part: CorpusPart) -> int:
    """Write a part's files, which appear whole or not at all, and then its note. Return how many rows it has."""
    counts, lengths, for_the_sheet = Counter[str](), [Lengths()], list[GeneratedQuestion]()

    def rows(encoded: Iterable[tuple[Example, list[Encoded]]]) -> Iterator[Row]:
        for example, media in encoded:
            if part.reasoning:
                example.check_steps()
            counts[example.family] += 1
            if part.number == 0 and counts[example.family] <= _ON_THE_SHEET * (2 if part.twins else 1):
                for_the_sheet.append(example.made)
            target = target_of(example, part)
            lengths.append(Lengths.of(example.prompt, target, media, pairs_frames=folder.form.pairs_frames))
            yield folder.form.row(example, media, part)

    examples, side_files = map(Example, part.questions()), folder.side_files(part)
    if first := next(examples, None):
        with replacing(folder.file(part)) as file:
            folder.form.write(file, rows(with_media(chain([first], examples), part, side_files)), part)
            if side_files:
                side_files.move_in()
    if for_the_sheet:
        jpeg = io.BytesIO()
        by_family = sorted(for_the_sheet, key=lambda made: made.item.categories["family"])
        contact_sheet(by_family).save(jpeg, "JPEG", quality=80)
        folder.write_unless_edited(CONTACT_SHEET, [jpeg.getvalue()])
    folder.write_note(part, counts, Lengths.longest(lengths))
    return counts.total()


def _describe(plan: Plan, folder: CorpusFolder, identity: dict[str, Any], finished: _Finished) -> dict[str, Any]:
    """Write the files that speak of the corpus as a whole."""
    families, splits = Counter[str](), dict.fromkeys(plan.rows, 0)
    for part, note in finished:
        families.update(note.families)
        splits[part.split] += note.rows
    is_whole = len(finished) == plan.parts
    if is_whole:
        _check_rows(plan, folder, splits)
        _finish(folder, identity["format"], finished)
    if identity["format"] == "items":
        _write_tasks(plan, folder, splits if is_whole else plan.rows)
    result = identity | {"rows": families.total(), "families": dict(sorted(families.items())), "splits": splits}
    result |= {"parts": plan.parts, "parts_done": len(finished)}
    notes = [note for _, note in finished]
    # An earlier release's card stays if that release wrote the whole corpus.
    if any(note.lengths for note in notes) or not (is_whole and folder.has_a_finished_card()):
        folder.write_unless_edited(CARD, [card(plan, folder, result, notes).encode()])
    return result | {"folder": str(folder.path), "terms": plan.terms}


def _check_rows(plan: Plan, folder: CorpusFolder, splits: dict[str, int]) -> None:
    """Refuse photos that gave no question, and warn of those that gave too few."""
    if not any(splits.values()):
        shutil.rmtree(folder.notes)
        raise SpatialTasksError(
            f"{plan.source} gives no question of these families. Things must be large and whole in their photos, and "
            "a photo without annotations needs some detail. Try other photos, or leave out --family."
        )
    for split, rows in splits.items():
        if rows < plan.rows[split]:
            where = f" in the split {split}" if plan.validation else ""
            warn(
                f"{plan.source} ran out of different questions at {rows:,} of {plan.rows[split]:,}{where}. Give it "
                "more photos for more."
            )


def _finish(folder: CorpusFolder, format_name: str, finished: _Finished) -> None:
    for split, name in SPLIT_FOLDERS.items():
        for left_by_a_killed_job in folder.path.glob(f"{name}/.*.part"):
            left_by_a_killed_job.unlink(missing_ok=True)
        files = [folder.file(part) for part, note in finished if part.split == split and note.rows]
        if format_name == "qwen" and files:
            folder.write_unless_edited(CONVERSATIONS[split], map(Path.read_bytes, files))


def _write_tasks(plan: Plan, folder: CorpusFolder, splits: dict[str, int]) -> None:
    for split, rows in splits.items():
        places = {"items": "."} if split == TRAIN else {"items": SPLIT_FOLDERS[split], "media_root": "."}
        frames = {"frames": plan.video_frames} if plan.video_frames else {}
        task = {"task": TASKS[split], **places, "rows": rows, **frames}
        if rows:
            folder.write_unless_edited(f"{TASKS[split]}.yaml", [yaml.safe_dump(task, sort_keys=False).encode()])
