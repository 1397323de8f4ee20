"""Read the replies that an unfinished run has saved."""

from pathlib import Path
from typing import Any

from spatial_tasks.logs.provenance import with_reports
from spatial_tasks.logs.replies import Reply
from spatial_tasks.record import Details
from spatial_tasks.running import journal
from spatial_tasks.running.evidence import stretches
from spatial_tasks.scoring import score_reply

SUFFIXES = (journal.UNFINISHED, journal.CACHED, journal.SET_ASIDE)


def saved_replies(path: Path, most: int | None = None) -> list[Reply]:
    """Read one attempt's replies, from the files of all its processes."""
    files = [journal.read(file) for file in journal.files_of_attempt(path)]
    heading = next(filter(None, (contents.heading for contents in files)), None)
    # If the endpoint's model changed during the attempt, only the last model's replies are one run.
    saved = []
    for contents in files:
        if contents.replies:
            *_, last = stretches([(one, one.received) for one in contents.replies])
            saved += [one for one, _ in last]
    run = heading and with_reports(heading.run, (one.received for one in saved))
    replies = []
    for one in saved[:most]:
        id_, rotation, repeat = one.name.rsplit(":", 2)
        where, text = f"{path}, question {id_}", one.received.text.strip()
        details: dict[str, Any] = one.received.details() | {
            "repeat": int(repeat),
            "repeats": one.repeats,
            "prompt": one.prompt,
        }
        if heading and one.item:
            record = score_reply(one.item, text, heading.origin, run=run, **details)
            replies.append(Reply.of_record(record, where))
        else:  # Format 1 has neither the questions nor the run's settings.
            replies.append(Reply(where, text, id_, int(rotation), journal.task_of(path), details=Details(**details)))
    return replies
