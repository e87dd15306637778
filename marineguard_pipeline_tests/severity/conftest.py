import pandas as pd
import pytest

from marineguard_pipeline.core.study.severity import EvidenceSource, SeveritySettings
from marineguard_pipeline.severity.training import train
from marineguard_pipeline.simulation.severity import simulate_evidence
from marineguard_pipeline.sources.severity import read_evidence

SETTINGS = SeveritySettings()
HEADER = "flow_type,velocity_m_s,density_kg_m3,diameter_mm,yield_stress_pa"


def cases(**changes):
    """The 150 mm cable in a debris flow, with any column changed to a value or a list."""
    usual = dict(zip(HEADER.split(","), ("debris flow", 5.0, 1500.0, 150.0, 200.0), strict=True))
    rows = max([len(v) for v in changes.values() if not isinstance(v, str | float | int)] or [1])
    return pd.DataFrame(usual | changes, index=range(rows))


def as_evidence(table, folder, simulated=True, **source):
    path = folder / "evidence.csv"
    table.to_csv(path, index=False)
    return read_evidence(path, EvidenceSource(path=str(path), **source), simulated=simulated)


@pytest.fixture(scope="package")
def table():
    return simulate_evidence(3)


@pytest.fixture(scope="package")
def evidence(table, tmp_path_factory):
    return as_evidence(table, tmp_path_factory.mktemp("evidence"))


@pytest.fixture(scope="package")
def trained(evidence):
    return train(evidence, SETTINGS.law)


@pytest.fixture
def few_trees(monkeypatch):
    """The paper's learners with five trees each, in this process."""
    from marineguard_pipeline.severity.paper import cross_validation, learners

    for name in ("Random Forest", "ExtraTrees", "GradientBoosting", "LightGBM"):
        small = learners.LEARNERS[name]().set_params(n_estimators=5)
        monkeypatch.setitem(learners.LEARNERS, name, lambda s=small: type(s)(**s.get_params()))
    monkeypatch.setattr(cross_validation, "_MOST_WORKERS", 1)
