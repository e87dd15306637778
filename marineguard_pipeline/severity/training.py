"""Fits the default method where the evidence allows it, and the paper's where it does not."""

from dataclasses import dataclass

import pandas as pd

from marineguard_pipeline.core.schemas.severity import FOLDS, HELD_OUT, PEAKS, VALIDATION
from marineguard_pipeline.core.study.severity import DragLaws
from marineguard_pipeline.severity.domain import Domain
from marineguard_pipeline.severity.law import Impact
from marineguard_pipeline.severity.model import LoadModel, SeverityModel
from marineguard_pipeline.severity.nested import fit_nested, usable
from marineguard_pipeline.sources.severity import reported_peaks

_NO_LIFT = (
    f"Fewer than {FOLDS} sources give peak lift in the unit of drag, so no lift, index or category."
)
_LOADS = {peak: peak.removeprefix("peak_") for peak in PEAKS}


@dataclass(frozen=True)
class Trained:
    model: SeverityModel
    held_out: pd.DataFrame
    validation: pd.DataFrame
    warnings: list[str]


def train(evidence: pd.DataFrame, laws: DragLaws, follows_paper: bool = False) -> Trained:
    peaks = reported_peaks(evidence)
    if follows_paper:
        return _by_the_paper(evidence, peaks, "")
    records = {peak: usable(evidence, peak) for peak in peaks}
    if min(own.source.nunique() for own in records.values()) < FOLDS:
        per_metre = [evidence.source[evidence[f"{peak}_n_per_m"].notna()] for peak in peaks]
        lengths_known = min(sources.nunique() for sources in per_metre) >= FOLDS
        lack = "speed, density, diameter and rheology" if lengths_known else "a test length"
        return _by_the_paper(evidence, peaks, f", as too few sources give {lack}")
    fits = {peak: fit_nested(own, peak, laws) for peak, own in records.items()}
    loads = {
        _LOADS[peak]: LoadModel(fit.coefficient, fit.interval_factor, sorted(fit.held_out.observed))
        for peak, fit in fits.items()
    }
    cause = "each is zero, or lacks a test length, speed, density, diameter or rheology"
    warnings = _left_out(evidence, records, cause)
    note = " ".join(["Coefficients fitted to the evidence.", *warnings])
    return Trained(
        SeverityModel(note, _domains(records), loads),
        pd.concat(fit.held_out for fit in fits.values()),
        pd.DataFrame(fit.scores for fit in fits.values()),
        warnings,
    )


def _by_the_paper(evidence: pd.DataFrame, peaks: list[str], reason: str) -> Trained:
    from marineguard_pipeline.severity.paper.model import PaperModel
    from marineguard_pipeline.severity.paper.records import Records
    from marineguard_pipeline.severity.paper.selection import (
        compare,
        failed_filter_warnings,
        recipes_of,
    )

    data = Records.of(evidence)
    candidates = compare(data, peaks)[0]
    method = (
        f"Ranks by the paper's method, on forces in {data.unit}{reason}. Drag per metre by the "
        "published law, which has no lift."
    )
    records = {peak: evidence[data.loads[peak].notna().to_numpy()] for peak in peaks}
    warnings = _left_out(evidence, records, f"each lacks the test length to put it in {data.unit}")
    warnings += failed_filter_warnings(candidates)
    paper = PaperModel.fit(data, recipes_of(candidates))
    model = SeverityModel(" ".join([method, *warnings]), _domains(records), paper=paper)
    return Trained(model, HELD_OUT.empty(), VALIDATION.empty(), [method] * bool(reason) + warnings)


def _left_out(evidence: pd.DataFrame, used: dict[str, pd.DataFrame], cause: str) -> list[str]:
    """These go into the model's note too, which is all that `marineguard severity` shows."""
    warnings = [] if "peak_lift" in used else [_NO_LIFT]
    for peak, own in used.items():
        reported = evidence[[f"{peak}_n", f"{peak}_n_per_m"]].notna().any(axis=1)
        if len(left := evidence.line[reported].drop(own.index)):
            warnings.append(
                f"{len(left)} records of {peak}, from line {left.iloc[0]}, are not used: {cause}."
            )
    return warnings


def _domains(records: dict[str, pd.DataFrame]) -> dict[str, Domain]:
    return {
        _LOADS[peak]: Domain.of(Impact.of(own), pd.factorize(own.source)[0])
        for peak, own in records.items()
    }
