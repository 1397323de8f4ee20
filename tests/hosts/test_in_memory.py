"""`evaluate` and its callback on models of transformers and wrappers of lmms-eval."""

import json
import sys

import pytest

from spatial_tasks import SpatialTasksError, evaluate, load_runs
from spatial_tasks.tasks import load_task
from support import host, tiny_smolvlm
from support.files import read_jsonl, write

TASKS = ["spatial_demo", "spatial_demo_blind"]
IN_TWO_PROCESSES = b"""
import json, os, pathlib
from spatial_tasks import evaluate

asked = []
def function(conversations):
    asked.extend(conversations)
    return ["yes"] * len(conversations)

studies = [evaluate(function, "spatial_demo_blind", name=f"m{n}", limit=n, output="runs") for n in (7, 1)]
counts = [int(study.scores().n[0]) for study in studies]
pathlib.Path(f"rank{os.environ['RANK']}.json").write_text(json.dumps([len(asked), counts]))
"""


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return tiny_smolvlm.build(tmp_path_factory.mktemp("model"))


def loaded(checkpoint):
    from transformers import AutoModelForImageTextToText, AutoProcessor

    return AutoModelForImageTextToText.from_pretrained(checkpoint), AutoProcessor.from_pretrained(checkpoint)


def saved(folder, task):
    [file] = folder.rglob(f"*_{task}.jsonl")
    return read_jsonl(file)


def without_run(records):
    return json.loads(json.dumps([{name: value for name, value in one.items() if name != "run"} for one in records]))


@pytest.mark.parametrize("settings", [{"max_new_tokens": 3}, {"max_new_tokens": 3, "temperature": 1.5}])
def test_a_model_in_memory_gives_the_records_of_the_command(checkpoint, tmp_path, settings):
    flag = ",".join(f"{name}={value}" for name, value in settings.items())
    common = {"limit": 9, "batch_size": 4}
    output = host.evaluate(TASKS, "spatial_hf", f"pretrained={checkpoint}", device="cpu", gen_kwargs=flag, **common)
    model, processor = loaded(checkpoint)
    evaluate(model, TASKS, name="m", processor=processor, gen_kwargs=settings, output=tmp_path / "runs", **common)
    for task in TASKS:
        theirs = [sample["record"] for sample in output["samples"][task]]
        assert without_run(saved(tmp_path / "runs", task)) == without_run(theirs)


def test_the_model_its_processor_and_the_generator_are_left_as_they_were(qwen):
    import torch

    model, processor = loaded(qwen)
    processor.tokenizer.padding_side = "right"
    model.train()
    model.lm_head.eval()

    def state():
        attributes = [{name: id(value) for name, value in vars(one).items()} for one in model.modules()]
        weights = [value.tolist() for value in model.state_dict().values()]
        return attributes, weights, processor.tokenizer.padding_side, torch.get_rng_state().tolist()

    before, sampled = state(), {"max_new_tokens": 4, "temperature": 1.0}
    evaluate(model, "spatial_demo", name="m", processor=processor, limit=3, batch_size=2, gen_kwargs=sampled)
    assert state() == before


def test_other_weights_under_one_name_are_another_run(checkpoint, tmp_path):
    model, processor = loaded(checkpoint)
    for _ in range(2):
        evaluate(model, TASKS[1], name="m", processor=processor, limit=2, output=tmp_path / "runs")
        model.lm_head.weight.data *= 1.01
    assert len(load_runs(tmp_path / "runs").models) == 2


def test_a_model_is_refused_without_its_processor_or_where_the_system_prompt_is_dropped(checkpoint):
    model, processor = loaded(checkpoint)
    with pytest.raises(SpatialTasksError, match="needs its processor"):
        evaluate(model, TASKS, name="m", processor=processor.tokenizer)
    with pytest.raises(SpatialTasksError, match="has temprature, which transformers does not know"):
        evaluate(model, TASKS, name="m", processor=processor, gen_kwargs={"temprature": 1})
    processor.chat_template = processor.chat_template.replace("in messages", "in messages[-1:]")
    with pytest.raises(SpatialTasksError, match="The system prompt did not reach the model"):
        evaluate(model, TASKS, name="m", processor=processor, system_prompt="Be brief.")


def test_a_wrapper_gives_the_records_of_the_command(endpoint, tmp_path, monkeypatch):
    from lmms_eval.models import get_model

    endpoint.reply = host.varied
    monkeypatch.setenv("SPATIAL_TASKS_SYSTEM_PROMPT", "Be brief.")
    _, theirs = host.ask(endpoint, "spatial_demo", limit=5)
    sent, endpoint.asked = endpoint.asked, []
    wrapper = get_model("openai").create_from_arg_string(endpoint.model_args)
    study = evaluate(wrapper, "spatial_demo", name="m", limit=5, output=tmp_path / "runs")
    assert without_run(saved(tmp_path / "runs", "spatial_demo")) == without_run(theirs)
    assert {repr(one.parts): one.settings for one in endpoint.asked} == {repr(one.parts): one.settings for one in sent}
    assert (study.models, wrapper.task_dict) == (["m"], {})


def test_a_wrapper_that_does_not_open_the_images_is_refused():
    with pytest.raises(SpatialTasksError, match="without opening its images"):
        evaluate(host.simple_wrapper(lambda openers: ["A"] * len(openers)), "spatial_demo", name="m")


@pytest.mark.slow
def test_processes_share_the_questions_and_each_gets_the_whole_study(tmp_path):
    script = write(tmp_path / "script.py", IN_TWO_PROCESSES)
    done = host.run(*host.two_processes(sys.executable), script, cwd=tmp_path)
    assert done.returncode == 0, done.output
    seen = [json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1)]
    assert seen == [[4 + 1, [7, 1]], [3 + 0, [7, 1]]]
    assert sorted(load_runs(tmp_path / "runs").scores().n) == [1, 7]


def trainer_of(checkpoint, folder, *, eval_dataset=False, **arguments):
    """A model with dropout learns to say A, then B and then A again, so that its score rises and falls."""
    from transformers import Trainer, TrainingArguments, set_seed

    model, processor = loaded(checkpoint)
    for module in model.modules():
        if hasattr(module, "attention_dropout"):
            module.attention_dropout = 0.1

    def collated(rows):
        word = "B" if 6 <= trainer.state.global_step < 21 else "A"
        batch = processor(text=[f"user:{row}<end_of_utterance>assistant:{word}<end_of_utterance>" for row in rows])
        batch = batch.convert_to_tensors("pt")
        labels = batch["input_ids"].clone()
        labels[:, : -len(word) - 1] = -100
        return {**batch, "labels": labels}

    settings = {"max_steps": 42, "learning_rate": 0.005, "per_device_train_batch_size": 2, "logging_steps": 6}
    common = {"use_cpu": True, "report_to": "none", "remove_unused_columns": False, "disable_tqdm": True}
    settings["lr_scheduler_type"] = "constant"
    set_seed(0)
    trainer = Trainer(
        model,
        TrainingArguments(folder, **settings | common | arguments),
        data_collator=collated,
        train_dataset=list("abcdefgh"),
        eval_dataset=list("ij") if eval_dataset else None,
        processing_class=processor,
    )
    return trainer


def with_callback(trainer, **arguments):
    from spatial_tasks.training import SpatialEvaluation

    gold_is_b = [item.id for item in load_task(TASKS[1]).items.values() if item.gold == "B"]
    callback = SpatialEvaluation(trainer, TASKS[1], items=gold_is_b, gen_kwargs={"max_new_tokens": 5}, **arguments)
    trainer.add_callback(callback)
    return trainer


def logged(trainer, name):
    return {line["step"]: line[name] for line in trainer.state.log_history if name in line}


def test_training_is_the_same_with_the_callback_which_logs_and_leaves_runs_to_plot(checkpoint, tmp_path):
    plain = trainer_of(checkpoint, tmp_path / "plain", save_strategy="no")
    plain.train()
    watched = with_callback(trainer_of(checkpoint, tmp_path / "tuned", save_strategy="no"), every=18)
    watched.train()
    pairs = zip(plain.model.parameters(), watched.model.parameters(), strict=True)
    assert all(one.equal(other) for one, other in pairs)
    assert logged(watched, "loss") == logged(plain, "loss")
    scores = logged(watched, "eval_spatial_demo_blind_score")
    [line] = load_runs(tmp_path / "tuned").plot("steps").axes[0].lines[:1]
    assert list(scores) == [0, 18, 36, 42]
    assert dict(zip(line.get_xdata(), line.get_ydata(), strict=True)) == {n: 100 * one for n, one in scores.items()}


@pytest.mark.parametrize(
    "arguments",
    [
        {"save_strategy": "best"},
        {"eval_dataset": True, "eval_strategy": "steps", "eval_steps": 4, "save_steps": 4, "save_total_limit": 1},
    ],
    ids=["alone", "beside the trainer's own evaluation"],
)
def test_the_best_checkpoint_by_our_score_is_kept(checkpoint, tmp_path, arguments):
    best = {"metric_for_best_model": "spatial_demo_blind_score", "load_best_model_at_end": True}
    trainer = with_callback(trainer_of(checkpoint, tmp_path / "tuned", **best, **arguments), every=6)
    trainer.train()
    scores = logged(trainer, "eval_spatial_demo_blind_score")
    step = max(filter(None, scores), key=scores.get)
    assert (scores[6], scores[step], scores[42]) == (0, 1, 0)
    assert (trainer.state.best_metric, trainer.state.best_model_checkpoint) == (
        scores[step],
        str(tmp_path / f"tuned/checkpoint-{step}"),
    )
    kept, _ = loaded(trainer.state.best_model_checkpoint)
    assert all(one.equal(other) for one, other in zip(kept.parameters(), trainer.model.parameters(), strict=True))
