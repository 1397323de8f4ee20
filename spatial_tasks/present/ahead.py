"""Say in plain words which model is ahead in a study, and whether that is clear."""

from spatial_tasks.errors import some
from spatial_tasks.present.tables import counted, listed, p_equals, percent
from spatial_tasks.study import verdict
from spatial_tasks.study.cells import Unranked
from spatial_tasks.study.standings import Standings

_REASONS = {
    Unranked.FEWER_QUESTIONS: "for lack of replies to some of its questions",
    Unranked.OTHER_QUESTIONS: "for answering other questions",
    Unranked.LACKS_A_TEST_SEED: "for lack of a test seed that the ranked runs have",
}


def who_is_ahead(standings: Standings) -> str:
    said = " ".join(map(_in_words, verdict.findings(standings)))
    return said if standings.metric == "score" else f"By {standings.metric}: {said}"


def _in_words(finding: verdict.Finding) -> str:
    match finding:
        case verdict.Lead():
            return _lead(finding)
        case verdict.Behind(row, rivals):
            leaders = (f"{rival.row} on {task}{_with_p(rival.p_adjusted)}" for task, rival in rivals.items())
            return f"{row} is clearly behind {some(leaders)}."
        case verdict.NotAveraged(rows, lack_whole_runs):
            lack = "a whole run" if lack_whole_runs else "a ranked run"
            return f"That leaves out {some(rows, 3)}, for lack of {lack} of each task."
        case verdict.Alone([task]):
            return f"Only one model answers {task}, so there is no ranking."
        case verdict.Alone():
            return "No two models answer the same task, so there is no ranking."
        case verdict.NotRanked():
            return _not_ranked(finding)
        case verdict.Outsider():
            return _outsider(finding)
        case verdict.BelowConstant(tasks):
            return f"No model beats the best constant answer on {some(tasks)}."


def _lead(lead: verdict.Lead) -> str:
    where = f"the average of {len(lead.tasks)} tasks" if len(lead.tasks) > 1 else lead.tasks[0]
    if lead.has_unranked:
        where += " among the ranked runs"
    where += f", with {percent(lead.score, 1)}"
    close = some((rival.row + _with_p(rival.p_adjusted) for rival in lead.close), 3)
    rival = lead.runner_up
    if len(lead.leaders) > 1 or rival is None:
        said = f"{listed(lead.leaders)} tie on {where}"
        said += f", and are not clearly ahead of {close}." if close else "."
    elif close:
        said = f"{lead.leaders[0]} leads on {where}, but is not clearly ahead of {close}."
    else:
        gap = f"{percent(rival.gap, 1)} points above {rival.row}{_with_p(rival.p_adjusted)}"
        said = f"{lead.leaders[0]} is clearly ahead on {where}, which is {gap}."
    if lead.has_failures:
        said += " Some requests failed and score 0, which may change the order."
    if lead.largely_unread:
        said += f" Many replies of {some(lead.largely_unread, 3)} are unread, which may change the order."
    return said


def _not_ranked(finding: verdict.NotRanked) -> str:
    if finding.reason is Unranked.NO_SHARED_TEST_SEED:
        return (
            f"No two models share a test seed of {finding.task} in full, so they are not ranked there. "
            "Run them with the same SPATIAL_TASKS_SEED."
        )
    verb = "is" if len(finding.rows) == 1 else "are"
    return f"{some(finding.rows, 3)} {verb} not ranked on {finding.task}, {_REASONS[finding.reason]}."


def _outsider(outsider: verdict.Outsider) -> str:
    test = outsider.test
    where = f"On the {counted(test.n, 'question')} of {outsider.task} that both answered"
    if not test.difference:
        return f"{where}, {outsider.row} ties with {outsider.leader}."
    side = "above" if test.difference > 0 else "below"
    gap = f"{percent(abs(test.difference), 1)} points {side} {outsider.leader}"
    clarity = "a clear difference" if test.is_clear else "no clear difference"
    return f"{where}, {outsider.row} is {gap}, which is {clarity}{_with_p(test.p_adjusted)}."


def _with_p(value: float | None) -> str:
    return "" if value is None else f" ({p_equals(value)})"
