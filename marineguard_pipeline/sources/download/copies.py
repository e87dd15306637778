"""The store's copies of the files at a remote address: at hand offline, and with an empty cache."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from marineguard_pipeline.core.store import replacing
from marineguard_pipeline.sources.files import sha256_of

Listing = list[list[Any]]
"""Each file's path on its server, and what tells its version."""


def keep_copies(
    files: Listing, folder: Path, name_of: Callable[[str], str], fetch: Callable[[str, Path], None]
) -> list[Path]:
    """Fetches those that are new, and then deletes the versions that they replace."""
    groups: dict[str, Listing] = {}
    for path, version in files:
        # A shapefile's parts go into one folder.
        groups.setdefault(path.rpartition(".")[0], []).append([path, version])
    copies = {
        path: folder / sha256_of(group)[:16] / name_of(path)
        for group in groups.values()
        for path, _ in group
    }
    for path, copy in copies.items():
        if not copy.is_file():
            with replacing(copy) as draft:
                fetch(path, draft)
    for replaced in set(folder.iterdir()) - {copy.parent for copy in copies.values()}:
        shutil.rmtree(replaced, ignore_errors=True)
    return list(copies.values())
