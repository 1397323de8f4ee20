"""No command overwrites a file that it did not write."""

import pytest

from support.command import refusal
from support.files import write
from support.runs import right_at, write_run

OUTPUTS = [
    ("table", "--output", "out.tex"),
    ("plot", "--output", "out.svg"),
    ("report", "--output", "out.html"),
    ("score", "--items", "out.jsonl"),
]


@pytest.mark.parametrize(("command", "flag", "name"), OUTPUTS)
def test_only_its_own_unedited_output_is_replaced(spatial_tasks, tmp_path, command, flag, name):
    first = write_run(tmp_path / "first.jsonl", "spatial_demo")
    second = write_run(tmp_path / "second.jsonl", "spatial_demo", right_at(0.5))
    output = write(tmp_path / name, b"")
    spatial_tasks(command, first, flag, output)
    earlier = output.read_bytes()
    spatial_tasks(command, second, flag, output)
    assert output.read_bytes() != earlier

    write(output, edited := output.read_bytes() + b"% My own note\n")
    assert "Give another name, or delete it" in refusal(spatial_tasks, command, first, flag, output)
    assert (output.read_bytes(), list(tmp_path.glob(".*"))) == (edited, [])


def test_another_commands_output_is_not_replaced(spatial_tasks, tmp_path):
    run = write_run(tmp_path / "run.jsonl", "spatial_demo")
    spatial_tasks("score", run, "--items", tmp_path / "kept.jsonl")
    assert "list of ids" in refusal(spatial_tasks, "score", run, "--retry", tmp_path / "kept.jsonl")
