"""The file that the host reads for a part, a condition or a user's own task. It is written when it is needed."""

import hashlib
import os
import tempfile
from functools import cache
from pathlib import Path

from spatial_tasks.catalog.folder import suite_files, yaml_folder
from spatial_tasks.catalog.names import Offer, our_offers

_MARK = ".spatial-tasks"
"""The last file that is written to a folder of all our tasks."""


def file_of(offer: Offer) -> Path:
    """Return the task's file. One that is not shipped lasts as long as this process."""
    if not offer.part and not offer.condition and is_our_folder(offer.whole.file.parent):
        return offer.whole.file
    file = Path(_temporary_folder().name, f"{offer.name}.yaml")
    file.write_text(_text(offer), encoding="utf-8")
    return file


def include_folder() -> Path:
    """Return a folder with a file for every task and suite of ours, for a host that we could not register with.

    It is in the cache. Where that is read-only and lacks it, it is a new temporary folder.
    """
    from spatial_tasks.files import storage
    from spatial_tasks.files.locations import cache_folder

    texts = {name: _text(offer) for name, offer in our_offers().items()}
    texts |= {name: file.read_text(encoding="utf-8") for name, file in suite_files().items()}
    digest = hashlib.sha256("".join(texts.values()).encode()).hexdigest()[:16]
    folder = cache_folder("task_files").absolute() / digest
    if is_our_folder(folder):
        return folder
    try:
        with storage.writing_to(folder):
            if not is_our_folder(folder):  # Another process may have held the lock to write it.
                _write_all(folder, texts)
    except storage.CacheError:
        folder = Path(tempfile.mkdtemp(prefix="spatial-tasks-"))
        _write_all(folder, texts)
    return folder


def is_our_folder(folder: str | os.PathLike[str]) -> bool:
    """Tell whether a folder is that of the shipped files, or an `include_folder`."""
    return os.path.isfile(Path(folder, _MARK)) or Path(folder).resolve() == yaml_folder()  # noqa: PTH113


def _write_all(folder: Path, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        (folder / f"{name}.yaml").write_text(text, encoding="utf-8")
    (folder / _MARK).touch()


def _text(offer: Offer) -> str:
    name, adapter = offer.name, "spatial_tasks.hosts.lmms"
    return (
        f'task: "{name}"\n'
        f"{_common_keys()}"
        f"process_docs: !function {adapter}.task_config.process_docs_of_{name}\n"
        f"process_results: !function {adapter}.hooks.process_results\n"
        f"metric_list: !function {adapter}.task_config.metric_list_of_{name}\n"
        f"generation_kwargs: !function {adapter}.task_config.generation_kwargs_of_{name}\n"
        f"metadata: {{version: {offer.whole.metadata['version']}}}\n"
    )


@cache
def _common_keys() -> str:
    return (yaml_folder() / "_spatial_task.yaml").read_text(encoding="utf-8")


@cache
def _temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="spatial-tasks-")
