"""What the study's faults teach about the seabed, from the models that can rate a lone point."""

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd

from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.schemas.evaluation import BLENDED, NETWORK
from marineguard_pipeline.core.schemas.risk import CAUSE_RATES
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.evaluation.tabular import tabular_scores
from marineguard_pipeline.features.surroundings import Surroundings
from marineguard_pipeline.graph.build import build_graph
from marineguard_pipeline.graph.format import Edges, Graph
from marineguard_pipeline.risk.model import RiskModel

_POINTWISE = [member for member in BLENDED if member != NETWORK]
# Points of one block share a factor when each cause's rate agrees within this step of its
# logarithm. Under the least rate, a cause tells no points apart.
_LOG_STEP, _LEAST_RATE_PER_KM_YEAR = 0.5, 1e-5


@dataclass(frozen=True)
class Learned:
    model: RiskModel
    level: float
    """The register's faults over the prior's."""

    def factors(
        self,
        points: pd.DataFrame,
        features: pd.DataFrame,
        rates: Array,
        around: Surroundings,
        study: Study,
    ) -> Array:
        """[points] The model's rate over the prior's, whose `rates` are [points, CAUSES].

        The network needs a cable, so where it gives the register alone the other two stand in.
        """
        fits = self.model.calibrations
        if not fits:
            return np.full(len(points), self.level)
        rated, like = _alike(points, rates)
        graph = _graph(points.iloc[rated], features.iloc[rated], rates[rated], around, study)
        found = []
        for member in [member for member in _POINTWISE if member in fits] or _POINTWISE:
            scores = tabular_scores(member, self.model.folder, graph)
            draws = fits[member].rates(scores) if member in fits else self.level * np.exp(scores)
            found.append(draws.mean(axis=0))
        return (np.mean(found, axis=0) / rates[rated].sum(axis=1))[like]


def _alike(points: pd.DataFrame, rates: Array) -> tuple[Indices, Indices]:
    """The points to rate, and for every point the one of those that stands for it."""
    steps = np.log(rates + _LEAST_RATE_PER_KM_YEAR) // _LOG_STEP
    groups = pd.DataFrame(steps).assign(block=points.block.to_numpy())
    like = groups.groupby(list(groups), sort=False).ngroup().to_numpy()
    return np.unique(like, return_index=True)[1], like


def _graph(
    points: pd.DataFrame, features: pd.DataFrame, rates: Array, around: Surroundings, study: Study
) -> Graph:
    """Each point is a cable of one kilometre, and its own only neighbour."""
    own = np.arange(len(points))
    lone = points.reset_index(drop=True).assign(
        segment_id=own, branch_id=own, cable=own, length_km=1.0
    )
    prior = pd.DataFrame(rates, columns=CAUSE_RATES).assign(faults_per_year=rates.sum(axis=1))
    network = Network(gpd.GeoDataFrame(), lone, lone)
    untokenized = replace(around, rasters=None, tracks=None)
    graph = build_graph(network, features.reset_index(drop=True), prior, untokenized, study)
    itself = Edges(own, own, np.ones(len(own), np.float32))
    return replace(graph, edges=graph.edges | {"adjacent": itself})
