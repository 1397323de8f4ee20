"""The functions of a task that spatial-tasks has exported. They need only lmms-eval, on Python 3.8 or later.

Nothing is scored here. Each line of the log gets its whole question, for `spatial-tasks score` to read.
"""

from __future__ import annotations

import hashlib
import io
import json
import sys
import tempfile
import types
from pathlib import Path
from typing import Any

from lmms_eval.api.task import TaskConfig
from PIL import Image

_FOLDER = Path(__file__).resolve().parent
QUESTIONS = str(_FOLDER / "questions.jsonl")

# The host runs this file anew for each function that it takes, so what they share is kept outside it. The notes of
# which questions were opened are files, since a wrapper may open images in worker processes.
_shared: Any = sys.modules.setdefault(f"notes on {_FOLDER}", types.ModuleType("notes"))
_shared.notes = tempfile.TemporaryDirectory(prefix="spatial-tasks-")


def doc_to_text(doc: dict[str, str]) -> str:
    _check_command()
    return "".join(part.get("text", "") for part in json.loads(doc["parts"]))


def doc_to_target(doc: dict[str, str]) -> str:
    return doc["target"]


def doc_to_visual(doc: dict[str, str]) -> list[Image.Image]:
    return [part["url"] for part in _content(doc) if part["type"] == "image"]


def doc_to_messages(doc: dict[str, str]) -> list[dict[str, Any]]:
    return [{"role": "user", "content": _content(doc)}]


def process_results(doc: dict[str, str], results: list[str]) -> dict[str, Any]:
    has_images = any("file" in part for part in json.loads(doc["parts"]))
    return {"images_opened": {"opened": not has_images or _note(doc).exists(), "portable": doc["portable"]}}


def share_opened(rows: list[dict[str, Any]]) -> float:
    print("The replies are not scored yet. Give the folder of --output_path to: spatial-tasks score", file=sys.stderr)
    return sum(bool(row["opened"]) for row in rows) / len(rows)


def _content(doc: dict[str, str]) -> list[dict[str, Any]]:
    content = [
        {"type": "image", "url": _image(part["file"])} if "file" in part else {"type": "text", "text": part["text"]}
        for part in json.loads(doc["parts"])
    ]
    _note(doc).touch()
    return content


def _image(name: str) -> Image.Image:
    path = _FOLDER / "images" / name
    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != path.stem:
        raise ValueError(f"{path} is not the image that was exported. Copy the exported folder again.")
    return Image.open(io.BytesIO(data)).convert("RGB")


def _note(doc: dict[str, str]) -> Path:
    return Path(_shared.notes.name, hashlib.sha256(doc["portable"].encode()).hexdigest())


def _check_command() -> None:
    """Stop a command that would ask every question and keep nothing to score."""
    flags = {word.partition("=")[0] for word in sys.argv}
    if "--tasks" in flags and "--config" not in flags and ("--log_samples" not in flags or "--predict_only" in flags):
        sys.exit("This task is scored from its log. Give --log_samples and --output_path, and no --predict_only.")


_HAS_MESSAGES = hasattr(TaskConfig, "doc_to_messages")
MESSAGES_KEY = "doc_to_messages" if _HAS_MESSAGES else "description"
MESSAGES_VALUE = doc_to_messages if _HAS_MESSAGES else ""
