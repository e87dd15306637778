"""Does a stored table keep to its declaration? Streamed, so the table can be of any size."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset

from marineguard_pipeline.core.duck import connect
from marineguard_pipeline.core.schemas.table import Column, Table


def inspect_table(table: Table, path: Path, passed: Path | None = None) -> tuple[int, list[str]]:
    """The rows in a Parquet or CSV file of this table, and what is wrong with it, in words.

    A folder of Parquet files is one table. Those that are hard links from the folder `passed` are
    only counted, unless the table has a key, which must hold across files.
    """
    # Through Arrow, because DuckDB would take brackets in the store's path for a glob.
    dataset = pyarrow.dataset.dataset(path, format=_csv(table) if path.suffix == ".csv" else None)
    if not (passed and path.is_dir()) or table.key:
        return _inspect(table, dataset)
    new = [file for file in dataset.files if not _same_file(passed / Path(file).name, file)]
    _, breaches = _inspect(table, pyarrow.dataset.dataset(new, dataset.schema))
    return dataset.count_rows(), breaches


def _same_file(path: Path, other: str) -> bool:
    return path.exists() and path.samefile(other)


def _inspect(table: Table, dataset: pyarrow.dataset.Dataset) -> tuple[int, list[str]]:
    if absent := [name for name in table.names if name not in dataset.schema.names]:
        return 0, [f"columns are missing: {', '.join(absent)}"]
    rules = dict(rule for column in table.columns for rule in _rules(column))
    counts = ["count(*)", *(f"count(*) FILTER ({broken})" for broken in rules.values())]
    wordings = list(rules)
    if table.key:
        key = ", ".join(f'"{name}"' for name in table.key)
        counts.append(f"count(*) - count(DISTINCT ({key}))")
        wordings.append(f"repeat a key ({', '.join(table.key)})")
    with connect() as database:
        ((rows, *found),) = database.from_arrow(dataset).aggregate(", ".join(counts)).fetchall()
    return rows, [f"{n:,} rows {wording}" for n, wording in zip(found, wordings, strict=True) if n]


def _csv(table: Table) -> pyarrow.dataset.CsvFileFormat:
    types = {"text": pa.string(), "float": pa.float64(), "int": pa.int64()}
    declared = {column.name: types[column.type] for column in table.columns if column.type in types}
    return pyarrow.dataset.CsvFileFormat(
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=declared, null_values=[""], strings_can_be_null=True
        ),
    )


def _rules(column: Column) -> Iterator[tuple[str, str]]:
    """Each rule in words, with the SQL condition that breaks it."""
    name = f'"{column.name}"'
    if not column.nullable:
        yield f"have no {column.name}", f"{name} IS NULL"
    if column.type == "float":
        yield f"have an infinite {column.name}", f"isinf({name}::DOUBLE)"
    if column.low is not None:
        yield f"have {column.name} below {column.low}", f"{name} < {column.low}"
    if column.high is not None:
        yield f"have {column.name} above {column.high}", f"{name} > {column.high}"
    if column.values:
        allowed = ", ".join(str(duckdb.ConstantExpression(value)) for value in column.values)
        yield f"have an unknown {column.name}", f"{name}::VARCHAR NOT IN ({allowed})"
