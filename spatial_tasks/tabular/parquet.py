"""Read a Parquet file's rows, a few at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.tabular.text import Rows


def parquet_columns(path: Path) -> list[str]:
    with _opened(path) as table:
        return list(table.schema_arrow.names)


def parquet_rows(
    path: Path | str,
    is_wanted: Callable[[str], bool] = lambda _: True,
    *,
    at_a_time: int = 1024,
    data: bytes | None = None,
) -> Rows:
    """Yield each row with only the wanted columns. `data` is the file's content, if that has been read."""
    with _opened(path, data) as table:
        columns = list(filter(is_wanted, table.schema_arrow.names))
        batches = table.iter_batches(at_a_time, columns=columns, use_threads=False)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
            yield f"{path}, row {number}", row


@contextmanager
def _opened(path: Path | str, data: bytes | None = None) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(
            path if data is None else pa.BufferReader(data), buffer_size=8 << 20, pre_buffer=False
        ) as table:
            yield table
    except (pa.ArrowException, OSError) as error:
        raise SpatialTasksError(f"Cannot read {path}: {str(error).strip()}. Replace it with a good copy.") from error
