"""Keys are masked, and words and paths that merely look like keys are not."""

import sys

import pytest

from spatial_tasks.secrets import MASK, redact

KEY = "Zq8vK2mX7pLw4RtY9cHs"


@pytest.mark.parametrize(
    "text",
    ["The Bearer standing there", "runs/sk-lora-spatial-v2-final", "It is right of the distance marker <|endoftext|>"],
)
def test_ordinary_text_is_untouched(monkeypatch, text):
    for name, value in {"SORT_KEY": "right of", "GROUP_KEY": "distance", "PAD_TOKEN": "<|endoftext|>"}.items():
        monkeypatch.setenv(name, value)
    assert redact(text) == text


@pytest.mark.parametrize("text", [f"Bearer {KEY}", f"sk-proj-{KEY}", "sk-abc12*************wxyz", f"hf_{KEY}"])
def test_a_key_is_known_by_its_shape(text):
    assert redact(f"Refused: {text}!").replace("Bearer ", "") == f"Refused: {MASK}!"


@pytest.mark.parametrize(
    "argument",
    [
        "apikey=opensesame",
        "authorization=Bearer opensesame",
        "subscription-key=opensesame",
        'default_headers={"x-api-key": "opensesame"}',
    ],
)
def test_a_key_is_known_by_its_arguments_name(monkeypatch, argument):
    monkeypatch.setattr(sys, "argv", ["lmms_eval", "--model_args", f"model=somemodel,{argument}"])
    assert redact("somemodel refused opensesame") == f"somemodel refused {MASK}"
