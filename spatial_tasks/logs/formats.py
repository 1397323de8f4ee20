"""One reader for each format of a row that holds replies. `FORMATS` lists them."""

import json
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, Field, Json, ValidationError

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.files.text import Row, clean_id
from spatial_tasks.logs.portable import Exported, index_of, not_as_exported
from spatial_tasks.logs.predictions import flagged, restored
from spatial_tasks.logs.provenance import completed, from_lmms, up_to_date
from spatial_tasks.logs.replies import Clues, Reply
from spatial_tasks.record import Details, Judgement, Origin, RunInfo, load_record
from spatial_tasks.scoring import UNOPENED, is_failure, score_reply

# The first of these that a row has is used. The later ones are VLMEvalKit's and the SpatialScore authors'.
ID_FIELDS = ("id", "index")
REPLY_FIELDS = ("response", "prediction", "pred_answer")


def replies_in(row: object, where: str) -> Iterator[Reply]:
    """Read a row with the first reader that knows its format."""
    if not isinstance(row, dict):
        raise SpatialTasksError(f"{where} is {row!r:.60}, where a JSON object is needed. Mend it.")
    fields = {name.strip().lower(): value for name, value in row.items()}
    for is_format, read in FORMATS:
        if is_format(fields):
            return read(fields, where)
    raise _lacks_fields(fields, where)


def _has_record(row: Row) -> bool:
    stored = row.get("record", row)
    return isinstance(stored, dict) and "format_version" in stored


def _records(row: Row, where: str) -> Iterator[Reply]:
    """Read a Record by itself, or those in a line of lmms-eval's samples file."""
    for stored in (row.get("record", row), *(row.get("further_records") or ())):
        run = stored.get("run")
        record = load_record({"prompt": _input(row)} | stored | {"run": _run(json.dumps(run)) or run}, where)
        reply = Reply.of_record(record, where)
        yield reply if record.repeat or record.output_tokens is not None else _with_token_counts(reply, row)


def _with_token_counts(reply: Reply, row: Row) -> Reply:
    """Keep the counts in one of lmms-eval's lines. Of a request's repeats, it has only the first one's."""
    counts = _unwrapped(row.get("token_counts"))
    return reply._replace(token_counts=counts) if isinstance(counts, dict) else reply


def _lmms_sample(row: Row, where: str) -> Iterator[Reply]:
    """Read lmms-eval's line with no Record: from --predict_only, or from another task that has our questions."""
    # Older layouts keep the document. In newer ones, an id is found only among what a metric returned.
    holders = [value for value in (row.get("doc"), *row.values()) if isinstance(value, dict)]
    id_ = next((holder[name] for holder in holders for name in (*ID_FIELDS, "question_id") if name in holder), None)
    stored, gold = _unwrapped(row.get("resps", row["filtered_resps"])), row.get("target")
    is_one_text = not isinstance(stored, list | dict)
    text = _text(stored, where) if is_one_text else json.dumps(stored, ensure_ascii=False)
    gold = None if gold is None else str(gold)
    clues = Clues(_input(row), gold, position=row["doc_id"], row=row, is_one_text=is_one_text)
    reply = Reply(where, text, None if id_ is None else clean_id(id_), details=Details(prompt=clues.words), clues=clues)
    yield _with_token_counts(reply, row)


def _portable_sample(row: Row, where: str) -> Iterator[Reply]:
    """Read lmms-eval's line for an exported task. It has a reply for each repeat."""
    exported, prompt = Exported.unsealed(row["images_opened"].get("portable"), where), _input(row)
    # The host puts --system_instruction before the prompt.
    if prompt is None or not prompt.endswith(exported.prompt):
        raise not_as_exported(where, "it was asked in other words")
    if str(row.get("target")) != exported.item.target:
        raise not_as_exported(where, "it has other ground truth")
    stored = _unwrapped(row.get("resps", row["filtered_resps"]))
    texts = [_text(one, where) for one in (stored if isinstance(stored, list) else [stored])]
    for repeat, text in enumerate(texts):
        if not (row["images_opened"].get("opened") or is_failure(text)):
            text = f"{UNOPENED}] {text}"
        reply = _exported_reply(exported, text, where, "lmms-eval", prompt=prompt, repeat=repeat, repeats=len(texts))
        yield reply if repeat else _with_token_counts(reply, row)


def _portable_prediction(row: Row, where: str) -> Iterator[Reply]:
    """Read VLMEvalKit's row for an exported task."""
    exported = Exported.unsealed(row["portable"], where)
    if restored(_text(row.get("question"), where), exported.prompt) != exported.prompt:
        raise not_as_exported(where, "it was asked in other words")
    if row.get("index") != index_of(str(row["portable"])):
        raise not_as_exported(where, "it has another index")
    text = flagged(_text(row["prediction"], where))
    yield _exported_reply(exported, text, where, "VLMEvalKit", prompt=exported.prompt)


def _exported_reply(exported: Exported, text: str, where: str, host: str, **details: Any) -> Reply:
    run = RunInfo(host=host, media=exported.media, portable=True)
    record = score_reply(exported.item, text.strip(), exported.origin, run=run, images=exported.images, **details)
    return Reply.of_record(record, where)


def _lmms_whole_task(row: Row, where: str) -> Iterator[Reply]:
    """Read lmms-eval's first layout, which is one object for a whole task."""
    task, run = (row.get("model_configs") or {}).get("task"), from_lmms(row.get("args"), row.get("model_configs"))
    for number, log in enumerate(row["logs"], start=1):
        for reply in replies_in(log, f"{where}, log {number}"):
            yield reply._replace(task=reply.task or task).with_details(run=completed(reply.details.run, run))


class _PublishedRow(BaseModel):
    origin: Json[Origin]
    run_info: Json[RunInfo] | None = None
    details: Json[Details] | None = Field(None, validation_alias="run_info")
    judgements: Json[dict[str, Judgement]] | None = None


def _published(row: Row, where: str) -> Iterator[Reply]:
    """Read a row of a results data set, as `publish` writes it."""
    reply = _id_and_text(row, where)
    try:
        found = _PublishedRow.model_validate(row)
    except ValidationError as error:
        column, *_ = error.errors()[0]["loc"]
        raise SpatialTasksError(
            f"{where} has a damaged {column}. Use the rows as they were published, or keep only id and response."
        ) from error
    reply = reply._replace(task=found.origin.task, origin=found.origin, details=found.details or reply.details)
    yield reply.with_details(run=up_to_date(found.run_info), judgements=found.judgements or None)


def _plain(row: Row, where: str) -> Iterator[Reply]:
    """Read a user's own table of ids and responses."""
    if row.get("id") in (None, "") and "index" in row:  # More likely a data frame's row numbers than ids.
        raise SpatialTasksError(f"{where} has no field id (its fields: {some(row, 8)}). Name the questions' ids `id`.")
    reply = _id_and_text(row, where)
    yield reply._replace(text=unicodedata.normalize("NFC", reply.text))  # Saved decomposed, "À" would be the letter A.


def _predictions(row: Row, where: str) -> Iterator[Reply]:
    """Read VLMEvalKit's predictions, for our tasks or for others, or the results of SpatialScore's authors."""
    reply = _id_and_text(row, where)
    reply, words = reply._replace(text=flagged(reply.text)), str(row.get("question") or "") or None
    if origin := _origin(str(row.get("origin"))):
        yield reply._replace(task=origin.task, origin=origin, details=Details(prompt=words))
    else:
        images, gold = row.get("img_paths") or row.get("image_paths"), row.get("gt_answer") or row.get("answer")
        paths = tuple(map(str, images)) if isinstance(images, list) else ()
        gold = str(gold) if isinstance(gold, list | dict) else _text(gold, where)
        yield reply._replace(clues=Clues(words, gold or None, paths, row=row if "prediction" in row else {}))


def _spatialmqa_results(row: Row, where: str) -> Iterator[Reply]:
    """Read what the scripts of SpatialMQA's authors write. Each gold is held against ours, since the ids may differ."""
    reply = _id_and_text(row | {"response": row["output"]}, where)
    yield reply._replace(clues=Clues(gold=str(row["answer"]), task="spatialmqa"))


FORMATS: tuple[tuple[Callable[[Row], bool], Callable[[Row, str], Iterator[Reply]]], ...] = (
    (_has_record, _records),
    (lambda row: isinstance(row.get("logs"), list), _lmms_whole_task),
    (lambda row: isinstance(row.get("images_opened"), dict) and "filtered_resps" in row, _portable_sample),
    (lambda row: "portable" in row and "prediction" in row, _portable_prediction),
    (lambda row: "doc_id" in row and "filtered_resps" in row, _lmms_sample),
    (lambda row: "response" in row and "data_revision" in str(row.get("origin")), _published),
    (lambda row: "response" in row, _plain),
    (lambda row: "prediction" in row or "pred_answer" in row, _predictions),
    (lambda row: {"result", "output", "answer"} <= row.keys(), _spatialmqa_results),
)
"""How a row of each format is known, and its reader."""


def _id_and_text(row: Row, where: str) -> Reply:
    id_ = next((row[name] for name in ID_FIELDS if row.get(name) not in (None, "")), None)
    if id_ is None:
        raise _lacks_fields(row, where)
    if isinstance(id_, dict):
        raise SpatialTasksError(f"{where} holds whole columns. Save it with to_json(orient='records').")
    rotation = clean_id(row["rotation"]) if row.get("rotation") not in (None, "") else None
    if rotation is not None and not rotation.isdecimal():
        raise SpatialTasksError(f"{where}: the rotation is {rotation!r}. Give a whole number, from 0.")
    text = _text(next(row[name] for name in REPLY_FIELDS if name in row), where)
    return Reply(where, text, clean_id(id_), None if rotation is None else int(rotation))


def _lacks_fields(row: Row, where: str) -> SpatialTasksError:
    advice = (
        "This is lmms-eval's summary. Give the *_samples_*.jsonl file that --log_samples writes."
        if "results" in row
        else "Each row needs the fields id and response, unless the file is a host's own output."
    )
    return SpatialTasksError(f"{where} has no id and response (its fields: {some(row, 8) or 'none'}). {advice}")


def _input(row: Row) -> str | None:
    text = row.get("input") or row.get("arguments")
    while text and isinstance(text, list | dict):
        text = next(iter(text.values() if isinstance(text, dict) else text))
    return text if isinstance(text, str) else None


@lru_cache(maxsize=16)
def _origin(cell: str) -> Origin | None:
    try:
        return Origin.model_validate_json(cell)
    except ValidationError:
        return None


@lru_cache(maxsize=16)
def _run(stored: str) -> RunInfo | None:
    """Return one object for all the Records that say the same of their run, or None if that is absent or damaged."""
    try:
        return up_to_date(RunInfo.model_validate(json.loads(stored)))
    except ValidationError:
        return None


def _unwrapped(value: Any) -> Any:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def _text(value: Any, where: str) -> str:
    value = _unwrapped(value)
    if isinstance(value, list | dict):
        raise SpatialTasksError(f"{where}: the response is {value!r:.60}. Give one text for each question.")
    # Data frames store an empty reply as null or NaN, and the reply "3" as 3.0.
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
