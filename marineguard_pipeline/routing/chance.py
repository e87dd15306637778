"""Possible worlds, the same for every route, in which one may or may not beat another."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.draws import Z95, lognormal
from marineguard_pipeline.core.geodesy import to_xyz_km
from marineguard_pipeline.core.schemas.risk import CAUSE_RATES, CAUSES

_DRAWS = 1000
# The true rate of one place lies within this factor of the model's, nine times in ten. Set on
# simulated worlds; the register's `pattern_range_factor` is far too narrow to compare two lines.
_PLACE_RANGE_FACTOR = 15
# The error is shared equally between cubes of these sides, each a multiple of the first.
_CUBES_KM = (10, 40)
_PATTERNS = 2048


class Worlds:
    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._causes = rng.standard_normal((len(CAUSES), _DRAWS))
        spread = np.log(_PLACE_RANGE_FACTOR) / Z95 / np.sqrt(len(_CUBES_KM))
        self._places = lognormal(spread, rng.standard_normal((_PATTERNS, _DRAWS)))

    def faults_per_year(self, stations: pd.DataFrame, prior: pd.DataFrame, factors: Array) -> Array:
        """[draws] Of one route, from its segments' `prior` and [draws, segments] `factors`.

        Each cause errs on its own, so a route that trades one for another can lose. So does each
        place, and two routes share its error only where both pass through it.
        """
        faults = sum(
            prior[[name]].to_numpy() * lognormal(prior[[f"{cause}_spread"]].to_numpy(), error)
            for cause, name, error in zip(CAUSES, CAUSE_RATES, self._causes, strict=True)
        )
        modelled = factors[np.arange(_DRAWS) % len(factors)].T
        return (faults * modelled * self._segment_errors(stations, prior)).sum(axis=0)

    def _segment_errors(self, stations: pd.DataFrame, prior: pd.DataFrame) -> Array:
        """[segments, draws] The mean of the stations' errors, weighted by their rates."""
        finest = (to_xyz_km(stations.lon, stations.lat) // _CUBES_KM[0]).astype(int)
        cubes, cube = np.unique(finest, axis=0, return_inverse=True)
        errors = np.ones((len(cubes), _DRAWS))
        for side_km in _CUBES_KM:
            # A hash gives a cube the same errors whichever route asks.
            named = pd.DataFrame(cubes * _CUBES_KM[0] // side_km).assign(side_km=side_km)
            errors *= self._places[pd.util.hash_pandas_object(named, index=False) % _PATTERNS]
        segment = prior.index.get_indexer(pd.Index(stations.segment_id))
        rate = stations[CAUSE_RATES].sum(axis=1).to_numpy()
        weights = csr_array((rate, (segment, cube)), shape=(len(prior), len(cubes)))
        totals = weights.sum(axis=1)[:, None]
        return np.divide(weights @ errors, totals, np.ones((len(prior), _DRAWS)), where=totals > 0)
