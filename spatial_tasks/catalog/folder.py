"""Where our task files are."""

from pathlib import Path


def yaml_folder() -> Path:
    """Return the folder of task files. It is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "yaml_tasks"
    return inside if inside.is_dir() else package.parent / "yaml_tasks"


def task_files() -> dict[str, Path]:
    """Return each whole task's file, which is named after it. A file that starts with _ is only included by others."""
    return {path.stem: path for path in sorted(yaml_folder().glob("[!_]*.yaml"))}


def description_files() -> list[Path]:
    """Return the files that describe lmms-eval's own tasks."""
    return sorted(yaml_folder().glob("host/[!_]*.yaml"))


def suite_files() -> dict[str, Path]:
    """Return the file of each suite, which the host calls a group."""
    return {path.stem: path for path in sorted(yaml_folder().glob("suites/*.yaml"))}
