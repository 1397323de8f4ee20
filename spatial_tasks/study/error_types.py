"""MMSI-Bench's kinds of reasoning error, and their shares in a run that has been diagnosed."""

from collections.abc import Sequence

from pydantic import BaseModel

from spatial_metrics.uncertainty import estimate_mean
from spatial_tasks.record import Record
from spatial_tasks.scoring.judged import judgement_of, judgements_for, judges_of

USE = "error_type"
# The paper's five labels, in our words.
TYPES = {
    "correct reasoning": "each step that matters holds, even if it takes another route than the person's",
    "grounding": "it overlooks, misnames or misplaces an object or a detail within one image",
    "overlap matching and scene reconstruction": (
        "it fails to tell what is the same in different images, or puts the views together into a wrong layout"
    ),
    "situation transformation": (
        "it slips when it moves to another viewpoint, or between relative directions and compass directions"
    ),
    "spatial logic": (
        "it infers what does not follow: a relation with no basis, a false chain of relations, or motion measured "
        "against the wrong thing"
    ),
}
_FEWEST_WORDS = 12


def has_reasoning(record: Record) -> bool:
    """Tell whether a reply is more than a bare answer. Chinese has no spaces, so its characters are counted."""
    chosen = (record.options or {}).get(str(record.reading.value), "")
    rest = record.response.replace(chosen, "") if chosen else record.response
    words = len(rest.split()) + sum("\u4e00" <= character <= "\u9fff" for character in rest) // 2
    return not record.failed and words >= _FEWEST_WORDS


class Share(BaseModel, frozen=True):
    n: int
    share: float
    ci95: tuple[float, float] | None
    right_answers: int


class ErrorTypes(BaseModel, frozen=True, protected_namespaces=()):
    """The shares are of the `n` replies that got a label."""

    task: str
    model_labelled_by: str
    n: int
    not_diagnosed: int
    judge_failed: int
    first_failure: str | None
    types: dict[str, Share]


def error_types(records: Sequence[Record]) -> ErrorTypes:
    tried = judgements_for(records, USE)
    labelled = [(record, judgement.value) for record in records if (judgement := judgement_of(record, USE))]

    def share_of(name: str) -> Share:
        share = estimate_mean([label == name for _, label in labelled], [record.cluster for record, _ in labelled])
        right = [record.score == 1 for record, label in labelled if label == name]
        return Share(n=len(right), share=share.mean, ci95=share.ci95, right_answers=sum(right))

    return ErrorTypes(
        task=records[0].task,
        model_labelled_by=judges_of(tried),
        n=len(labelled),
        not_diagnosed=len(records) - len(tried),
        judge_failed=len(tried) - len(labelled),
        first_failure=next((judgement.error for judgement in tried if judgement.error), None),
        types={name: share_of(name) for name in TYPES} if labelled else {},
    )
