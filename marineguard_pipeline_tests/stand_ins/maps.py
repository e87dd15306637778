"""The services that are plain files: the cable map, GEM's faults and usSEABED."""

import json

from marineguard_pipeline_tests.stand_ins.server import StandIn
from marineguard_pipeline_tests.studies import SHELF_CABLE


class Maps(StandIn):
    """Made-up features on the test shelf. `urls` has each service's `url` setting."""

    def __init__(self):
        super().__init__()
        cables = {
            "laid": SHELF_CABLE,
            "planned": [(-30.1, 41), (-25, 41)],
            "no/details": [(-30.1, 39), (-29, 39)],
        }
        routes = [
            ({"id": cable, "name": cable.title()}, "MultiLineString", [line])
            for cable, line in cables.items()
        ]
        documents = {
            "/map/cable/cable-geo.json": _collection(routes),
            "/map/cable/laid.json": {"id": "laid", "rfs_year": 2011, "is_planned": False},
            "/map/cable/planned.json": {"id": "planned", "rfs_year": None, "is_planned": True},
            "/map/landing-point/landing-point-geo.json": _collection(
                [({"id": "west", "name": "West Beach"}, "Point", SHELF_CABLE[0])]
            ),
            "/faults.geojson": _collection([({}, "LineString", [(-27.5, 39), (-27.5, 41)])]),
        }
        self.files = {path: json.dumps(held).encode() for path, held in documents.items()}
        self.files["/US9_EXT.csv"] = (
            b"Latitude,Longitude,ObsvnTop,Gravel,Sand,Mud,Clay,Grainsze\n"
            b"40.09,-29.5,0,0,80,20,-99,2.5\n"
        )

    @property
    def urls(self):
        paths = {"open_cable_map": "/map", "gem": "/faults.geojson", "usseabed": "/US9_EXT.csv"}
        return {service: self.url + path for service, path in paths.items()}


def _collection(features):
    return {
        "type": "FeatureCollection",
        "features": [
            {"type": "Feature", "properties": about, "geometry": {"type": kind, "coordinates": xy}}
            for about, kind, xy in features
        ],
    }
