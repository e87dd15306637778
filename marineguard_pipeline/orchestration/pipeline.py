"""A study's steps, in an order in which they can be built."""

import difflib
import logging
from graphlib import TopologicalSorter

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.store import Store
from marineguard_pipeline.core.study.months import holding_last_month, last_month, month_before
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import (
    cables,
    changes,
    evaluation,
    hazards,
    manifest,
    models,
    report,
    results,
    routing,
    severity,
    sources,
    temporal,
    traffic,
)
from marineguard_pipeline.orchestration.staleness import Ledger
from marineguard_pipeline.orchestration.step import Reader, Step
from marineguard_pipeline.sources.files import InputFiles


def steps_of(study: Study, store: Store) -> dict[str, Step]:
    steps = []
    if study.fault_sources:
        folds = cables.fold_names(store)
        steps += [
            step for group in (sources, cables, traffic, hazards) for step in group.steps(study)
        ]
        steps += [
            *models.steps(study, folds),
            *temporal.steps(study),
            *evaluation.steps(study, folds),
        ]
        steps += [*results.steps(study), *changes.steps(study), *routing.steps(study)]
    steps += severity.steps(study)
    steps += report.steps(study, list(steps))
    named = {step.name: step for step in (*steps, manifest.step(steps))}
    parents = {name: [need.asset for need in step.parents] for name, step in named.items()}
    return {name: named[name] for name in TopologicalSorter(parents).static_order()}


def upstream_of(steps: dict[str, Step], selected: list[str]) -> list[Step]:
    """The selected assets or groups and all that they need; everything if none is selected."""
    known = {*steps, *(step.group for step in steps.values())}
    for name in set(selected) - known:
        near = difflib.get_close_matches(name.lower(), known, n=1)
        remedy = f"Did you mean {near[0]}?" if near else f"Its assets: {', '.join(steps)}."
        raise InputError(f"This study has no asset or group {name!r}. {remedy}")
    wanted = {
        name for name, step in steps.items() if not selected or {name, step.group} & set(selected)
    }
    for step in reversed(steps.values()):
        if step.name in wanted:
            wanted.update(need.asset for need in step.parents)
    return [step for step in steps.values() if step.name in wanted]


def open_ledger(study: Study, store: Store) -> Ledger:
    return Ledger(Reader(study, store, InputFiles(store)), steps_of(study, store))


def require_fresh(ledger: Ledger, assets: list[str]) -> None:
    """For the commands that only read a store: an answer from stale assets could be wrong.

    The store is judged as in the month of its last run. Or else it would be refused from the first
    of each month until the refresh, though nothing that it was built from has changed.
    """
    study, store = ledger.reader.study, ledger.reader.store
    built = None if study.as_of else store.receipt("as_of")
    month = built.inputs.settings["as_of"][:7] if built else None
    with holding_last_month(month):
        then = Ledger(ledger.reader, steps_of(study, store))
        statuses = then.survey(upstream_of(then.steps, assets))
    if month and month < month_before(last_month()):
        logging.getLogger("marineguard").warning(
            "%s knows of nothing after %s. `marineguard run` brings it up to date.",
            *(store.address, month),
        )
    for status in statuses:
        if status.state != "fresh" and not status.kept:
            raise InputError(
                f"{ledger.reader.store.address} is not up to date: {status.label} is "
                f"{status.state} ({status.reason}). Build it first with `marineguard run`."
            )
