"""Turn a row of a user's file into an Item. The task's YAML describes it, or it is in one of two known formats."""

from pathlib import Path

from spatial_tasks.benchmarks.common.options import parse_options
from spatial_tasks.benchmarks.description import Description, FieldMap, Place
from spatial_tasks.benchmarks.description.cells import Cells, fields_named_in
from spatial_tasks.benchmarks.description.proposal import MisnamedFieldError
from spatial_tasks.benchmarks.description.rows import DescribedRow
from spatial_tasks.data.own_files import embedded
from spatial_tasks.files.locations import path_below
from spatial_tasks.files.text import Row, clean_id
from spatial_tasks.item import MARKER, Item

_LONGEST_REFERENCE = 64  # In VLMEvalKit's files, a shorter `image` is the index of the row that has it.
_ALIKE = {name: name for name in ("options", "kind", "unit", "grading", "cluster", "prompt")}
_ITEM_FORMAT = FieldMap.model_validate(
    _ALIKE | {name: name for name in ("id", "question", "gold", "media", "categories")}
)
_VLMEVAL_FORMAT = FieldMap.model_validate(
    _ALIKE
    | {"id": "index", "question": ["hint", "question"], "gold": "answer", "media": "image_path"}
    | {"categories": ["category", "l2-category"]}
)


class OwnRowReader:
    """Reads the rows of one task."""

    def __init__(self, description: Description, media_root: Path) -> None:
        self._media_root, self._given = media_root, description.fields
        self._in_item_format = description.model_copy(update={"fields": _over_item_format(self._given)})
        self._in_vlmeval_format = description.model_copy(update={"fields": _VLMEVAL_FORMAT})

    def to_item(self, number: int, given: Row) -> Item:
        cells = Cells(given)
        is_vlmevals = not self._given and all(map(cells.has_field, ("index", "answer"))) and cells.get("gold") is None
        row = DescribedRow(given, self._in_vlmeval_format if is_vlmevals else self._in_item_format)
        self._check_fields(row, given)
        id_ = row.id or str(number)
        media = self._media(row, id_, is_vlmevals=is_vlmevals)
        answer = row.answer()
        _check_listed_options(row)
        return Item(
            id=id_,
            question=row.question,
            **answer,
            media=media,
            cluster=row.text("cluster") or (media[0] if media else id_),
            categories=row.categories,
            raw={"prompt": row.prompt} if row.prompt else {},
        )

    def _check_fields(self, row: DescribedRow, given: Row) -> None:
        """Only a file that the YAML describes may go without ids. Its rows are then numbered."""
        needed = ["question", "gold"] if self._given and not self._given.id else ["id", "question", "gold"]
        for field in needed:
            if row.value(field) is not None:
                continue
            names = [name for place in row.places(field) for names in fields_named_in(place) for name in names]
            if row.cells.has_field(names[-1]):
                raise ValueError(f"its {field} is empty")
            raise MisnamedFieldError(f"it has no field `{names[-1]}` for its {field}", given)

    def _media(self, row: DescribedRow, id_: str, *, is_vlmevals: bool) -> tuple[str, ...]:
        if is_vlmevals and (image := str(row.cells.get("image") or "").strip()):
            _check_markers(row.prompt, 1)
            return (embedded(clean_id(image) if len(image) <= _LONGEST_REFERENCE else id_),)
        paths, n_images = row.media, _count(row.cells.get("n_images"))
        if n_images:
            markers = _check_markers(row.prompt, n_images)
            return tuple(embedded(id_, number) for number in range(markers)) if markers > 1 else (embedded(id_),)
        if paths is None and n_images is None:  # A misnamed field must not make a blind question.
            raise ValueError("it has no `media` (give its images' paths, or [] for none, or name them under `fields:`)")
        if not all(isinstance(path, str) for path in paths or ()):
            raise ValueError(f"its media are {paths!r:.60}, where paths are needed")
        _check_markers(row.prompt, len(paths or ()))
        return tuple(path_below(self._media_root, path) for path in paths or ())


def _over_item_format(given: FieldMap | None) -> FieldMap:
    """A field that the YAML does not name is where the Item format has it, unless that place holds another."""
    named: dict[str, Place | None] = {name: getattr(given, name) for name in given.model_fields_set} if given else {}
    taken = {name: None for name in _ALIKE if name in named.values()}
    return _ITEM_FORMAT.model_copy(update=taken | named)


def _count(cell: object) -> int | None:
    if cell is None:
        return None
    if not clean_id(cell).isdecimal():
        raise ValueError(f"its n_images is {cell!r}, where a whole number is needed")
    return int(clean_id(cell))


def _check_markers(prompt: str, images: int) -> int:
    markers = prompt.count(MARKER)
    if markers > 1 and markers != images:
        raise ValueError(f"the prompt has {markers} of {MARKER}, and there are {images} images")
    return markers


def _check_listed_options(row: DescribedRow) -> None:
    listed = {} if row.prompt else parse_options(row.question)
    if list(listed) == list(row.options) and _texts(listed) != _texts(row.options):
        raise ValueError(f"the question lists the options {listed}, and `options` is {row.options}")


def _texts(options: dict[str, str]) -> list[str]:
    return [text.lower().strip(" .?") for text in options.values()]
