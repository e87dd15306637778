"""Steps built without Dagster, for tests that build many times."""

from marineguard_pipeline.core.store import Store
from marineguard_pipeline.core.study.load import load_study
from marineguard_pipeline.orchestration.execution import execute
from marineguard_pipeline.orchestration.pipeline import open_ledger, upstream_of
from marineguard_pipeline.orchestration.staleness import label


def build_directly(study_file, selected, again=(), held=()):
    """The labels of what was built. `held` groups and assets stay as they are."""
    ledger, built = open_ledger(load_study(study_file), Store(study_file.parent / "store")), []
    for step in upstream_of(ledger.steps, [selected]):
        for key in step.keys:
            stale = ledger.status(step, key).state != "fresh" or step.name in again
            if stale and not {step.name, step.group} & set(held):
                execute(ledger, step, key)
                built.append(label(step.name, key))
    return built
