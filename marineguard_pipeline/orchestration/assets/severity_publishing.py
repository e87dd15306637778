"""How each severity asset keeps its tables and figure, and publishes them with the caution."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from marineguard_pipeline.core.schemas.severity import CAUTION
from marineguard_pipeline.core.schemas.table import Table
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.orchestration.pictures import publish_png
from marineguard_pipeline.orchestration.step import Check, Metadata, Work

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

GROUP = FOLDER = "severity"
_SHOWN_ROWS = 50

WARNINGS = Check(
    "evidence_suits_the_method",
    "Every record is used, by the method that was asked for, and its model passed the filter.",
    lambda work: " ".join(read_json(work.out / "warnings.json")) or None,
)


def publish(
    work: Work,
    tables: Mapping[Table, "pd.DataFrame"],
    figure: "Figure | None" = None,
    warnings: Sequence[str] = (),
) -> Metadata:
    """The figure takes the first table's name."""
    from marineguard_pipeline.reports.charts import png_of
    from marineguard_pipeline.reports.export import write_table

    results, simulated = work.results / FOLDER, work.study.simulated
    for table, rows in tables.items():
        table.write(rows, work.out)
        shown = rows if table.open else table.conform(rows)
        noted = shown if "note" in shown else shown.assign(note=CAUTION)
        write_table(noted, results / f"{table.name}.csv", simulated=simulated)
    write_json(list(warnings), work.out / "warnings.json")
    first = next(iter(tables))
    metadata: Metadata = {"table": first.conform(tables[first].head(_SHOWN_ROWS)).round(3)}
    if figure:
        png = png_of(figure, simulated, CAUTION)
        metadata["figure"] = publish_png(work, FOLDER, first.name, png)
    return metadata | {"caution": CAUTION}
