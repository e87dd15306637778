"""The temporal holdout: the same steps again, for the study as it stood before the later years."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import cables, hazards, models, sources, traffic
from marineguard_pipeline.orchestration.step import Metadata, Reader, Step, Work

PREFIX = "temporal_"
# What is dated, and what follows from it on the way to a model. Earthquakes are not here: for
# training their record already ends where the fault window starts.
_REPEATED = (
    *("as_of", "faults", "ocean", "sediment", "layers", "traffic_grid", "labels", "features"),
    *("patches", "tracks", "training_features", "training_prior", "training_graph"),
    *(models.ENCODED, *models.ON_ALL_BASINS),
)
_ALIASES = {name: PREFIX + name for name in _REPEATED}


def has_holdout(study: Study) -> bool:
    """Whether the fault window is known to run from before `folds.temporal_from` to after it."""
    faults, first_day = study.sources.faults, study.folds.temporal_from
    if not (study.folds.temporal and faults and faults.start):
        return False
    return faults.start < first_day <= min(faults.end or date.max, study.as_of or date.today())


def steps(study: Study) -> list[Step]:
    if not has_holdout(study):
        return []
    then = _as_it_stood(study)
    groups = (sources, cables, traffic, hazards)
    declared = [*(step for group in groups for step in group.steps(then)), *models.steps(then, ())]
    return [
        replace(
            step,
            name=_ALIASES[step.name],
            group="temporal",
            description=f"As of {then.as_of}, for the temporal holdout: {step.name}.",
            build=partial(_build, step.name, step.build),
            needs=tuple(
                replace(need, asset=_ALIASES.get(need.asset, need.asset)) for need in step.parents
            ),
            values={**step.values, "as_of": then.as_of},
            checks=(),
        )
        for step in declared
        if step.name in _REPEATED
    ]


def back_then(reader: Reader) -> Reader:
    """Reads the temporal assets under the names of those that they repeat."""
    return replace(reader, study=_as_it_stood(reader.study), aliases=_ALIASES)


def _as_it_stood(study: Study) -> Study:
    as_of, given = study.folds.temporal_from - timedelta(days=1), study.sources
    if given.ais and not given.ais.month_range.keys(as_of):
        given = given.model_copy(update={"ais": None})
    return study.model_copy(update={"as_of": as_of, "fault_sources": given})


def _build(name: str, build: Callable[[Work], Metadata], work: Work) -> Metadata:
    then = back_then(work)
    metadata = build(replace(work, study=then.study, aliases=then.aliases, asset=name))
    # What these steps would publish is of the past, and must not replace today's results.
    shutil.rmtree(work.results)
    return metadata
