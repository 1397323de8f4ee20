"""A diagnosis as sentences and tables, for `diagnose` and the report."""

from collections.abc import Sequence

from spatial_tasks.item import Item
from spatial_tasks.present.tables import Content, Count, Figure, Interval, Percent, Table, counted
from spatial_tasks.study.diagnosis import Diagnosis
from spatial_tasks.study.diagnosis.confusions import Confusion
from spatial_tasks.study.diagnosis.estimates import Estimates
from spatial_tasks.study.diagnosis.findings import Symptom

_LONGEST_ANSWER = 40
_FEW_ANSWERS = 50


def finding_in_words(one: Symptom) -> str:
    answers, replies = " and ".join(f'"{_short(answer)}"' for answer in one.answers), f"{one.n:,} replies"
    if one.kind == "wrong_scale":
        return (
            f"On {one.where} it follows the truth (rank correlation {one.against:.2f}) at the wrong scale: its "
            f"estimates are {_two_digits(one.value)} times the truth."
        )
    if one.kind == "typical_value":
        return f"On {one.where} it says about {one.value:.3g} whatever the truth is."
    share, against = f"{one.value:.0%}", f"{one.against or 0:.0%}"
    if one.kind == "exchanged":
        opening = f"In {one.where} it" if one.where else "It"
        return f"{opening} exchanges {answers}: of {replies} that give one of the two, {share} give the wrong one."
    if one.kind == "camera_view":
        return (
            f"It seems to give the camera's view for the person's. Where a question takes someone's view, {share} of "
            f"{replies} that name a side name the wrong one. Elsewhere {against} do."
        )
    if one.kind == "mixed_up":
        mistakes = f"{share} of {one.n:,} mistakes"
        return f"It mixes up {answers}: {mistakes} give the one for the other, where {against} are expected."
    verb = "nearly always says" if one.kind == "constant" else "favours"
    return f"It {verb} {answers}: in {share} of the {replies} where that is offered, though it is right in {against}."


def findings_in_words(diagnosis: Diagnosis) -> list[str]:
    said = list(map(finding_in_words, diagnosis.findings))
    answers = diagnosis.n - diagnosis.unread
    if not said and answers < _FEW_ANSWERS:
        said.append(f"It gave {counted(answers, 'answer')}, which is too few to show most patterns.")
    elif not said:
        said.append(f"No pattern stands out in its {answers:,} answers.")
    if diagnosis.unread > diagnosis.n / 10:
        said.append(f"In {diagnosis.unread:,} of its {diagnosis.n:,} replies no answer could be read.")
    return said


def mistake_in_words(gold: str, said: str) -> str:
    return f"{_short(said)} for {_short(gold)}"


def answer_in_words(question: Item, answer: str | float) -> str:
    if isinstance(answer, str):
        return (question.options or {}).get(answer, answer)
    return f"{answer:.4g} {question.unit or ''}".strip()


def confusion_table(diagnoses: Sequence[Diagnosis], title: str = "") -> Table | None:
    """With a `title`, the rows name their models."""
    found = [(diagnosis, one) for diagnosis in diagnoses for one in diagnosis.confusions]
    by_view = any(one.in_anothers_view is not None for _, one in found)

    def cells(one: Confusion) -> list[Content]:
        views = [Percent(one.in_anothers_view, 1), Percent(one.in_the_cameras_view, 1)] if by_view else []
        shares: list[Content] = [Percent(one.share, 1), Interval(one.ci95), Percent(one.if_even, 1), *views]
        return [mistake_in_words(one.gold, one.said), Count(one.n), *shares]

    columns = ["mistake", "n", "%", "95% interval", "if even"]
    note = "n replies could have made the mistake. If even is its share were all wrong answers given alike."
    if by_view:
        columns += ["person's", "camera's"]
        note += " The last two are the shares in questions that take a person's or an object's view, and in the others."
    return _table(title, columns, [(diagnosis, cells(one)) for diagnosis, one in found], note)


def estimate_table(diagnoses: Sequence[Diagnosis], title: str = "") -> Table | None:
    def cells(one: Estimates) -> list[Content]:
        limits = Figure(" to ".join(map(_two_digits, one.scale_ci95)) if one.scale_ci95 else "unknown")
        correlation = Figure("" if one.rank_correlation is None else f"{one.rank_correlation:.2f}")
        scores = (Percent(score, 1) for score in (one.score, one.rescaled_score, one.constant_score))
        return [one.name, Count(one.n), Figure(_two_digits(one.scale)), limits, correlation, *scores]

    columns = ["quantity", "n", "scale", "95% interval", "rank", "score", "rescaled", "constant"]
    note = (
        "Scale is the median of estimate over truth, and rank is Spearman's correlation. Rescaled is the score after "
        "the best factor, and constant that of the best single value. Both are fitted on other scenes."
    )
    return _table(
        title, columns, [(diagnosis, cells(one)) for diagnosis in diagnoses for one in diagnosis.quantities], note
    )


def finding_table(diagnoses: Sequence[Diagnosis], title: str) -> Table:
    rows = [[diagnosis.model, words] for diagnosis in diagnoses for words in findings_in_words(diagnosis)]
    return Table(title, ["Model", "Finding"], rows)


def _table(title: str, columns: list[str], rows: Sequence[tuple[Diagnosis, list[Content]]], note: str) -> Table | None:
    if not rows:
        return None
    if not title:
        return Table("", columns, [cells for _, cells in rows], [note])
    return Table(title, ["model", *columns], [[diagnosis.model, *cells] for diagnosis, cells in rows], [note])


def _short(answer: str) -> str:
    return answer if len(answer) <= _LONGEST_ANSWER else f"{answer[: _LONGEST_ANSWER - 3]}..."


def _two_digits(factor: float) -> str:
    return f"{factor:.2f}" if 0.1 <= abs(factor) < 10 else f"{factor:.3g}"
