"""A month of a service's AIS. The files stay in the cache, and the store keeps their listing."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.core.study.months import last_day
from marineguard_pipeline.core.study.services import download_asset
from marineguard_pipeline.orchestration.step import AWAITED, Check, Metadata, Work
from marineguard_pipeline.sources.files import without_secrets

if TYPE_CHECKING:
    from marineguard_pipeline.sources.download.ais import AisFile

_LISTING = "listing.json"
_LATE_DAYS = 180


def build(work: Work) -> Metadata:
    from marineguard_pipeline.sources.download.ais import OVERDUE_DAYS, AisFile, AisService, roots
    from marineguard_pipeline.sources.download.fetch import Fetcher

    source, month = work.study.sources.ais, work.key
    assert source
    addresses = [without_secrets(root) for root in roots(source).values()]
    last = _listing(work.previous)
    last = last if last.get("service") == source.service else {}
    known = [AisFile(**file) for file in last.get("files", ())]
    with Fetcher() as fetcher:
        service, until = AisService(source, fetcher), work.study.as_of or date.max
        if last.get("addresses") != addresses:
            # A service that has moved may have left its old months behind.
            known = [file for file in known if not service.is_another(file)]
        found = service.month(month, until, known, date.today(), last.get("missing", ()))
    awaited = {AWAITED: f"{len(found.missing)} days of {month} are not yet published"}
    if found.awaited:
        return awaited
    listing = {"service": source.service, "addresses": addresses, "missing": found.missing}
    write_json(listing | {"files": list(map(asdict, found.files))}, work.out / _LISTING)
    sizes = [file.size_bytes for file in found.files]
    may_come = found.missing and _age_days(month) <= OVERDUE_DAYS
    return {"files": len(sizes), "size_mb": sum(sizes) / 1e6} | (awaited if may_come else {})


def published(work: Work, months: list[str]) -> dict[str, list["AisFile"]]:
    """The files of each of these months that has been downloaded."""
    from marineguard_pipeline.sources.download.ais import OVERDUE_DAYS, AisFile, roots

    asset, source = download_asset("ais"), work.study.sources.ais
    assert source
    asked = [month for month in months if work.store.receipt(asset, month)]
    listed = {month: found for month in asked if (found := _listing(work.folder(asset, month)))}
    if asked and not listed and _age_days(asked[0]) > OVERDUE_DAYS:
        raise InputError(
            f"{without_secrets(roots(source)['url'])} has no whole month of {source.months}. Check "
            "sources.ais.url and sources.ais.months."
        )
    files = {month: [AisFile(**file) for file in found["files"]] for month, found in listed.items()}
    return {m: [f for f in files[m] if f.sha256 and f.name not in source.skip] for m in files}


def _listing(folder: Path) -> dict[str, Any]:
    """Empty for a month that is not in use."""
    return read_json(folder / _LISTING) if (folder / _LISTING).is_file() else {}


def _age_days(month: str) -> int:
    return (date.today() - last_day(month)).days


def _gaps(work: Work) -> str | None:
    listing = _listing(work.out)
    if not listing and _age_days(work.key) > _LATE_DAYS:
        # A service that has moved answers just as one that is late does.
        return (
            f"{work.key} is still not published, over {_LATE_DAYS} days after its end. If the "
            "service has moved, set sources.ais.url."
        )
    if not (missing := listing.get("missing")):
        return None
    days = ", ".join(missing) if len(missing) < 4 else f"{len(missing)} days of {work.key}"
    return f"The service has no AIS for {days}. That time counts as unobserved."


EVERY_DAY = Check("every_day", "The service has each day of the month.", _gaps)
