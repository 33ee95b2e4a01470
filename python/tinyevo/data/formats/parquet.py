"""Parquet, through the optional pyarrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path

import numpy as np

from tinyevo.data import limits
from tinyevo.data.formats.source import Block, Source, tidied
from tinyevo.data.frames import Values, column_values
from tinyevo.data.messages import quoted
from tinyevo.data.spelling import tidy

_BATCH_CELLS = 4_000_000


def open_parquet(path: Path, streaming: bool) -> Source:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise ValueError("Parquet needs pyarrow: pip install 'tinyevo[parquet]'.") from None

    @contextmanager
    def opened() -> Iterator[pq.ParquetFile]:
        try:
            with path.open("rb") as file:
                yield pq.ParquetFile(file, page_checksum_verification=True)
        except (pa.ArrowException, OSError, UnicodeError, JSONDecodeError) as error:
            raise ValueError(f"The Parquet file cannot be read: {quoted(error)}.") from None

    with opened() as parquet:
        schema = parquet.schema_arrow
        limits.check_shape(1 if streaming else parquet.metadata.num_rows, len(schema))
        # pandas saves its index last, where the target is looked for.
        index, stored = (schema.pandas_metadata or {}).get("index_columns", []), schema.names
    order = sorted(range(len(stored)), key=lambda i: stored[i] not in index)
    fields = [schema.field(i) for i in order]
    nested = [i for i, field in enumerate(fields) if pa.types.is_nested(field.type)]

    def blocks(*_: object) -> Iterator[Block]:
        row = 1
        with opened() as parquet:
            for batch in parquet.iter_batches(max(1, _BATCH_CELLS // max(len(order), 1))):
                columns = [
                    Values("number", np.full(len(batch), np.nan))
                    if position in nested
                    else tidied(column_values(batch.column(i).to_pandas().to_frame(), 0))
                    for position, i in enumerate(order)
                ]
                yield Block(columns, np.arange(row, row + len(batch)))
                row += len(batch)

    names = ["" if f.name.startswith("__index_level_") else tidy(f.name) for f in fields]
    return Source("Parquet", names, blocks, unused=nested)
