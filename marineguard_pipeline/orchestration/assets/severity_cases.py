"""The severity paper's cases C1 to C9, each an asset with its tables and figure."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from marineguard_pipeline.core.schemas import severity as tables
from marineguard_pipeline.core.schemas.table import Table
from marineguard_pipeline.core.study.severity import IndexSettings
from marineguard_pipeline.orchestration.assets.severity_publishing import GROUP, WARNINGS, publish
from marineguard_pipeline.orchestration.step import Metadata, Step, Work

if TYPE_CHECKING:
    from marineguard_pipeline.severity.paper.learners import Recipe
    from marineguard_pipeline.severity.paper.records import Records

EVIDENCE_ASSET = "severity_evidence"
_MODELS, _INDEX = "severity_c2_models", "severity_c3_index"


def steps() -> list[Step]:
    return [
        _case(_c1_targets, (tables.PROFILES,), ()),
        _case(_c2_models, (tables.CANDIDATES, tables.PREDICTIONS), ()),
        _case(_c3_index, (tables.INDICES,), (_MODELS,)),
        _case(
            _c4_categories, (tables.CLASSES, tables.WEIGHTINGS, tables.BOOTSTRAP), (_MODELS, _INDEX)
        ),
        _case(_c5_missing_data, (tables.GAPS,), (_MODELS,)),
        _case(_c6_splits, (tables.SPLITS,), (_MODELS,)),
        _case(_c7_ablation, (tables.ABLATION, tables.IMPORTANCES), (_MODELS, _INDEX)),
        _case(_c8_response_maps, (tables.RESPONSES,), (_MODELS,)),
        _case(_c9_scenarios, (tables.QUANTILE_SCENARIOS,), (_MODELS,)),
    ]


def _case(
    build: Callable[[Work], Metadata], written: tuple[Table, ...], needs: tuple[str, ...]
) -> Step:
    return Step(
        f"severity{build.__name__}",
        GROUP,
        f"The paper's case {build.__name__[1:3].upper()}. {written[0].description}",
        build if build is _c1_targets else partial(_with_both_peaks, build, written),
        package="reports",
        needs=(EVIDENCE_ASSET, *needs),
        settings=("simulated", "severity.index") if needs else ("simulated",),
        tables=written,
        checks=(WARNINGS,) if build is _c2_models else (),
    )


def _with_both_peaks(
    build: Callable[[Work], Metadata], written: tuple[Table, ...], work: Work
) -> Metadata:
    from marineguard_pipeline.sources.severity import reported_peaks

    if "peak_lift" in reported_peaks(work.read(tables.EVIDENCE, EVIDENCE_ASSET)):
        return build(work)
    reason = "Too few sources give peak lift, so the paper's cases C2 to C9 are empty."
    empty = {table: table.empty() for table in written}
    return publish(work, empty, warnings=[reason]) | {"not_built": reason}


def _data(work: Work) -> "Records":
    from marineguard_pipeline.severity.paper.records import Records

    return Records.of(work.read(tables.EVIDENCE, EVIDENCE_ASSET))


def _recipes(work: Work) -> dict[str, "Recipe"]:
    from marineguard_pipeline.severity.paper.selection import recipes_of

    return recipes_of(work.read(tables.CANDIDATES, _MODELS))


def _index(work: Work) -> IndexSettings:
    assert work.study.severity
    return work.study.severity.index


def _c1_targets(work: Work) -> Metadata:
    from marineguard_pipeline.reports import severity_figures as draw
    from marineguard_pipeline.severity.paper.records import profiles

    data = _data(work)
    return publish(work, {tables.PROFILES: profiles(data)}, draw.targets(data.loads, data.unit))


def _c2_models(work: Work) -> Metadata:
    from marineguard_pipeline.reports import severity_figures as draw
    from marineguard_pipeline.severity.paper.model import PaperModel
    from marineguard_pipeline.severity.paper.selection import (
        compare,
        failed_filter_warnings,
        recipes_of,
    )

    data = _data(work)
    candidates, predictions = compare(data)
    PaperModel.fit(data, recipes_of(candidates)).save(work.out)
    found = {tables.CANDIDATES: candidates, tables.PREDICTIONS: predictions}
    return publish(
        work, found, draw.selected(candidates, predictions), failed_filter_warnings(candidates)
    )


def _c3_index(work: Work) -> Metadata:
    from marineguard_pipeline.reports import severity_figures as draw
    from marineguard_pipeline.severity.paper.categories import indices

    table = indices(work.read(tables.PREDICTIONS, _MODELS), _index(work))
    return publish(work, {tables.INDICES: table}, draw.indices(table, _index(work).thresholds))


def _c4_categories(work: Work) -> Metadata:
    from marineguard_pipeline.reports import severity_figures as draw
    from marineguard_pipeline.severity.paper.categories import bootstrap, classes, weightings

    table = work.read(tables.INDICES, _INDEX)
    found = {
        tables.CLASSES: classes(table, _index(work)),
        tables.WEIGHTINGS: weightings(work.read(tables.PREDICTIONS, _MODELS)),
        tables.BOOTSTRAP: bootstrap(table, _index(work)),
    }
    figure = draw.categories(table, found[tables.WEIGHTINGS], found[tables.BOOTSTRAP])
    return publish(work, found, figure)


def _c5_missing_data(work: Work) -> Metadata:
    from marineguard_pipeline.reports import severity_figures as draw
    from marineguard_pipeline.severity.paper.robustness import data_gaps

    table = data_gaps(_data(work), _recipes(work), _index(work))
    return publish(work, {tables.GAPS: table}, draw.gaps(table))


def _c6_splits(work: Work) -> Metadata:
    from marineguard_pipeline.reports import severity_figures as draw
    from marineguard_pipeline.severity.paper.robustness import splits

    table = splits(_data(work), _recipes(work), work.read(tables.PREDICTIONS, _MODELS))
    return publish(work, {tables.SPLITS: table}, draw.splits(table))


def _c7_ablation(work: Work) -> Metadata:
    from marineguard_pipeline.reports import severity_figures as draw
    from marineguard_pipeline.severity.paper.model import PaperModel
    from marineguard_pipeline.severity.paper.robustness import ablation, importances

    data = _data(work)
    found = {
        tables.ABLATION: ablation(data, _recipes(work), work.read(tables.INDICES, _INDEX)),
        tables.IMPORTANCES: importances(data, PaperModel.load(work.folder(_MODELS))),
    }
    return publish(work, found, draw.groups(*found.values()))


def _c8_response_maps(work: Work) -> Metadata:
    from marineguard_pipeline.reports import severity_figures as draw
    from marineguard_pipeline.severity.paper.model import PaperModel
    from marineguard_pipeline.severity.paper.what_ifs import response_maps

    table = response_maps(_data(work), PaperModel.load(work.folder(_MODELS)), _index(work))
    return publish(work, {tables.RESPONSES: table}, draw.responses(table))


def _c9_scenarios(work: Work) -> Metadata:
    from marineguard_pipeline.reports import severity_figures as draw
    from marineguard_pipeline.severity.paper.model import PaperModel
    from marineguard_pipeline.severity.paper.what_ifs import quantile_scenarios

    table = quantile_scenarios(_data(work), PaperModel.load(work.folder(_MODELS)), _index(work))
    figure = draw.scenarios(table, _index(work).thresholds)
    return publish(work, {tables.QUANTILE_SCENARIOS: table}, figure)
