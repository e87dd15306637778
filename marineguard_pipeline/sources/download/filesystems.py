"""An fsspec address in a study's `path`, such as `s3://`: its files, and copies of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fsspec

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.sources.download.copies import Listing, keep_copies
from marineguard_pipeline.sources.files import sidecar_names, without_secrets

_STAMPS = ("size", "ETag", "Last-Modified", "LastModified", "mtime", "created", "CRC")


def list_files(address: str) -> Listing:
    with _opened(address) as (system, pattern):
        names = sorted(system.glob(pattern)) if "*" in pattern else [pattern]
        if not names:
            raise FileNotFoundError
        names += [other for name in names for other in sidecar_names(name) if system.exists(other)]
        return [[name, list(map(system.info(name).get, _STAMPS))] for name in names]


def copy_files(address: str, files: Listing, folder: Path) -> list[Path]:
    def fetch(name: str, copy: Path) -> None:
        with _opened(address) as (system, _):
            system.get_file(name, str(copy))

    return keep_copies(files, folder, lambda name: Path(name.partition("?")[0]).name, fetch)


@contextmanager
def _opened(address: str) -> Iterator[tuple[fsspec.AbstractFileSystem, str]]:
    try:
        system, pattern = fsspec.url_to_fs(address)
        # fsspec shares a file system, with the listings that it has made, for a process's life.
        system.invalidate_cache()
        yield system, pattern
    except Exception as error:
        # Each file system has errors of its own, and their text can repeat the address's secrets.
        cause = str(error) if isinstance(error, ImportError) else type(error).__name__
        raise InputError(
            f"Cannot fetch {without_secrets(address)}: {cause}. Check the address."
        ) from None
