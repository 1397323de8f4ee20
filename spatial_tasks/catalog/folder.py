"""Where the task files are. Apart from `specs`, so that registration need not import what reads them."""

from pathlib import Path


def yaml_folder() -> Path:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "yaml_tasks"
    return inside if inside.is_dir() else package.parent / "yaml_tasks"


def task_files() -> dict[str, Path]:
    """Each task's file is named after it, in a benchmark's folder. Files that start with _ are only included."""
    return {path.stem: path for path in sorted(yaml_folder().glob("*/**/[!_]*.yaml"))}


def suite_files() -> dict[str, Path]:
    """The host calls these groups."""
    return {path.stem: path for path in sorted(yaml_folder().glob("[!_]*.yaml"))}
