"""Copernicus Marine's login, catalogue and Zarr store, for its real client to talk to."""

import json
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import xarray as xr
import zarr

from marineguard_pipeline_tests.stand_ins.server import Answer, StandIn

DATASET = "cmems_mod_glo_phy_my_0.083deg_P1M-m"
USERNAME, PASSWORD = "made-up-user", "made-up-password"
DEPTHS_M = np.array([5.0, 100, 1000, 4000])
_STORE = "/bucket/arco/timeChunked.zarr"
_VARIABLES = ("uo", "vo", "thetao", "so")


class Copernicus(StandIn):
    """Each value is its level's number (from 1, downward) plus a hundredth of its month's."""

    def __init__(self, elevation_m):
        super().__init__()
        self.elevation_m = elevation_m

    def redirect(self, monkeypatch):
        """All that is substituted in the client: four addresses, and a port that it would drop."""
        from copernicusmarine.core_functions import credentials_utils, custom_open_zarr
        from copernicusmarine.core_functions import marine_datastore_config as config

        for module, name, path in (
            (credentials_utils, "COPERNICUS_MARINE_AUTH_SYSTEM_TOKEN_ENDPOINT", "/token"),
            (credentials_utils, "COPERNICUS_MARINE_AUTH_SYSTEM_USERINFO_ENDPOINT", "/userinfo"),
            (config, "MARINE_DATASTORE_CONFIG_URL_DIRECT", "/config.json"),
            (config, "MARINE_DATASTORE_CONFIG_URL_CDN", "/config.json"),
        ):
            monkeypatch.setattr(module, name, self.url + path)
        parse = custom_open_zarr.parse_access_dataset_url
        monkeypatch.setattr(
            custom_open_zarr, "parse_access_dataset_url", lambda url: (self.url, *parse(url)[1:])
        )
        monkeypatch.delenv("COPERNICUSMARINE_MYOCEAN_AUTH", raising=False)
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("COPERNICUSMARINE_SERVICE_USERNAME", USERNAME)
        monkeypatch.setenv("COPERNICUSMARINE_SERVICE_PASSWORD", PASSWORD)

    def publish(self, first, last, every="MS", updating=False):
        axes = {
            "time": pd.date_range(first, last, freq=every),
            "elevation": -DEPTHS_M[::-1],
            "latitude": np.arange(30, 50, 0.5),
            "longitude": np.arange(-45, -10, 0.5),
        }
        month, level, lat, lon = np.meshgrid(
            axes["time"].month, [4, 3, 2, 1], axes["latitude"], axes["longitude"], indexing="ij"
        )
        wet = self.elevation_m(lon, lat) < -DEPTHS_M[level - 1]
        values = np.where(wet, level + month / 100, np.nan)
        data = xr.Dataset({name: (tuple(axes), values) for name in _VARIABLES}, axes)
        packed = {"dtype": "i2", "scale_factor": 0.001, "_FillValue": -32767}
        encoding = {name: packed | {"chunks": (1, 1, 40, 70)} for name in _VARIABLES}
        stored = {}
        data.to_zarr(zarr.storage.MemoryStore(stored), zarr_format=2, encoding=encoding)
        self.files = {f"{_STORE}/{key}": held.to_bytes() for key, held in stored.items()}
        self.files |= {
            path: json.dumps(held).encode()
            for path, held in self._catalogue(axes, updating).items()
        }

    def answer(self, request):
        if request.path == "/token":
            form = dict(parse_qsl(request.body.decode()))
            if (form["username"], form["password"]) == (USERNAME, PASSWORD):
                return Answer(b'{"access_token": "made-up-token"}')
            return Answer(b'{"error": "invalid_grant"}', 400)
        if request.path == "/userinfo":
            return Answer(json.dumps({"preferred_username": USERNAME}).encode())
        return super().answer(request)

    def _catalogue(self, axes, updating):
        item = f"{DATASET}_202311/dataset.stac.json"
        numbers = axes | {"time": axes["time"].as_unit("ms").astype("int64")}
        properties = {
            "datetime": "2020-01-01T00:00:00Z",
            "admp_updating_start_date": "2020-01-01T00:00:00Z" if updating else None,
            "cube:dimensions": {n: {"axis": axis} for n, axis in zip(axes, "tzyx", strict=True)},
            "cube:variables": {
                name: {"id": name, "standardName": name, "dimensions": list(axes)}
                for name in _VARIABLES
            },
        }
        store = {
            "href": self.url + _STORE,
            "type": "application/vnd+zarr",
            "viewDims": {n: {"coords": {"values": at.tolist()}} for n, at in numbers.items()},
        }
        services = ("mds", "mds/serverlessArco", "mds/serverlessArco/meta")
        places = {"stac": self.url, "idMapping": f"{self.url}/ids.json", "stacRoot": self.url}
        return {
            "/config.json": {
                "clientVersions": dict.fromkeys(services, ">=2.0.0"),
                "catalogues": [places],
            },
            "/ids.json": {DATASET: "PRODUCT"},
            "/PRODUCT/product.stac.json": {
                "type": "Collection",
                "stac_version": "1.0.0",
                "id": "PRODUCT",
                "description": "Made up.",
                "license": "other",
                "extent": {
                    "spatial": {"bbox": [[-45, 30, -10, 50]]},
                    "temporal": {"interval": [["2020-01-01T00:00:00Z", None]]},
                },
                "links": [{"rel": "item", "href": item}],
            },
            f"/PRODUCT/{item}": {
                "type": "Feature",
                "stac_version": "1.0.0",
                "id": f"{DATASET}_202311",
                "geometry": None,
                "properties": properties,
                "links": [],
                "assets": {"timeChunked": store},
            },
        }
