import pytest

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.load import load_study

BASE = (
    '[sources.cables]\nservice = "open_cable_map"\n[sources.bathymetry]\nservice = " GEBCO"\n{}\n'
)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ('url = "me:hunter2@host/grid.nc"', "bathymetry.url: this is not a web address"),
        ("regions = [[0, 50, 10, 40]]", r"is not \[west, south, east, north\]"),
        ('[sources.earthquakes]\nservice = "noaa"', "earthquakes.service: .*'usgs'"),
        ('[sources.sediment]\npath = "s.toml"\nurl = "http://127.0.0.1"', "put the URL in path"),
        ('[sources.ocean]\nservice = "copernicus"', "service and months"),
        ('[sources.ais]\nservice = "noaa"\nmonths = "2014-12.."', "before 2015-01"),
        ('[sources.ais]\nservice = "noaa"\nmonths = 2021', "ais.months"),
        ('[sources.ais]\nservice = "noaa"\nmonths = "2021-01"\ntime_format = "%d"', "Remove them"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_request(tmp_path, written, cause):
    (tmp_path / "s.toml").write_text(BASE.format(written))
    with pytest.raises(InputError, match=cause) as refusal:
        load_study(tmp_path / "s.toml")
    assert "hunter2" not in str(refusal.value)
