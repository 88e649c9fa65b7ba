"""Parquet, a few rows at a time."""

from collections.abc import Iterator
from typing import IO

from pyarrow.parquet import ParquetFile

from evolve.documents.formats.base import Found
from evolve.documents.formats.records import from_record, names_text, no_text


def read_parquet(file: IO[bytes], text_key: str | None) -> Iterator[Found]:
    table = ParquetFile(file, buffer_size=2**20, pre_buffer=False)  # or a whole row group is read at once
    schema = table.schema_arrow
    if not names_text(schema.names, text_key):
        raise no_text(schema.names, text_key)
    # Dates and embeddings are slow to convert, and can be neither a text nor a label.
    columns = [field.name for field in schema if _may_be_used(str(field.type))]
    batches = table.iter_batches(batch_size=32, columns=columns, use_threads=False)
    for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
        yield from_record(row, text_key, f"#{number}")


def _may_be_used(type_name: str) -> bool:
    return "string" in type_name or "binary" in type_name or type_name.startswith(("int", "uint", "null"))
