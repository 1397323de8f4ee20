"""Whether every source is still on the real Hub and on GitHub. Only `pytest --live` runs these."""

import pytest


@pytest.mark.parametrize(
    "task",
    [
        *("spatialscore", "spatialscore_2025", "spatialscore_hard", "mmsi"),
        *("spatialmqa", "spatialmqa_dev", "spatialmqa_1shot", "sibench", "sibench_mini"),
    ],
)
def test_every_source_is_there(request, monkeypatch, task):
    if not request.config.getoption("--live"):
        pytest.skip("needs --live, and a connection")
    from spatial_tasks.options import TaskOptions
    from spatial_tasks.running.fetching import survey_task

    for stand_in in ("HF_ENDPOINT", "SPATIAL_TASKS_GITHUB"):
        monkeypatch.delenv(stand_in)
    found = survey_task(task, TaskOptions.from_environment())
    assert found["ok"], found["error"]
    assert found["bytes"] > 0
