"""Fine-tune SmolVLM2 with LoRA on a corpus from `spatial-tasks generate --video --format trl`.

    python examples/finetune_video.py CORPUS OUTPUT [--steps N]

The model learns each row's `completion`, which has the worked steps if the corpus was made with `--reasoning`. The loss
on the split `validation`, if there is one, is measured at the end. OUTPUT becomes a whole model, for `pretrained=` in
lmms-eval. It needs the extra `train`.
"""

import argparse

import torch
from datasets import load_dataset
from peft import LoraConfig
from transformers import AutoModelForImageTextToText, AutoProcessor
from trl import SFTConfig, SFTTrainer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("output")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM2-256M-Video-Instruct")
    parser.add_argument("--steps", type=int, default=-1, help="by default, one pass through the corpus")
    arguments = parser.parse_args()

    corpus = load_dataset(arguments.corpus)
    # A row's images are its frames. Each then takes 64 tokens, where splitting it into tiles would take 13 times that.
    processor = AutoProcessor.from_pretrained(arguments.model, do_image_splitting=False)
    config = SFTConfig(
        output_dir=arguments.output,
        max_length=None,  # The default of 1,024 would cut off the frames, and the answer with them.
        num_train_epochs=1,
        max_steps=arguments.steps,
        learning_rate=3e-4,
        per_device_train_batch_size=1,
        per_device_eval_batch_size=1,
        use_cpu=not torch.cuda.is_available(),
        bf16=torch.cuda.is_available(),
        activation_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = SFTTrainer(
        model=AutoModelForImageTextToText.from_pretrained(arguments.model, dtype=torch.float32),
        args=config,
        processing_class=processor,
        train_dataset=corpus["train"],
        eval_dataset=corpus.get("validation"),
        peft_config=LoraConfig(r=16, lora_alpha=32, target_modules=r".*text_model.*proj"),
    )
    trainer.train()
    if "validation" in corpus:
        print(trainer.evaluate())
    trainer.model.merge_and_unload().save_pretrained(arguments.output)
    processor.save_pretrained(arguments.output)


if __name__ == "__main__":
    main()
