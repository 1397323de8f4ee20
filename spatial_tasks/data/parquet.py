"""Read a Parquet file's rows, a few at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spatial_tasks.errors import SpatialTasksError


def parquet_columns(path: Path) -> list[str]:
    with _opened(path) as table:
        return list(table.schema_arrow.names)


def parquet_rows(
    path: Path, is_wanted: Callable[[str], bool] = lambda _: True, *, at_a_time: int = 1024
) -> Iterator[tuple[str, dict[str, Any]]]:
    """With only the wanted columns, and each with its place for use in messages."""
    with _opened(path) as table:
        batches = table.iter_batches(at_a_time, columns=list(filter(is_wanted, table.schema_arrow.names)))
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
            yield f"{path}, row {number}", row


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, buffer_size=8 << 20, pre_buffer=False) as table:
            yield table
    except (pa.ArrowException, OSError) as error:
        raise SpatialTasksError(f"Cannot read {path}: {str(error).strip()}. Replace it with a good copy.") from error
