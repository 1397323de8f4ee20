"""What the options of `generate` add to a corpus."""

import datasets
import pytest

from spatial_metrics.rewards import trl_format_reward, trl_reward
from support.command import refusal


@pytest.fixture
def generate(spatial_tasks, tmp_path):
    def call(*arguments, n=4, family="relative_position", folder="out"):
        common = ("--n", n, "--family", family, "-o", tmp_path / folder, "--processes", 1, "--json")
        return spatial_tasks("generate", *common, *arguments)

    return call


def test_twins_with_reasoning_have_the_same_words_and_earn_both_rewards(generate, tmp_path):
    assert generate("--twins", "--reasoning", "--format", "trl")["rows"] == 4
    rows = datasets.load_dataset(str(tmp_path / "out"), split="train")[:]
    for first in (0, 2):
        assert rows["pair"][first] == rows["pair"][first + 1] == rows["id"][first]
        assert rows["prompt"][first] == rows["prompt"][first + 1]
        assert rows["answer"][first] != rows["answer"][first + 1]
        assert rows["images"][first][0].tobytes() != rows["images"][first + 1][0].tobytes()
    assert trl_reward(completions=rows["completion"], **rows) == [1] * 4
    assert trl_format_reward(completions=rows["completion"], **rows) == [1] * 4
    assert all(steps not in str(prompt) for steps, prompt in zip(rows["reasoning"], rows["prompt"], strict=True))
    assert "was begun with" in refusal(generate, "--twins", "--format", "trl")
