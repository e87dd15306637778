"""A web address in a study's `path`: the files that it stands for, and copies of them."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import fsspec

from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.sources.download.cache import link_or_copy
from marineguard_pipeline.sources.download.copies import Listing, keep_copies
from marineguard_pipeline.sources.download.fetch import Fetcher, file_name
from marineguard_pipeline.sources.files import sidecar_names, without_secrets


def list_files(address: str, patient: bool = True) -> Listing:
    """With a shapefile's parts."""
    parts, found = urlsplit(address), []
    with Fetcher() if patient else Fetcher(attempts=1, timeout_s=10) as fetcher:
        for path in _matches(address) if "*" in parts.path else [parts.path]:
            if offer := fetcher.offer(_at(address, path)):
                found.append([path, offer.version])
                found += filter(None, (_sidecar(fetcher, address, p) for p in sidecar_names(path)))
    if not found:
        raise InputError(f"There is no file at {without_secrets(address)}. Check the address.")
    return found


def copy_files(address: str, files: Listing, folder: Path) -> list[Path]:
    def fetch(path: str, copy: Path) -> None:
        with Fetcher() as fetcher:
            # The file's own reader says best what is wrong with its content.
            link_or_copy(fetcher.fetch_current(_at(address, path), verify=None).path, copy)

    return keep_copies(files, folder, lambda path: file_name(_at(address, path)), fetch)


def _at(address: str, path: str) -> str:
    return urlsplit(address)._replace(path=path).geturl()


def _sidecar(fetcher: Fetcher, address: str, path: str) -> list[Any] | None:
    try:
        offer = fetcher.offer(_at(address, path))
    except InputError:
        # Buckets answer 403 for a file that they do not have.
        return None
    return [path, offer.version] if offer else None


def _matches(address: str) -> list[str]:
    """From the links on the folder's index page."""
    try:
        system, pattern = fsspec.url_to_fs(address)
        return sorted(urlsplit(name).path for name in system.glob(pattern))
    except Exception as error:
        cause = type(error).__name__
    raise StepError(f"Cannot list {without_secrets(address)}: {cause}.")
