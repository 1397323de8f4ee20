"""A corpus's README.md, which is also its card on the Hub."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import yaml

from spatial_tasks.training.corpus.folder import CONTACT_SHEET, SPLIT_FOLDERS, UNFINISHED, CorpusFolder, PartNote
from spatial_tasks.training.corpus.lengths import Lengths
from spatial_tasks.training.corpus.parts import RENDERED, TRAIN, VALIDATION
from spatial_tasks.training.corpus.plan import Plan

_TWINS = (
    "Each question is followed by its twin, which has the same words, a scene that differs in one thing, and another "
    "gold. The two have the same `pair`."
)
_REASONING = (
    "`reasoning` holds worked steps, which are made from the same values as the gold. No prompt has them. Where a row "
    "has a reply to learn, that is `<think>steps</think><answer>gold</answer>`."
)
_GEOMETRY = (
    "`cluster` names the scene or photo. `geometry` is JSON text, with a list of views for each of the row's images or "
    "videos. Lengths are in metres and the world's z is up. A camera's x is to the right, its y down and its z ahead, "
    "so a point `p` is at `intrinsics @ rotation @ (p - position)` in pixels from the top left corner, after dividing "
    "by the last entry. Each of a view's `things` has `box_2d` (left, top, right, bottom) and `box_3d`, with its "
    "`centre`, its `axes` (rows that point to its front, its left and up) and its `size` along them."
)
_SAME_SIDE = (
    "A photo's name alone decides its side, so corpora with other seeds agree if they have the same `--validation`. "
    "A corpus without that option trains on every photo."
)


def card(plan: Plan, folder: CorpusFolder, result: dict[str, Any], notes: Sequence[PartNote]) -> str:
    sections = [
        f"---\n{yaml.safe_dump(_header(plan, folder, result), sort_keys=False)}---",
        "# Generated spatial questions",
    ]
    if result["parts_done"] < result["parts"]:
        sections.append(f"**{UNFINISHED}: {result['parts_done']:,} of {result['parts']:,} parts are written.**")
    sections += _contents(plan, folder, result)
    sections += ["## Terms", plan.terms]
    sections += _lengths(plan, folder, notes)
    table = "\n".join(f"| `{family}` | {count:,} |" for family, count in result["families"].items())
    sections += ["## Families", f"| Family | Questions |\n|---|---|\n{table}"]
    if (folder.path / CONTACT_SHEET).is_file():
        sections.append(f"![The first questions of each family, with their golds]({CONTACT_SHEET})")
    return "\n\n".join(sections) + "\n"


def _header(plan: Plan, folder: CorpusFolder, result: dict[str, Any]) -> dict[str, Any]:
    splits = [split for split, rows in result["splits"].items() if rows] or [TRAIN]
    files = [{"split": split, "path": f"{SPLIT_FOLDERS[split]}/{split}-*.{folder.form.suffix}"} for split in splits]
    # `datasets` caches a folder by its name and this header, so without the hash it would load an earlier corpus.
    digest = hashlib.sha256(json.dumps(result).encode()).hexdigest()[:16]
    return {
        "pretty_name": "Generated spatial questions",
        "license": plan.licence,
        "task_categories": ["video-text-to-text" if plan.video_frames else "visual-question-answering"],
        "tags": ["spatial-tasks", "synthetic"],
        "configs": [{"config_name": "default", "description": digest, "data_files": files}],
    }


def _contents(plan: Plan, folder: CorpusFolder, result: dict[str, Any]) -> list[str]:
    paragraphs = [
        f"{result['rows']:,} questions of level {plan.level} from version {result['generator']} of the generator in "
        f"spatial-tasks, with the seed {plan.seed} and the source `{plan.kind}`. Their answers are computed from the "
        f"scenes' geometry, and no person has checked them. {folder.form.usage}"
    ]
    if plan.video_frames:
        paragraphs.append(
            f"Each video has {plan.video_frames} frames. **The golds hold only if the model sees all of them.**"
        )
    if plan.validation:
        paragraphs.append(
            f"{result['splits'][VALIDATION]:,} of the questions are the split `{VALIDATION}`, which shares no scene or "
            f"photo with the rest. {folder.form.validation_usage} {'' if plan.kind == RENDERED else _SAME_SIDE}".strip()
        )
    chosen = {_TWINS: plan.twins, _REASONING: plan.reasoning, _GEOMETRY: plan.geometry}
    return paragraphs + [paragraph for paragraph, is_chosen in chosen.items() if is_chosen]


def _lengths(plan: Plan, folder: CorpusFolder, notes: Sequence[PartNote]) -> list[str]:
    measured = [note.lengths for note in notes if note.lengths]
    if not measured:
        return []
    lengths = Lengths.longest(measured)
    bounds = (
        f"In Qwen2.5-VL, no prompt has more than {lengths.prompt_tokens:,} tokens, and no answer more than "
        f"{lengths.answer_tokens:,}. That counts each image at its full size, and each byte of text as a token. Other "
        "models count images differently. A trainer with a lower limit may cut off answers without a word."
    )
    if older := len(notes) - len(measured):
        bounds += f" The {older:,} parts that an earlier release wrote are not counted, so leave some room."
    return ["## Lengths and settings", bounds, folder.form.settings(lengths, plan.video_frames)]
