"""The loop from `generate` through examples/finetune.py to spatial_fresh, with a tiny model."""

import runpy
import sys

import pytest
from safetensors.torch import load_file

from spatial_tasks import load_runs
from spatial_tasks.training.corpus.plan import Plan
from spatial_tasks.training.corpus.writing import generate
from support import tiny_smolvlm
from support.files import ROOT
from support.host import evaluate


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    generate(Plan(8, 0, family_names=("relative_depth", "across_views")), folder / "corpus", "trl", processes=1)
    return folder / "corpus", tiny_smolvlm.build(folder / "model")


@pytest.mark.parametrize("method", ["sft", "grpo"])
def test_training_changes_the_language_model_and_not_the_vision_tower(
    inputs, small_fresh, tmp_path, monkeypatch, method
):
    corpus, model = inputs
    # The first step only warms up, at a learning rate of 0.
    arguments = [corpus, tmp_path, "--model", model, "--method", method, "--steps", 2, "--limit", 3]
    monkeypatch.setattr(sys, "argv", ["finetune.py", *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples/finetune.py"), run_name="__main__")
    before, after = (load_file(folder / "model.safetensors") for folder in (model, tmp_path))
    changed = [name for name in before if not before[name].equal(after[name])]
    assert any("text_model" in name for name in changed) and not any("vision_model" in name for name in changed)
    assert load_runs(tmp_path).models == [f"{tmp_path.name}-step{step}" for step in (0, 2)]
    output = evaluate(
        ["spatial_fresh_perspective"],
        "spatial_hf",
        f"pretrained={tmp_path}",
        device="cpu",
        gen_kwargs="max_new_tokens=2",
    )
    assert output["results"]["spatial_fresh_perspective"]["failed,none"] == 0
