"""What a user may set of a task, from Python and through the environment."""

import numpy as np
import pytest

from spatial_tasks import SpatialTasksError
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import load_task
from support.files import MQA_ROWS, jsonl, write

VARIABLES = {
    "SPATIAL_TASKS_FRAMES": " 2 ",
    "SPATIAL_TASKS_TIMESTAMPS": "True",
    "SPATIAL_TASKS_VIDEO": "Native",
    "SPATIAL_TASKS_MAX_PIXELS": "1000",
    "SPATIAL_TASKS_SEED": "7",
    "SPATIAL_TASKS_ITEMS": "/absent/ids.txt",
    "SPATIAL_TASKS_SYSTEM_PROMPT": "Be brief. ",
    "SPATIAL_TASKS_POST_PROMPT": "Now.",
    "SPATIAL_TASKS_PATH": "/absent/a:/absent/b.yaml:",
    "SPATIAL_TASKS_DATA": "/absent/data",
}


@pytest.fixture
def set_every_variable(monkeypatch):
    def set_them():
        for name, value in VARIABLES.items():
            monkeypatch.setenv(name, value)

    return set_them


def shown(task):
    """What the model would be given of each chosen question."""
    return [
        [part if isinstance(part, str) else part.data for part in task.stored_parts(item)]
        for item in task.selected_items()
    ]


def test_variables_and_keywords_say_the_same_and_a_keyword_wins(set_every_variable, monkeypatch):
    set_every_variable()
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "many")
    assert TaskOptions.from_environment(frames=np.int64(8)) == TaskOptions(
        frames=8,
        timestamps=True,
        video="native",
        max_pixels=1000,
        test_seed=7,
        items="/absent/ids.txt",
        system_prompt="Be brief.",
        post_prompt="Now.",
        task_path=["/absent/a", "/absent/b.yaml"],
        data_root="/absent/data",
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        *(({"frames": frames}, "`frames` is .* a count from 1 to 1000") for frames in (0, 1001, 2.5, True, None)),
        ({"timestamps": "maybe"}, "`timestamps` is 'maybe'. Set it to 1 or 0"),
        ({"video": True}, "`video` is True. Set it to frames or native"),
        *(({"max_pixels": count}, "`max_pixels` is .* one number from 784 up") for count in (0, 512, "640x480")),
        ({"test_seed": -1}, "`test_seed` is -1. Give a whole number"),
        *(({"items": ids}, "`items` is .* one or more ids") for ids in ([], 5, [1.5], [None], [True])),
        ({"post_prompt": ["a"]}, "`post_prompt` is .* one text"),
        ({"task_path": [3]}, "`task_path` is .* a path"),
        ({"frame": 8}, "no option named 'frame'. Did you mean frames"),
    ],
)
def test_a_bad_keyword_is_named(given, message):
    with pytest.raises(SpatialTasksError, match=message):
        TaskOptions.from_environment(**given)


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_SEED", "one")
    with pytest.raises(SpatialTasksError, match="SPATIAL_TASKS_SEED is 'one'"):
        TaskOptions.from_environment()


def test_items_may_be_ids(annotations):
    assert {
        item.id for item in load_task("spatialmqa", TaskOptions.from_environment(items=[2, "0"])).selected_items()
    } == {"0", "2"}
    with pytest.raises(SpatialTasksError, match="`items` lists ids that spatialmqa does not have: '99'"):
        load_task("spatialmqa", TaskOptions.from_environment(items=[99])).selected_items()


def test_two_configurations_live_in_one_process_whatever_the_environment_becomes(everything, set_every_variable):
    options = [
        TaskOptions(frames=3, data_root=everything),
        TaskOptions(frames=5, data_root=everything, pre_prompt="Go"),
    ]
    expected = [shown(load_task("sibench_occlusion", one)) for one in options]
    few, many = (load_task("sibench_occlusion", one) for one in options)
    set_every_variable()
    assert [shown(few), shown(many)] == expected
    [[text, *frames]] = shown(many)
    assert (text.startswith("Go\n\nYou will receive 5 "), len(frames), len(shown(few)[0][1:])) == (True, 5, 3)
    assert few.origin.settings == {"frames": 3, "timestamps": False}


def test_each_task_reads_its_own_data_root(annotations, tmp_path):
    write(tmp_path / "other/spatialmqa/test.jsonl", jsonl(MQA_ROWS[:1]))
    roots = (tmp_path / "other", annotations)
    assert [len(load_task("spatialmqa", TaskOptions(data_root=root)).items) for root in roots] == [1, len(MQA_ROWS)]


@pytest.mark.parametrize("name", ["spatial_fresh_counting", "sibench_occlusion"])
def test_a_run_is_loaded_again_as_it_was_made(everything, set_every_variable, monkeypatch, name):
    made = load_task(name, TaskOptions.from_environment(test_seed=1, frames=4, post_prompt="Answer."))
    set_every_variable()
    monkeypatch.setenv("SPATIAL_TASKS_DATA", str(everything))
    monkeypatch.delenv("SPATIAL_TASKS_PATH")
    again = load_task(name, TaskOptions.of(made.origin))
    assert (again.origin, again.selected_items()) == (made.origin, made.selected_items())
