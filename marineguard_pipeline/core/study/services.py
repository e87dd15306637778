"""What the sources that can be downloaded share."""

from typing import Annotated, Any, ClassVar, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from marineguard_pipeline.core.study.section import Address, Files, Source

DOWNLOAD = "download://"
"""`download://ocean/2021-01..` stands in a source's `path` for what its service has delivered, so
whatever reads the source's files, or depends on them, need not know where they came from."""


def download_asset(source: str) -> str:
    return f"{source}_download"


def _web_address(text: str) -> Address:
    try:
        parts = urlsplit(text.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("this is not a web address. Write it as https://host/folder")
    return Address(text.strip())


def _on_the_globe(box: tuple[float, ...]) -> tuple[float, ...]:
    west, south, east, north = box
    if not (-90 <= south < north <= 90 and abs(west) <= 180 and abs(east) <= 180):
        raise ValueError(f"{list(box)} is not [west, south, east, north] in degrees")
    return box


Url = Annotated[str, AfterValidator(_web_address)]
Box = Annotated[tuple[float, float, float, float], AfterValidator(_on_the_globe)]


class Served(Source):
    key: ClassVar[str]
    """The source's name under `[sources]`."""
    service_defaults: ClassVar[dict[str, Any]] = {}
    """What is known of the source when all of it comes from the service."""

    path: Files
    """A file, a glob, a URL or an fsspec address, or a list of them. Optional with `service`."""
    service: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_downloads(cls, written: Any) -> Any:
        if not isinstance(written, dict) or not written.get("service"):
            return written
        own = written.get("path") or []
        months = f"/{written['months']}" if "months" in written else ""
        paths = [*(own if isinstance(own, list | tuple) else [own]), DOWNLOAD + cls.key + months]
        return ({} if own else cls.service_defaults) | written | {"path": paths}


class Addressed(Served):
    url: Url | None = None
    """The service's address, for a mirror or another release. See [Sources](sources.md)."""

    @model_validator(mode="after")
    def _url_is_of_a_service(self) -> Self:
        if self.url and not self.service:
            raise ValueError("url is the address of a service. Name one, or put the URL in path")
        return self
