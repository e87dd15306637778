"""What the study takes from public services. A built study asks them only for what is awaited."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.cables import CABLE_LINES
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.core.study.months import MonthRange, last_day
from marineguard_pipeline.core.study.services import download_asset
from marineguard_pipeline.core.study.sources import USGS_START
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import ais_download
from marineguard_pipeline.orchestration.step import (
    AWAITED,
    Metadata,
    Need,
    Partitions,
    Step,
    Work,
)
from marineguard_pipeline.sources.download.publishers import PUBLISHERS
from marineguard_pipeline.sources.files import DELIVERED, sha256_of, without_secrets

if TYPE_CHECKING:
    from marineguard_pipeline.sources.download.area import Area

_REQUEST = "request.json"
_OCEAN_MARGIN_KM = 200


def steps(study: Study) -> list[Step]:
    step = partial(_step, study)
    ends = {"corridors": [[*corridor.start, *corridor.end] for corridor in study.corridors]}
    declared = [
        step("cables", "The cables' routes, with their years of service", _cables),
        step("landings", "Landing points", _landings),
        step("tectonic_faults", "Traces of active faults", partial(_file, "tectonic_faults", "")),
        step("sediment", "Seabed samples", partial(_file, "sediment", "")),
        step(
            "bathymetry",
            "The world at 0.1°, and every cell around the cables and corridors",
            _bathymetry,
            keys=("url", "margin_km", "regions", "variable", "positive"),
            needs=("cable_lines",),
            values=ends,
        ),
        step(
            "earthquakes",
            "Each year's earthquakes up to as_of",
            _earthquakes,
            keys=("url", "from", "min_magnitude"),
            needs=("as_of",),
        ),
        step(
            "ocean",
            "A month's near-bed means around the cables",
            _ocean,
            keys=("dataset",),
            needs=("cable_lines",),
            values=ends,
        ),
        step(
            "ais",
            "A month's AIS files, listed here and kept in the cache",
            ais_download.build,
            keys=("url", "archive_url", "parquet_url", "wait_days", "skip"),
            values={"as_of": study.as_of},
            checks=(ais_download.EVERY_DAY,),
        ),
    ]
    return [step for step in declared if step]


def needs(study: Study, name: str) -> tuple[Need, ...]:
    """What a step that reads a source's files must wait for."""
    if not _is_downloaded(study, name):
        return ()
    return (Need(download_asset(name), partial=_months(study, name) is not None),)


def _is_downloaded(study: Study, name: str) -> bool:
    return bool(getattr(getattr(study.sources, name), "service", "")) and _months(study, name) != []


def _months(study: Study, name: str) -> list[str] | None:
    months = getattr(getattr(study.sources, name), "months", None)
    return MonthRange.parse(months).keys(study.as_of) if months else None


def _step(
    study: Study,
    name: str,
    what: str,
    build: Callable[[Work], Metadata],
    keys: tuple[str, ...] = ("url",),
    **declared: Any,
) -> Step | None:
    if not _is_downloaded(study, name):
        return None
    publisher, months = PUBLISHERS[getattr(study.sources, name).service], _months(study, name)
    return Step(
        download_asset(name),
        "downloads",
        f"{what}. From {publisher.title}; licence: {publisher.licence}.",
        build,
        package="sources",
        settings=tuple(f"sources.{name}.{key}" for key in ("service", *keys)),
        partitions=Partitions("month", tuple(months)) if months else None,
        **declared,
    )


def _url(work: Work, name: str) -> str:
    source = getattr(work.study.sources, name)
    return str(source.url or PUBLISHERS[source.service].url)


def _takes_over(work: Work, request: Any) -> bool:
    """Takes over the last build's files if it asked for the same, so that a new release of this
    program downloads nothing again, even with an empty cache."""
    from marineguard_pipeline.sources.download.cache import link_or_copy

    write_json(asked := sha256_of(request), work.out / _REQUEST)
    last = work.store.receipt(work.asset, work.partition)
    if not last or last.awaited or not all((work.previous / n).is_file() for n in last.outputs):
        return False
    if read_json(work.previous / _REQUEST) != asked:
        return False
    for name in last.outputs.keys() - {_REQUEST}:
        link_or_copy(work.previous / name, work.out / name)
    return True


def _area(work: Work, margin_km: float, boxes: Any = ()) -> "Area":
    from marineguard_pipeline.sources.download.area import Area, points_along

    cables = points_along(work.read(CABLE_LINES, "cable_lines"))
    return Area(cables, margin_km, work.study.corridors, boxes)


def _file(name: str, path: str, work: Work) -> Metadata:
    from marineguard_pipeline.sources.download.cache import link_or_copy
    from marineguard_pipeline.sources.download.fetch import Fetcher, join

    publisher = PUBLISHERS[getattr(work.study.sources, name).service]
    with Fetcher() as fetcher:
        cached = fetcher.fetch_current(join(_url(work, name), path), publisher)
    link_or_copy(cached.path, work.out / DELIVERED / cached.path.name)
    return {"size_mb": cached.size_bytes / 1e6}


def _landings(work: Work) -> Metadata:
    from marineguard_pipeline.sources.download.cable_map import LANDINGS

    return _file("landings", LANDINGS, work)


def _cables(work: Work) -> Metadata:
    from marineguard_pipeline.sources.download.cable_map import download_cables
    from marineguard_pipeline.sources.download.fetch import Fetcher

    with Fetcher() as fetcher:
        bare = download_cables(fetcher, _url(work, "cables"), work.out / DELIVERED / "cables.json")
    return {"cables_without_attributes": len(bare)}


def _bathymetry(work: Work) -> Metadata:
    from marineguard_pipeline.sources.download.bathymetry import download_bathymetry
    from marineguard_pipeline.sources.download.fetch import Fetcher

    source, lines = work.study.sources.bathymetry, work.store.receipt("cable_lines")
    asked = source.model_dump(exclude={"path", "url"}), without_secrets(_url(work, "bathymetry"))
    ends = [(corridor.start, corridor.end) for corridor in work.study.corridors]
    if _takes_over(work, [asked, ends, lines and lines.outputs]):
        return {}
    with Fetcher() as fetcher:
        area = _area(work, source.margin_km, source.regions)
        return {"cells_in_full": download_bathymetry(fetcher, source, area, work.out / DELIVERED)}


def _earthquakes(work: Work) -> Metadata:
    from marineguard_pipeline.sources.download.fetch import Fetcher
    from marineguard_pipeline.sources.download.usgs import Usgs

    source, today = work.study.sources.earthquakes, date.today()
    assert source
    first, last = source.start or USGS_START, min(work.as_of, today)
    if first > last:
        raise InputError(f"sources.earthquakes.from ({first}) is after {last}. Move it back.")
    with Fetcher() as fetcher:
        service = Usgs(fetcher, _url(work, "earthquakes"), source.min_magnitude)
        service.download(first, last, today, work.out / DELIVERED)
    awaited = {AWAITED: f"the earthquakes up to {work.as_of}"} if last == today else {}
    return {"span": f"{first} to {last}"} | awaited


def _ocean(work: Work) -> Metadata:
    from marineguard_pipeline.sources.download.copernicus import box_around, download_month

    source, month = work.study.sources.ocean, work.key
    assert source
    box = box_around(_area(work, _OCEAN_MARGIN_KM))
    path = work.out / DELIVERED / f"{month}.nc"
    is_over = last_day(month) < date.today()
    if _takes_over(work, [source.dataset, box]) or (
        is_over and download_month(source.dataset, month, box, path)
    ):
        return {"box": str(list(box))}
    # A month that is awaited leaves nothing, so that nothing is built again for it.
    (work.out / _REQUEST).unlink()
    return {AWAITED: f"{source.dataset} does not yet hold all of {month}"}
