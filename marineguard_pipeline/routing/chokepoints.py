"""Where one anchor drag or one runout would cut several cables, and who would be cut off."""

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.schemas.routing import CHOKEPOINTS
from marineguard_pipeline.core.study.routing import RoutingSettings
from marineguard_pipeline.graph.edges import along_cables
from marineguard_pipeline.routing.landings import SAME_LANDING_KM

# Of each kind of event.
_MOST_PLACES = 100
_MOST_CENTRES = 10_000
# Rarer than this, an event is of no concern.
_RAREST_PER_YEAR = 1e-5


def find_chokepoints(
    network: Network,
    in_service: Mask,
    rates: pd.DataFrame,
    landings: pd.DataFrame,
    settings: RoutingSettings,
) -> pd.DataFrame:
    """`CHOKEPOINTS`. `in_service` is by branch, and `rates` holds `CAUSE_RATES` by segment.

    `landings` has `name`, `lon` and `lat`.
    """
    segments = network.segments
    stations = network.stations[in_service[network.stations.branch_id]]
    places, live = Places(stations.lon, stations.lat), in_service[segments.branch_id]
    rows, cuts = [], []
    for event, cause, radius_km in (
        ("anchor_drag", "anchor_per_year", settings.drag_km),
        ("runout", "geohazard_per_year", settings.runout_km),
    ):
        per_km = (rates[cause] / segments.length_km).to_numpy() * live
        for centre, per_year, cut in _worst(segments, stations, places, per_km, radius_km):
            cables = sorted(segments.cable.iloc[cut].unique())
            lon, lat = segments.lon[centre], segments.lat[centre]
            rows.append((event, lon, lat, radius_km, per_year, len(cables), "; ".join(cables)))
            cuts.append(cut)
    landing, station, _ = places.pairs(landings.lon, landings.lat, SAME_LANDING_KM)
    lands = np.array([stations.segment_id.to_numpy()[station], len(segments) + landing])
    along = along_cables(network)
    edges = np.hstack([np.array([along.source, along.target])[:, live[along.source]], lands])
    isolated = _isolated(edges, len(segments), len(landings), cuts)
    table = pd.DataFrame(rows, columns=CHOKEPOINTS.names[:-2]).assign(
        isolated_count=[len(lost) for lost in isolated],
        isolated=["; ".join(sorted(landings.name.iloc[lost])) or None for lost in isolated],
    )
    return CHOKEPOINTS.conform(table.sort_values("events_per_year", ascending=False, kind="stable"))


def _worst(
    segments: pd.DataFrame, stations: pd.DataFrame, places: Places, per_km: Array, radius_km: float
) -> list[tuple[int, float, Indices]]:
    """Circles that do not overlap: the middle segment, events a year, and the segments cut."""
    centres = np.argsort(-per_km, kind="stable")[:_MOST_CENTRES]
    lon, lat = segments.lon.to_numpy()[centres], segments.lat.to_numpy()[centres]
    circle, station, _ = places.pairs(lon, lat, radius_km)
    segment = stations.segment_id.to_numpy()[station]
    hit = pd.Series(per_km[segment] * stations.length_km.to_numpy()[station])
    by_cable = hit.groupby([circle, segments.cable.factorize()[0][segment]]).sum()
    second = by_cable.sort_values(ascending=False, kind="stable").groupby(level=0).nth(1)
    taken, others = np.zeros(len(centres), bool), Places(lon, lat)
    found: list[tuple[int, float, Indices]] = []
    for (at, _), per_year in second[second >= _RAREST_PER_YEAR].items():
        if not taken[at] and len(found) < _MOST_PLACES:
            taken[others.pairs(lon[[at]], lat[[at]], 2 * radius_km)[1]] = True
            found.append((centres[at], per_year, np.unique(segment[circle == at])))
    return found


def _isolated(edges: Indices, segments: int, landings: int, cuts: list[Indices]) -> list[list[int]]:
    """For each cut, the landings left outside the largest piece of their own network.

    Nodes are the segments and then the landings. What no cut touches is merged first.
    """
    fragile = np.zeros(segments + landings, bool)
    fragile[np.concatenate([*cuts, np.zeros(0, int)])] = True
    firm = edges[:, ~fragile[edges].any(axis=0)]
    joined = csr_array((np.ones(firm.shape[1]), firm), shape=(len(fragile), len(fragile)))
    node = connected_components(joined, directed=False)[1]
    graph = nx.Graph(np.unique(node[edges], axis=1).T.tolist())
    held = pd.Series(node[segments:]).groupby(node[segments:]).indices

    def landings_of(piece: set[int]) -> list[int]:
        return sorted(int(landing) for part in piece & held.keys() for landing in held[part])

    wholes = list(nx.connected_components(graph))
    found = []
    for cut in cuts:
        gone, lost = set(node[cut].tolist()), []
        removed = list(graph.edges(gone))
        graph.remove_edges_from(removed)
        for whole in (whole for whole in wholes if not whole.isdisjoint(gone)):
            pieces, left = [], whole - gone
            while left:
                piece = nx.node_connected_component(graph, min(left))
                pieces.append(landings_of(piece))
                left -= piece
            pieces.sort(key=len)
            # A landing that is left on its own is isolated, even if no piece is larger.
            main = len(pieces) - (bool(pieces) and len(pieces[-1]) > 1)
            lost += [landing for piece in pieces[:main] for landing in piece]
        graph.add_edges_from(removed)
        found.append(lost)
    return found
