"""What trainers make of a corpus, and the loop from `generate` through the examples to spatial_fresh."""

import re
import runpy
import sys

import datasets
import numpy as np
import pytest
from PIL import Image
from safetensors.torch import load_file

from spatial_tasks import load_runs
from spatial_tasks.training import generate_corpus
from support import corpora, tiny_qwen, tiny_smolvlm
from support.files import ROOT
from support.host import evaluate


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    generate_corpus(folder / "corpus", 8, format="trl", families="relative_depth,across_views", processes=1)
    return folder / "corpus", tiny_smolvlm.build(folder / "model")


@pytest.mark.parametrize("method", ["sft", "grpo"])
def test_training_changes_the_language_model_and_not_the_vision_tower(
    inputs, small_fresh, tmp_path, monkeypatch, method
):
    corpus, model = inputs
    # The first step only warms up, at a learning rate of 0, and only a question with options gives GRPO a gradient.
    arguments = [corpus, tmp_path, "--model", model, "--method", method, "--steps", 4, "--limit", 3]
    monkeypatch.setattr(sys, "argv", ["finetune.py", *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples/finetune.py"), run_name="__main__")
    before, after = (load_file(folder / "model.safetensors") for folder in (model, tmp_path))
    changed = [name for name in before if not before[name].equal(after[name])]
    assert any("text_model" in name for name in changed) and not any("vision_model" in name for name in changed)
    assert load_runs(tmp_path).models == [f"{tmp_path.name}-step{step}" for step in (0, 4)]
    output = evaluate(
        ["spatial_fresh_perspective"],
        "spatial_hf",
        f"pretrained={tmp_path}",
        device="cpu",
        gen_kwargs="max_new_tokens=2",
    )
    assert output["results"]["spatial_fresh_perspective"]["failed,none"] == 0


@pytest.mark.slow
def test_the_example_for_video_changes_the_language_model(inputs, tmp_path, monkeypatch):
    corpus, model = tmp_path / "corpus", inputs[1]
    generate_corpus(corpus, 3, format="trl", families=corpora.brightening, reasoning=True, validation=0.3, processes=1)
    monkeypatch.setattr(sys, "argv", ["finetune_video.py", *map(str, [corpus, tmp_path / "tuned", "--model", model])])
    runpy.run_path(str(ROOT / "examples/finetune_video.py"), run_name="__main__")
    before, after = (load_file(folder / "model.safetensors") for folder in (model, tmp_path / "tuned"))
    assert any(not before[name].equal(after[name]) for name in before if "text_model" in name)


@pytest.fixture(scope="module")
def qwen_processor(tmp_path_factory):
    """It counts images as Qwen2.5-VL does, and each byte of text as a token, which is the worst case."""
    from transformers import AutoProcessor

    return AutoProcessor.from_pretrained(tiny_qwen.build(tmp_path_factory.mktemp("qwen"), "qwen2_5_vl"))


def setting(corpus, name):
    return int(re.search(rf"{name}=(\d+)", (corpus / "README.md").read_text())[1])


@pytest.mark.slow
@pytest.mark.parametrize(("family", "images"), [("across_views", 2), (corpora.brightening, 32)])
def test_trl_keeps_every_image_and_the_answer_at_the_cards_length(qwen_processor, tmp_path, family, images):
    from trl.trainer.sft_trainer import DataCollatorForVisionLanguageModeling

    generate_corpus(tmp_path, 1, format="trl", families=family, processes=1)
    [row] = datasets.load_dataset(str(tmp_path), split="train")
    collate = DataCollatorForVisionLanguageModeling(qwen_processor, setting(tmp_path, "max_length"), True)
    batch = collate([dict(row)])
    assert len(batch["image_grid_thw"]) == images
    assert f"{row['answer']}<|im_end|>" in qwen_processor.decode(batch["input_ids"][0])
    if images == 2:
        assert batch["input_ids"].numel() > 0.9 * setting(tmp_path, "max_length")


@pytest.mark.slow
@pytest.mark.parametrize("family", ["displacement", corpora.brightening])
def test_what_verl_reads_videos_with_gives_every_frame_within_the_cards_length(qwen_processor, tmp_path, family):
    from qwen_vl_utils import process_vision_info

    generate_corpus(tmp_path, 1, format="verl", families=family, frames=6, processes=1)
    [row] = datasets.load_dataset(str(tmp_path), split="train")
    words = row["prompt"][0]["content"].removeprefix("<video>")
    messages = [{"role": "user", "content": [{"type": "video", **row["videos"][0]}, {"type": "text", "text": words}]}]
    _, [(video, metadata)] = process_vision_info(messages, return_video_metadata=True)
    assert (len(video), 1 / metadata["fps"]) == (6, pytest.approx(16.5 / 7))
    if family is corpora.brightening:
        frames = [Image.fromarray(np.uint8(frame.permute(1, 2, 0).numpy())) for frame in video]
        assert corpora.frame_numbers(frames, 6) == list(range(6))
    inputs = qwen_processor(text=qwen_processor.apply_chat_template(messages), videos=[video])
    assert 0.8 < len(inputs["input_ids"][0]) / setting(tmp_path, "max_prompt_length") <= 1
