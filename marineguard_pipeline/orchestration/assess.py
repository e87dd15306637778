"""Assesses a route against a built store. It writes nothing there, and trains nothing."""

from dataclasses import replace
from pathlib import Path

from marineguard_pipeline.cables.network import lay_out
from marineguard_pipeline.orchestration.assets import tokens
from marineguard_pipeline.orchestration.pipeline import require_fresh
from marineguard_pipeline.orchestration.staleness import Ledger
from marineguard_pipeline.orchestration.surroundings import along_cables, along_route
from marineguard_pipeline.risk.assessment import Assessment, assess_network
from marineguard_pipeline.risk.model import RiskModel
from marineguard_pipeline.sources.kp_ranges import read_kp_ranges
from marineguard_pipeline.sources.route import read_route


def assess_route(
    ledger: Ledger,
    file: Path,
    layer: str | None,
    kind: str | None,
    kp_tables: list[Path],
    spacing_km: float,
    target_years: float | None,
) -> Assessment:
    reader, study = ledger.reader, ledger.reader.study
    source = study.sources.cables.model_copy(update={"id_column": None, "layer": layer})
    route = read_route(file, source)
    lines = route.lines.assign(kind=kind) if kind else route.lines
    ranges = [found for path in kp_tables for found in read_kp_ranges(path)]
    require_fresh(ledger, ["features", "as_of", "risk_model", *tokens.inputs(study)])
    stored = along_cables(reader)
    network, inland = lay_out(
        lines, stored.relief, study.segments.spacing_km, source.accuracy_km, str(file)
    )
    around, model = (
        along_route(reader, stored, network.branches, network.stations),
        RiskModel.load(reader.folder("risk_model")),
    )
    found = assess_network(
        network, file, [route.ranges, ranges], around, model, study, spacing_km, target_years
    )
    left_out = [
        f"{row.cable} branch {row.branch} is inland and not assessed."
        for row in inland.itertuples()
    ]
    return replace(found, warnings=[*route.warnings, *left_out, *found.warnings])
