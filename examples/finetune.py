"""Fine-tune SmolVLM with LoRA on a corpus from `spatial-tasks generate --format trl`, with the vision tower frozen.

    python examples/finetune.py CORPUS OUTPUT [--method grpo] [--steps N] [--every N]

It is evaluated as it trains, and `spatial-tasks plot OUTPUT --kind steps` draws that. OUTPUT becomes a whole model,
for `pretrained=` in lmms-eval. It needs the extra `train`.
"""

import argparse
import hashlib
from random import Random

import torch
from datasets import Dataset, load_dataset
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.modeling_outputs import BaseModelOutputWithPooling
from transformers.utils.versions import require_version

from spatial_metrics.rewards import trl_reward
from spatial_tasks.training import SpatialEvaluation


def remember_images(tower: torch.nn.Module, most: int = 2500) -> None:
    """Make a frozen vision tower compute each image once, as many have several questions. One takes 3 MB."""
    forward, known = tower.forward, {}

    @torch.no_grad()
    def features(pixels: torch.Tensor) -> torch.Tensor:
        key = hashlib.sha256(pixels.float().cpu().numpy().tobytes()).digest()
        if key not in known:
            if len(known) == most:
                known.popitem()
            known[key] = forward(pixels[None]).last_hidden_state.cpu()
        return known[key].to(pixels.device)

    # Every image is resized to one square, so there is no padding to mask.
    tower.forward = lambda pixel_values, **_: BaseModelOutputWithPooling(torch.cat([*map(features, pixel_values)]))


def in_words(answer: str, options: list[str] | None) -> dict[str, list[dict[str, str]]]:
    """Say the option before its letter, so that the model can learn what it sees apart from where that is listed."""
    reply = f"{options[ord(answer) - ord('A')]}. Answer: {answer}" if options else f"{answer}."
    return {"completion": [{"role": "assistant", "content": reply[0].upper() + reply[1:]}]}


def shuffled(corpus: Dataset) -> Dataset:
    """Keep each question beside its twin. In one batch, all that the two have in common cancels out."""
    together = 2 if "pair" in corpus.column_names else 1
    starts = Random(0).sample(range(0, len(corpus), together), len(corpus) // together)
    return corpus.select([start + offset for start in starts for offset in range(together)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("output")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--method", choices=("sft", "grpo"), default="sft")
    parser.add_argument("--steps", type=int, default=-1, help="by default, one pass through the corpus")
    parser.add_argument("--tasks", default="spatial_fresh", help="what to evaluate while training")
    parser.add_argument("--every", type=int, default=100, help="steps between evaluations")
    parser.add_argument("--limit", type=int, default=100, help="questions of each task in an evaluation")
    parser.add_argument("--bf16", action="store_true", help="faster on a CPU that has instructions for it")
    arguments = parser.parse_args()
    for requirement in ("transformers>=5", "trl>=1.20", "peft>=0.17"):
        require_version(requirement, 'Train in an environment of its own, made with: pip install ".[train]"')
    from peft import LoraConfig
    from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

    processor = AutoProcessor.from_pretrained(arguments.model, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(arguments.model, dtype=torch.float32)
    remember_images(model.model.vision_model)
    corpus = load_dataset(arguments.corpus, split="train")
    if corpus[0]["completion"][0]["content"] == corpus[0]["answer"]:  # It was made without --reasoning.
        corpus = corpus.map(in_words, input_columns=["answer", "options"])
    lora = LoraConfig(r=16, lora_alpha=32, target_modules=r".*text_model.*proj")
    common = {"model": model, "processing_class": processor, "train_dataset": shuffled(corpus), "peft_config": lora}
    settings = {
        "output_dir": arguments.output,
        "num_train_epochs": 1,
        "max_steps": arguments.steps,
        "per_device_train_batch_size": 4,
        "train_sampling_strategy": "sequential",
        "warmup_steps": 0.03,
        "use_cpu": not torch.cuda.is_available(),
        "bf16": arguments.bf16 or torch.cuda.is_available(),
        "activation_checkpointing": False,
        "save_strategy": "no",
        "report_to": "none",
    }
    if arguments.method == "sft":
        trainer = SFTTrainer(args=SFTConfig(learning_rate=3e-4, max_length=None, **settings), **common)
    else:
        config = GRPOConfig(
            learning_rate=2e-5, num_generations=4, max_completion_length=16, logging_steps=1, **settings
        )
        trainer = GRPOTrainer(args=config, reward_funcs=trl_reward, **common)
    questions = {"limit": arguments.limit, "gen_kwargs": {"max_new_tokens": 128}}
    trainer.add_callback(SpatialEvaluation(trainer, arguments.tasks, every=arguments.every, **questions))
    trainer.train()
    trainer.model.merge_and_unload().save_pretrained(arguments.output)
    processor.save_pretrained(arguments.output)


if __name__ == "__main__":
    main()
