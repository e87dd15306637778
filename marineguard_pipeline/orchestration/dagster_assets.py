"""Each step as a Dagster asset, with its checks, partitions and metadata."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

import dagster as dg

from marineguard_pipeline.core.schemas.table import Table
from marineguard_pipeline.core.study.months import month_after, month_of
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.execution import BrokenTableError, Outcome, Picture, execute
from marineguard_pipeline.orchestration.gpu_runs import handed_over, op_tags
from marineguard_pipeline.orchestration.instance import claim
from marineguard_pipeline.orchestration.staleness import Ledger, code_version
from marineguard_pipeline.orchestration.step import Partitions, Step
from marineguard_pipeline.sources.files import sha256_of


def as_asset(
    step: Step, ledger: Ledger, outcome_of: Callable[[Ledger, Step, str | None], Outcome] = execute
) -> dg.AssetsDefinition:
    simulated = ledger.reader.study.simulated
    schemas = {
        f"columns of {table.name}" if number else "dagster/column_schema": _schema(table)
        for number, table in enumerate(step.tables)
    }

    @dg.asset(
        name=step.name,
        group_name=step.group,
        description="Simulated data. " * simulated + step.description,
        deps=_shown_parents(step, ledger),
        partitions_def=partitions_def(step.partitions, ledger.reader.study),
        code_version=code_version(step),
        metadata=schemas,
        tags={"simulated": ""} if simulated else None,
        op_tags=op_tags(step),
        output_required=False,
        check_specs=[
            *(
                dg.AssetCheckSpec(
                    _declaration_check(table.name),
                    asset=step.name,
                    description=f"Columns, ranges and keys of {table.name}. {table.description}",
                    blocking=True,
                )
                for table in step.tables
            ),
            *(
                dg.AssetCheckSpec(c.name, asset=step.name, description=c.description)
                for c in step.checks
            ),
        ],
    )
    def build(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
        partition = context.partition_key if step.partitions else None
        claim(context.instance, context.run)
        if trained := handed_over(context, step, ledger.reader):
            yield trained
            return
        try:
            outcome = outcome_of(ledger, step, partition)
        except BrokenTableError as broken:
            name = _declaration_check(broken.table)
            yield dg.AssetCheckResult(check_name=name, passed=False, description=str(broken))
            raise
        facts: dict[str, Any] = {
            "path": dg.MetadataValue.path(ledger.reader.folder(step.name, partition)),
            "seconds": outcome.receipt.seconds,
            "simulated": simulated,
        }
        if step.tables:
            facts["dagster/row_count"] = outcome.rows[step.tables[0].name]
        yield dg.MaterializeResult(
            metadata=facts | {name: _shown(value) for name, value in outcome.metadata.items()},
            data_version=dg.DataVersion(sha256_of(outcome.receipt.outputs)[:16]),
            check_results=_check_results(outcome),
        )

    return build


def partitions_def(partitions: Partitions | None, study: Study) -> dg.PartitionsDefinition | None:
    if not partitions:
        return None
    if partitions.kind == "basin":
        return dg.StaticPartitionsDefinition(list(partitions.keys))
    ais = study.sources.ais
    if ais and not ais.month_range.last and not study.as_of:
        # No end, so that a code location that stays up offers each new month.
        return dg.MonthlyPartitionsDefinition(start_date=partitions.keys[0], fmt="%Y-%m")
    return dg.MonthlyPartitionsDefinition(
        start_date=partitions.keys[0],
        end_date=month_after(partitions.keys[-1]),
        fmt="%Y-%m",
        # Dagster offers a month only once it is over.
        end_offset=sum(month >= month_of(date.today()) for month in partitions.keys),
    )


def _shown_parents(step: Step, ledger: Ledger) -> list[str]:
    """An edge from every asset to the manifest would bury the graph; the last imply the rest."""
    followed = [ledger.steps[need.asset] for need in step.parents if need.every_build]
    implied = {need.asset for other in followed for need in other.parents}
    return list(dict.fromkeys(need.asset for need in step.parents if need.asset not in implied))


def _declaration_check(table: str) -> str:
    return f"{table}_as_declared"


def _check_results(outcome: Outcome) -> list[dg.AssetCheckResult]:
    declared = [
        dg.AssetCheckResult(
            check_name=_declaration_check(table), passed=True, metadata={"rows": rows}
        )
        for table, rows in outcome.rows.items()
    ]
    return declared + [
        dg.AssetCheckResult(
            check_name=name,
            passed=not warning,
            severity=dg.AssetCheckSeverity.WARN,
            description=warning,
        )
        for name, warning in outcome.checks.items()
    ]


def _schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(c.name, c.type, c.description, dg.TableColumnConstraints(c.nullable))
            for c in table.columns
        ]
    )


def _shown(value: Any) -> Any:
    import numpy as np
    import pandas as pd

    if isinstance(value, Picture):
        return dg.MetadataValue.md(f"![](data:image/png;base64,{b64encode(value.png).decode()})")
    if isinstance(value, pd.DataFrame):
        rows = value.astype(object).where(value.notna(), None).to_dict("records")
        return dg.MetadataValue.table(
            [
                dg.TableRecord({str(name): _cell(cell) for name, cell in row.items()})
                for row in rows
            ],
            dg.TableSchema([dg.TableColumn(str(name)) for name in value.columns]),
        )
    return value.item() if isinstance(value, np.generic) else value


def _cell(value: Any) -> Any:
    return value if isinstance(value, str | int | float | None) else str(value)
