import shutil
from datetime import date
from functools import partial
from pathlib import Path

import pytest

from marineguard_pipeline.core.cache import cache_folder
from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.core.study.traffic import AisSource
from marineguard_pipeline.sources.ais.ingest import ingest
from marineguard_pipeline.sources.download.ais import AisService, on_disk
from marineguard_pipeline.sources.download.fetch import Fetcher
from marineguard_pipeline_tests.stand_ins.ais import Danish, Noaa

TODAY = date(2026, 6, 20)


def source_of(server, month, **settings):
    service = type(server).__name__
    return AisSource(service=service, url=server.url, months=month, **settings)


def download(server, month, until=date.max, today=TODAY, **settings):
    with Fetcher() as fetcher:
        service = AisService(source_of(server, month, **settings), fetcher)
        return service.month(month, until, [], today)


@pytest.mark.parametrize(
    ("kind", "month", "publish", "rows"),
    [
        (Noaa, "2017-02", lambda s, m: s.publish_zones(m, [1, 10]), 2 * 28),
        (Noaa, "2019-02", lambda s, m: s.publish(m, [1, 2]), 2),
        (Noaa, "2019-02", lambda s, m: s.publish(m, [1, 2], layout="zst"), 2),
        (Noaa, "2024-02", lambda s, m: s.publish(m, [1, 2], layout="parquet"), 2),
        (Noaa, "2025-02", lambda s, m: s.publish(m, [1, 2]), 2),
        (Danish, "2024-02", lambda s, m: s.publish(m), 29),
        (Danish, "2024-03", lambda s, m: s.publish(m, at_root=[2]), 2),
    ],
    ids=["zones", "zip", "early zstd", "parquet", "zstd", "Danish month", "Danish days"],
)
def test_every_layout_is_found_and_read(tmp_path, kind, month, publish, rows):
    with kind() as server:
        publish(server, month)
        found = download(server, month, until=date.fromisoformat(f"{month}-02"))
        assert (found.awaited, found.missing) == (False, [])
        server.requests.clear()
        source = source_of(server, month)
        digests = {Path(file.name): file.sha256 for file in found.files}
        remote = {Path(file.name): partial(on_disk, source, file) for file in found.files}
        (tmp_path / "out").mkdir()
        files, _ = ingest(digests, source, None, tmp_path / "out", remote=remote)
        assert server.requests == []
    assert sum(file.rows for file in files) == 60 * rows


@pytest.mark.parametrize(
    ("gap", "today", "april", "awaited"),
    [
        ([9], date(2025, 3, 15), False, True),
        ([9], date(2025, 4, 15), False, False),
        ([28], date(2025, 6, 15), False, True),
        ([28], date(2025, 6, 15), True, False),
        ([28], date(2026, 6, 15), False, False),
        (range(15, 29), date(2026, 6, 15), False, True),
        (range(1, 29), date(2026, 6, 15), False, True),
        (range(1, 29), date(2025, 6, 15), True, False),
        ([], date(2025, 2, 28), False, True),
    ],
)
def test_a_gap_is_awaited_until_the_publisher_has_moved_on(gap, today, april, awaited):
    with Noaa() as noaa:
        noaa.publish("2025-02", set(range(1, 29)) - set(gap))
        noaa.publish("2025-04", [1] * april)
        found = download(noaa, "2025-02", today=today)
    assert found.awaited == awaited
    assert len(found.files) == len(noaa.downloaded) == (0 if awaited else 28 - len(gap))


def test_a_file_that_is_damaged_at_the_source_can_be_done_without():
    with Noaa() as noaa:
        noaa.publish("2025-02", [1, 2])
        noaa.files["/csv2025/ais-2025-02-02.csv.zst"] = b"\x28\xb5 and no more"
        with pytest.raises(StepError, match=r'"ais-2025-02-02\.csv\.zst" to sources\.ais\.skip'):
            download(noaa, "2025-02", date(2025, 2, 2))
        found = download(noaa, "2025-02", date(2025, 2, 2), skip=["ais-2025-02-02.csv.zst"])
    assert [file.day for file in found.files if file.sha256] == ["2025-02-01"]


def test_a_danish_day_is_found_again_after_it_has_moved_into_its_year():
    with Danish() as danish:
        danish.publish("2026-05", at_root=[1])
        (file,) = download(danish, "2026-05", date(2026, 5, 1)).files
        moved = danish.files["/2026/aisdk-2026-05-01.zip"] = danish.files.pop(file.path)
        shutil.rmtree(cache_folder())
        with on_disk(source_of(danish, "2026-05"), file) as path:
            assert path.read_bytes() == moved
