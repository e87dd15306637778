"""The paper's predictors, and their preparation from the training records alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.severity.law import Impact
from marineguard_pipeline.sources.severity import lacks_rheology, refuse_leaks


def grouped_predictors(cases: pd.DataFrame) -> dict[str, dict[str, pd.Series]]:
    """By engineering group. A predictor is missing wherever what it derives from is."""
    speed, density, diameter = cases.velocity_m_s, cases.density_kg_m3, cases.diameter_mm
    water, cover, span = (
        cases.ambient_density_kg_m3.fillna(1000),
        cases.cover_ratio,
        cases.span_ratio,
    )
    impact, unknown = Impact.of(cases), lacks_rheology(cases)
    stress, reynolds = (
        pd.Series(values, cases.index).mask(unknown)
        for values in (impact.stress_pa, impact.reynolds)
    )

    def own(*names: str) -> dict[str, pd.Series]:
        return {name: cases[name] for name in names}

    def with_logs(**values: pd.Series) -> dict[str, pd.Series]:
        return values | {f"log_{name}": np.log(v.clip(lower=1e-6)) for name, v in values.items()}

    def above(values: pd.Series, limit: float) -> pd.Series:
        return (values > limit).astype(float).where(values.notna())

    return {
        "flow type": own("flow_type"),
        "hydrodynamic": own("density_kg_m3", "ambient_density_kg_m3", "angle_deg")
        | with_logs(velocity_m_s=speed, dynamic_pressure_pa=density * speed**2 / 2)
        | {"density_contrast_kg_m3": density - water, "density_ratio": density / water},
        "rheology": own("flow_index", "shear_strength_kpa")
        | with_logs(**own("yield_stress_pa", "consistency_pa_sn"), shear_stress_pa=stress)
        | with_logs(shear_rate_per_s=1000 * speed / diameter, reynolds=reynolds)
        | {"inertial_regime": above(reynolds, 10)},
        "geometry": with_logs(diameter_mm=diameter),
        "exposure": own("cover_ratio", "span_ratio")
        | {"exposed_share": (1 - cover).clip(lower=0), "embedded": above(cover, 0)}
        | {"suspended": above(span, 0)},
        "roughness": with_logs(
            roughness_mm=cases.roughness_mm, relative_roughness=cases.roughness_mm / diameter
        ),
    }


def predictors(cases: pd.DataFrame) -> pd.DataFrame:
    groups = grouped_predictors(cases).values()
    return pd.DataFrame({name: values for group in groups for name, values in group.items()})


@dataclass(frozen=True)
class Preparation:
    """Median imputation, missing-value indicators, scaling and one-hot flow types."""

    medians: dict[str, float]
    scales: dict[str, float]
    flagged: list[str]
    flow_types: list[str]

    @classmethod
    def of(cls, training: pd.DataFrame, indicators: bool = True) -> "Preparation":
        refuse_leaks({name: name for name in training})
        numbers = training.drop(columns="flow_type", errors="ignore").dropna(axis=1, how="all")
        medians = numbers.median()
        return cls(
            medians.to_dict(),
            numbers.fillna(medians).std(ddof=0).where(numbers.nunique() > 1, 1).to_dict(),
            [name for name in numbers if indicators and numbers[name].isna().any()],
            sorted(set(training.get("flow_type", ()))),
        )

    @property
    def origins(self) -> list[str]:
        """The predictor behind each column of the matrix."""
        return [*self.medians, *self.flagged, *["flow_type"] * len(self.flow_types)]

    def matrix(self, cases: pd.DataFrame) -> Array:
        columns = [
            *(
                np.nan_to_num((cases[name].to_numpy() - median) / self.scales[name])
                for name, median in self.medians.items()
            ),
            *(cases[name].isna() for name in self.flagged),
            *(cases.flow_type == name for name in self.flow_types),
        ]
        return np.column_stack(columns or [np.zeros(len(cases))]).astype(float)
