"""The evidence as the paper takes it, and C1, the profile of each load."""

from dataclasses import dataclass

import pandas as pd

from marineguard_pipeline.core.schemas.severity import TARGETS
from marineguard_pipeline.severity.paper.predictors import predictors
from marineguard_pipeline.sources.severity import SUFFIXES, reported_unit


@dataclass(frozen=True)
class Records:
    """Each table is indexed by line."""

    cases: pd.DataFrame
    inputs: pd.DataFrame
    loads: pd.DataFrame
    unit: str

    @classmethod
    def of(cls, evidence: pd.DataFrame) -> "Records":
        cases, unit = evidence.set_index("line"), reported_unit(evidence)
        loads = pd.DataFrame({target: cases[target + SUFFIXES[unit]] for target in TARGETS})
        return cls(cases, predictors(cases), loads, unit)

    def sources(self, target: str) -> int:
        return self.cases.source[self.loads[target].notna()].nunique()


def profiles(data: Records) -> pd.DataFrame:
    rows = [
        {
            **{"target": target, "unit": data.unit, "records": load.count()},
            "sources": data.sources(target),
            "flow_types": data.cases.flow_type[load.notna()].nunique(),
            "missing_pct": 100 * load.isna().mean(),
            **{f"p{q:02}": load.abs().quantile(q / 100) for q in (0, 5, 25, 50, 75, 95, 100)},
        }
        for target, load in data.loads.items()
    ]
    return pd.DataFrame(rows)
