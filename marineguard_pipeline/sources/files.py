"""A study's input files: where their bytes are, and whether they have changed."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.core.store import Store, read_json, write_json
from marineguard_pipeline.core.study.months import MonthRange
from marineguard_pipeline.core.study.section import Address
from marineguard_pipeline.core.study.services import DOWNLOAD, download_asset

DELIVERED = "files"
"""The folder in which a download asset keeps the files for its source to read."""

_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".tfw")


def sha256_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def without_secrets(address: str) -> str:
    """An address as it may be shown and stored: no password, and no query, which may be a token."""
    parts = urlsplit(address)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


class InputFiles:
    """Hashes and fetches inputs. A file is read again only when its size or times have moved."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._path = store.root / "digests.json"
        self._known: dict[str, list[Any]] = {}
        # A power cut can leave it empty, and all that it holds can be learned again.
        with suppress(FileNotFoundError, ValueError):
            self._known = read_json(self._path)
        self._learned = False

    def digest(self, address: str) -> str:
        """Changes whenever the content does. For one plain local file, it is its SHA-256."""
        if address.startswith(DOWNLOAD):
            return sha256_of([outputs for _, _, outputs in self._delivered(address)])
        if Address(address).remote:
            return sha256_of([version for _, version in self._listing(address)])
        digests = [self._local_digest(part) for part in parts_of(Path(address))]
        return digests[0] if len(digests) == 1 else sha256_of(digests)

    def local(self, address: str) -> list[Path]:
        """The files at an address, on this machine. Remote ones are copied into the store."""
        if not Address(address).remote:
            return [Path(address)]
        if address.startswith(DOWNLOAD):
            return [
                self._store.folder(asset, key) / name
                for asset, key, outputs in self._delivered(address)
                for name in outputs
                if name.startswith(f"{DELIVERED}/")
            ]
        from marineguard_pipeline.sources.download import filesystems, web

        copy_files = web.copy_files if _on_the_web(address) else filesystems.copy_files
        folder = self._store.root / "downloads" / sha256_of(address)[:16]
        copies = copy_files(address, self._listing(address), folder)
        return [copy for copy in copies if copy.suffix.lower() not in _SIDECARS]

    def look_again(self, addresses: Iterable[str]) -> None:
        """Asks whether the web addresses among these have changed; nothing else here asks twice.

        One that cannot be reached is taken to be as it was, so that a built study runs offline.
        """
        for address in filter(_on_the_web, addresses):
            if _web_key(address) in self._known:
                from marineguard_pipeline.sources.download.publishers import log
                from marineguard_pipeline.sources.download.web import list_files

                try:
                    self._known[_web_key(address)] = list_files(address, patient=False)
                    self._learned = True
                except StepError:
                    log.warning("%s cannot be reached: its copy is used.", without_secrets(address))
        self.save()

    def save(self) -> None:
        if self._learned and self._store.root.is_dir():
            write_json(self._known, self._path)
            self._learned = False

    def _delivered(self, address: str) -> list[tuple[str, str | None, dict[str, str]]]:
        """A source's download asset, with each partition that is built and its files' digests."""
        source, _, months = address.removeprefix(DOWNLOAD).partition("/")
        asset = download_asset(source)
        keys: Iterable[str | None] = MonthRange.parse(months).keys(None) if months else [None]
        receipts = {key: self._store.receipt(asset, key) for key in keys}
        return [(asset, key, r.outputs) for key, r in receipts.items() if r and r.outputs]

    def _listing(self, address: str) -> list[list[Any]]:
        if not _on_the_web(address):
            from marineguard_pipeline.sources.download import filesystems

            return filesystems.list_files(address)
        if _web_key(address) not in self._known:
            from marineguard_pipeline.sources.download import web

            self._known[_web_key(address)] = web.list_files(address)
            self._learned = True
        return self._known[_web_key(address)]

    def _local_digest(self, path: Path) -> str:
        stat = path.stat()
        stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        *known_stamp, digest = self._known.get(str(path), [""])
        if known_stamp != stamp:
            digest = sha256_of_file(path)
            # A file this new could change again within the same tick of a coarse clock.
            if time.time() - stat.st_ctime > 2:
                self._known[str(path)] = [*stamp, digest]
                self._learned = True
        return digest


def _on_the_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def _web_key(address: str) -> str:
    """Hashed, since the address may hold a secret."""
    return f"web:{sha256_of(address)}"


def parts_of(path: Path) -> list[Path]:
    """The files of a folder, or a file with those that GDAL reads along with it."""
    if path.is_dir():
        return sorted(part for part in path.rglob("*") if part.is_file())
    if path.suffix.lower() == ".vrt":
        import rasterio

        with rasterio.open(path) as mosaic:
            return [path, *map(Path, mosaic.files[1:])]
    return [path, *filter(Path.is_file, map(Path, sidecar_names(str(path))))]


def sidecar_names(name: str) -> list[str]:
    stem, _, suffix = name.rpartition(".")
    if suffix.lower() not in ("shp", "asc", "tif"):
        return []
    return [stem + spelled for ending in _SIDECARS for spelled in (ending, ending.upper())]
