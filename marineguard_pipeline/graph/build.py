"""The typed graph of a network in its surroundings."""

import numpy as np
import pandas as pd

from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.features.points import FAR_KM
from marineguard_pipeline.features.surroundings import Surroundings
from marineguard_pipeline.graph import edges, nodes
from marineguard_pipeline.graph.format import Graph
from marineguard_pipeline.graph.patches import cut_tiles
from marineguard_pipeline.graph.tracks import link_tracks
from marineguard_pipeline.hazards import ground_motion
from marineguard_pipeline.hazards.shaking import RECURRENCE_MAGNITUDE


def build_graph(
    network: Network,
    features: pd.DataFrame,
    prior: pd.DataFrame,
    around: Surroundings,
    study: Study,
) -> Graph:
    segments, reach, paper = network.segments, study.graph, study.follows_paper
    most = reach.edges_per_relation
    traffic, crosses = edges.from_nearest(
        around.traffic.vessel_nodes(), segments, reach.vessel_km, most
    )
    ocean, forces = edges.from_nearest(around.ocean, segments, reach.ocean_km, most)
    strong = around.catalogue.at_least(
        RECURRENCE_MAGNITUDE if paper else ground_motion.MIN_MAGNITUDE
    )
    events, perturbs = edges.from_strongest(strong, segments, reach.seismic_km, most)
    log_prior_rate = np.log(prior.faults_per_year / segments.length_km).to_numpy(np.float32)
    instability = features.drained_instability if paper else features.instability
    lon, lat = segments.lon.to_numpy(), segments.lat.to_numpy()
    pixel_km = study.tokenizer.pixel_for(study.segments.spacing_km)
    return Graph(
        nodes={
            "cable": nodes.cable_nodes(segments, features, prior, paper),
            "vessel": nodes.vessel_nodes(traffic),
            "ocean": nodes.ocean_nodes(ocean),
            "seismic": nodes.seismic_nodes(_described(events, around)),
        },
        edges={
            "adjacent": edges.along_cables(network),
            "crosses": crosses,
            "forces": forces,
            "perturbs": perturbs,
        },
        branch=segments.branch_id.to_numpy(),
        log_prior_rate=np.zeros_like(log_prior_rate) if paper else log_prior_rate,
        instability=instability.fillna(0).to_numpy(np.float32),
        simulated=study.simulated,
        tiles=cut_tiles(around.rasters, lon, lat, pixel_km) if around.rasters else None,
        tracks=link_tracks(around.tracks, lon, lat, study) if around.tracks else None,
    )


def _described(events: pd.DataFrame, around: Surroundings) -> pd.DataFrame:
    lon, lat = events.lon.to_numpy(), events.lat.to_numpy()
    magnitude = np.minimum(events.magnitude, ground_motion.MAX_MAGNITUDE)
    return events.assign(
        tectonic_km=around.distance_km("tectonic_faults", lon, lat, FAR_KM),
        pga_g=ground_motion.pga_g(magnitude, 0, edges.SEABED_VS30_M_S),
        quakes_per_decade=around.catalogue.quakes_per_decade(lon, lat),
    )
