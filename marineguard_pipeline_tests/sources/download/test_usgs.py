from datetime import date

import pandas as pd
import pytest

from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.sources.download import usgs
from marineguard_pipeline.sources.download.fetch import Fetcher
from marineguard_pipeline.sources.earthquakes import read_earthquakes
from marineguard_pipeline_tests.stand_ins.server import Answer
from marineguard_pipeline_tests.stand_ins.usgs import Usgs


@pytest.fixture
def server():
    with Usgs() as stand_in:
        yield stand_in


def download(server, folder, first, last, today=date(2026, 1, 1)):
    with Fetcher() as fetcher:
        usgs.Usgs(fetcher, server.url, 2.5).download(first, last, today, folder)
    return sorted(folder.glob("*.csv"))


@pytest.mark.parametrize("undercount", [0, 500])
def test_a_window_of_20160_events_gives_each_once(server, tmp_path, undercount):
    # One a minute, so that an event lies on each end of each window.
    server.add(pd.date_range("2020-03-01", periods=20_161, freq="min"))
    server.undercount = undercount
    (file,) = download(server, tmp_path / "out", date(2020, 3, 1), date(2020, 3, 14))
    assert pd.read_csv(file).id.tolist() == server.events.id[:20_160].tolist()


def test_only_settled_years_are_cached_and_a_quiet_year_is_no_failure(server, tmp_path):
    server.add(["2023-12-31T23:59:59.999", "2025-01-01T00:00:00.000"], depth_km=-1.5)
    server.add("2025-02-01", kind="quarry blast")
    span = date(2023, 1, 1), date(2025, 12, 31)
    assert len(read_earthquakes(download(server, tmp_path / "a", *span), span[1])) == 2
    server.add("2025-12-31")
    server.requests.clear()
    assert len(read_earthquakes(download(server, tmp_path / "b", *span), span[1])) == 3
    assert all("starttime=2025" in request.query for request in server.requests)


def test_an_answer_that_breaks_off_is_not_taken_for_the_catalogue(server, tmp_path):
    server.add(["2020-01-05", "2020-01-06"])
    short = Answer(b"time,latitude,longitude,depth,mag,id,type\n")
    server.mishaps = [None, short, short]
    with pytest.raises(StepError, match="breaks off after 0 of 2 events"):
        download(server, tmp_path / "out", date(2020, 1, 1), date(2020, 1, 31))
    server.mishaps = [503, None, short]
    (file,) = download(server, tmp_path / "out", date(2020, 1, 1), date(2020, 1, 31))
    assert len(pd.read_csv(file)) == 2
