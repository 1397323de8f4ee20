"""Fine-tune SmolVLM with LoRA on a corpus from `spatial-tasks generate --format trl`, with the vision tower frozen.

    python examples/finetune.py CORPUS OUTPUT [--method grpo] [--steps N]

It writes OUTPUT/before and OUTPUT/after, which see pictures at the same size. Either is a `pretrained=` for lmms-eval.
It needs the extra `train`.
"""

import argparse
import hashlib
from pathlib import Path

import torch
from datasets import load_dataset
from peft import LoraConfig
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.modeling_outputs import BaseModelOutputWithPooling
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from spatial_metrics.rewards import trl_reward


def remember_pictures(tower: torch.nn.Module, most: int = 2500) -> None:
    """Make a frozen vision tower compute each picture once, as most have several questions. One takes about 2 MB."""
    forward, known = tower.forward, {}

    @torch.no_grad()
    def features(pixels: torch.Tensor) -> torch.Tensor:
        key = hashlib.sha256(pixels.float().cpu().numpy().tobytes()).digest()
        if key not in known:
            if len(known) == most:
                known.popitem()
            known[key] = forward(pixels[None]).last_hidden_state.cpu()
        return known[key].to(pixels.device)

    # Every picture is resized to one square, so there is no padding to mask.
    tower.forward = lambda pixel_values, **_: BaseModelOutputWithPooling(torch.cat([*map(features, pixel_values)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--method", choices=("sft", "grpo"), default="sft")
    parser.add_argument("--steps", type=int, default=-1, help="by default, one pass through the corpus")
    parser.add_argument("--side", type=int, default=384, help="pixels, a multiple of 64; 512 takes twice as long")
    arguments = parser.parse_args()

    processor = AutoProcessor.from_pretrained(
        arguments.model,
        do_image_splitting=False,
        size={"longest_edge": 2 * arguments.side},
        max_image_size={"longest_edge": arguments.side},
        image_seq_len=(arguments.side // 64) ** 2,
    )
    model = AutoModelForImageTextToText.from_pretrained(arguments.model, dtype=torch.float32)
    for part in (model, processor):
        part.save_pretrained(arguments.output / "before")
    remember_pictures(model.model.vision_model)

    settings = {
        "output_dir": arguments.output,
        "num_train_epochs": 1,
        "max_steps": arguments.steps,
        "per_device_train_batch_size": 8,
        "lr_scheduler_type": "cosine",
        "warmup_steps": 0.03,
        "use_cpu": not torch.cuda.is_available(),
        "bf16": torch.cuda.is_available(),
        "activation_checkpointing": False,
        "save_strategy": "no",
        "report_to": "none",
    }
    common = {
        "model": model,
        "processing_class": processor,
        "train_dataset": load_dataset(arguments.corpus, split="train"),
        "peft_config": LoraConfig(r=16, lora_alpha=32, target_modules=r".*(text_model|connector).*proj"),
    }
    if arguments.method == "sft":
        trainer = SFTTrainer(args=SFTConfig(learning_rate=5e-4, max_length=None, **settings), **common)
    else:
        config = GRPOConfig(
            learning_rate=2e-5, num_generations=4, max_completion_length=12, logging_steps=1, **settings
        )
        trainer = GRPOTrainer(args=config, reward_funcs=trl_reward, **common)
    trainer.train()
    for part in (trainer.model.merge_and_unload(), processor):
        part.save_pretrained(arguments.output / "after")


if __name__ == "__main__":
    main()
