import json

import pandas as pd

from marineguard_pipeline.core.study.sources import CableSource
from marineguard_pipeline.sources.cable_lines import read_cable_lines
from marineguard_pipeline.sources.download.cable_map import CABLES, download_cables
from marineguard_pipeline.sources.download.fetch import Fetcher
from marineguard_pipeline_tests.stand_ins.server import StandIn


def test_the_real_map_comes_with_the_attributes_of_its_own_files(reference_data, tmp_path):
    routes, details = (reference_data / f"cables/cable-{name}.json" for name in ("geo", "details"))
    with StandIn() as server, Fetcher() as fetcher:
        server.files[CABLES] = routes.read_bytes()
        for cable in json.loads(details.read_bytes()):
            server.files[f"/cable/{cable['id']}.json"] = json.dumps(cable).encode()
        assert download_cables(fetcher, server.url, tmp_path / "cables.json") == []
    source = CableSource(service="open_cable_map")
    lines = read_cable_lines([tmp_path / "cables.json"], [], source)
    pd.testing.assert_frame_equal(lines, read_cable_lines([routes], [details], source))
    assert (lines.cable.nunique(), lines.cable[lines.is_planned].nunique()) == (521, 65)
