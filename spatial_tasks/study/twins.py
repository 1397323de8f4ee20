"""Which entries are one model asked in two ways: under a condition and plainly, or as an agent and alone."""

from collections.abc import Sequence

from spatial_tasks.logs.runs import is_same_model
from spatial_tasks.study.entries import Entry


def plain_twin(entry: Entry, entries: Sequence[Entry]) -> Entry | None:
    """Return the same model's entry on the same task with no condition, unless there is none or it is in doubt."""
    source = entry.source
    if source.first.condition is None:
        return None
    plain = [other for other in entries if other.source.task == source.first.plain_task]
    alike = [other for other in plain if is_same_model(source, other.source)]
    candidates = [other for other in alike if other.source.label == source.label] or alike
    return candidates[0] if len(candidates) == 1 else None


def is_backbone(plain: Entry, agent: Entry) -> bool:
    """Tell whether `plain` could be the model that `agent` has inside it, on the same task."""
    if plain.source.task != agent.source.task or plain.first_run.summary.agent or not agent.first_run.summary.agent:
        return False
    run = agent.source.first.run
    if not (plain.source.model and run and run.model):
        return True
    return without_owner(plain.source.model) == without_owner(run.backbone or "")


def without_owner(model: str) -> str:
    return model.rpartition("/")[2]
