"""Evaluate a model while a trainer of transformers or TRL trains it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import TrainerCallback
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from spatial_tasks.api.asking import loaded_tasks, records_by_task
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.hf.modules import in_evaluation_mode
from spatial_tasks.options import TaskOptions
from spatial_tasks.present.shortfalls import warn_of_shortfalls, why_void
from spatial_tasks.running.in_memory import DEFAULT_SEED, Asking
from spatial_tasks.running.seeds import random_state_kept
from spatial_tasks.study.summary import summarise


class SpatialEvaluation(TrainerCallback):  # type: ignore[misc]
    """Evaluates before the first step, after `every` steps and the last, and whenever the trainer evaluates.

        trainer.add_callback(SpatialEvaluation(trainer, ["spatial_fresh"], every=100, limit=200))

    It logs `eval_TASK_score` and `eval_TASK_unread` through the trainer, whose `metric_for_best_model` may name either.
    Each evaluation is saved in `output` as a run called `NAME-stepN`. By default, `name` is that of the trainer's
    `output_dir`, and `output` the folder `spatial-tasks` inside it. The other keywords are those of `evaluate`.
    """

    def __init__(
        self,
        trainer: Any,
        tasks: str | Iterable[str],
        *,
        every: int,
        name: str | None = None,
        processor: Any = None,
        limit: int | None = None,
        output: str | os.PathLike[str] | None = None,
        batch_size: int | None = None,
        gen_kwargs: Mapping[str, Any] | None = None,
        sampling_seed: int = DEFAULT_SEED,
        **options: Any,
    ) -> None:
        if not hasattr(trainer, "add_callback"):
            raise SpatialTasksError(
                "SpatialEvaluation needs the trainer, to log through it. Make the trainer first, and then call "
                "trainer.add_callback(SpatialEvaluation(trainer, tasks, every=100))."
            )
        if not isinstance(every, int) or every < 1:
            raise SpatialTasksError(f"`every` is {every!r}. Give a number of steps, from 1.")
        trainers_folder = Path(trainer.args.output_dir).absolute()
        self._trainer, self._every = trainer, every
        self._processor = processor or trainer.processing_class
        self._output = Path(output).expanduser() if output else trainers_folder / "spatial-tasks"
        self._asking = Asking(
            name=name or trainers_folder.name,
            limit=limit,
            batch_size=batch_size,
            gen_kwargs=gen_kwargs or {},
            seed=sampling_seed,
        )
        self._tasks = loaded_tasks(tasks, TaskOptions.from_environment(**options))
        self._by_step: dict[int, dict[str, float]] = {}
        self._is_training = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._by_step, self._is_training = {}, True
        if state.global_step == 0:
            self._metrics_at(state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step % self._every == 0 or state.global_step >= state.max_steps:
            metrics = self._metrics_at(state.global_step)
            # Where the trainer evaluates too, it notes the best step itself, after `on_evaluate`.
            if not control.should_evaluate and (value := _new_best(metrics, args, state)) is not None:
                state.best_metric, state.best_global_step = value, state.global_step
                state.best_model_checkpoint = str(Path(args.output_dir, f"{PREFIX_CHECKPOINT_DIR}-{state.global_step}"))
                control.should_save = True

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **_: Any) -> None:
        """Add our metrics to the trainer's own, among which it looks for `metric_for_best_model`."""
        if self._is_training:
            ours = self._metrics_at(state.global_step)
            metrics.update(ours)
            if _new_best(ours, args, state) is not None:
                control.should_save = True
        else:  # The weights need not be those of the last step, so this is saved under no step's name.
            metrics.update(self._evaluated(self._asking, output=None))

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._is_training = False

    def _metrics_at(self, step: int) -> dict[str, float]:
        if step not in self._by_step:
            asking = replace(self._asking, name=f"{self._asking.name}-step{step}")
            self._by_step[step] = self._evaluated(asking, self._output)
        return self._by_step[step]

    def _evaluated(self, asking: Asking, output: Path | None) -> dict[str, float]:
        """Evaluate the model as it is now, and log the metrics."""
        trainer = self._trainer
        metrics: dict[str, float] = {}
        for records in records_by_task(trainer.model, self._processor, self._tasks, asking, output):
            task = records[0].task
            # A model may well say nothing early in training, and that is its score. Failing throughout is no score.
            if all(record.failed for record in records):
                raise SpatialTasksError(f"The evaluation failed: {why_void(records)}")
            if trainer.is_world_process_zero():
                warn_of_shortfalls(task, records)
            summary = summarise(records)
            metrics |= {f"eval_{task}_score": summary.score.mean, f"eval_{task}_unread": summary.unread}
        # Logging would cancel a log of the loss that is due, and in training mode take along TRL's own metrics.
        is_log_due = trainer.control.should_log
        with random_state_kept(), in_evaluation_mode(trainer.model):
            trainer.log(dict(metrics))
        trainer.control.should_log = is_log_due
        return metrics


def _new_best(metrics: Mapping[str, float], args: Any, state: Any) -> float | None:
    """Return the value of `metric_for_best_model`, if it is one of ours and this step's checkpoint is the best yet."""
    value = metrics.get(f"eval_{(args.metric_for_best_model or '').removeprefix('eval_')}")
    if value is None or args.save_strategy == "no":
        return None
    if state.best_metric is None:
        return value
    is_better = value > state.best_metric if args.greater_is_better else value < state.best_metric
    return value if is_better else None
