"""The downloads that all of a user's studies share. Any of it may be deleted between runs.

<key>/<name>    a whole file, if .record.json is there and agrees with it
<key>/.draft    as much of it as has arrived
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from marineguard_pipeline.core.cache import cache_folder
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.sources.files import sha256_of, sha256_of_file


@dataclass(frozen=True)
class Cached:
    path: Path
    sha256: str
    size_bytes: int


@dataclass(frozen=True)
class Entry:
    """One file's place in the cache."""

    folder: Path
    name: str

    @classmethod
    def of(cls, key: Any, name: str) -> "Entry":
        """The key is hashed, since an address may hold a secret."""
        return cls(cache_folder() / "downloads" / sha256_of(key)[:24], name)

    @property
    def draft(self) -> Path:
        return self.folder / ".draft"

    def whole(self) -> Cached | None:
        path = self.folder / self.name
        try:
            record, stat = read_json(self.folder / ".record.json"), path.stat()
        except (OSError, ValueError):
            return None
        untouched = [stat.st_size, stat.st_mtime_ns] == record["stamp"]
        if untouched or sha256_of_file(path) == record["sha256"]:
            return Cached(path, record["sha256"], stat.st_size)
        return None

    def get(self, write: Callable[[Path], None]) -> Cached:
        """The file. If it is not here, one process writes its draft while the others wait."""
        if found := self.whole():
            return found
        with self._locked():
            if found := self.whole():
                return found
            write(self.draft)
            with self.draft.open("rb+") as file:
                os.fsync(file.fileno())
            stat, sha256 = self.draft.stat(), sha256_of_file(self.draft)
            # The record comes first, so that a kill in between leaves a draft that is complete.
            record = {"sha256": sha256, "stamp": [stat.st_size, stat.st_mtime_ns]}
            write_json(record, self.folder / ".record.json")
            return Cached(self.draft.replace(self.folder / self.name), sha256, stat.st_size)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot write to the cache in {self.folder.parent}: {error.strerror}. Set "
                "MARINEGUARD_CACHE to another folder."
            ) from None
        with FileLock(self.folder / ".lock"):
            yield


def link_or_copy(file: Path, copy: Path) -> None:
    """Cached files are replaced and never edited, so a link is as good as a copy."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    try:
        copy.hardlink_to(file)
    except OSError:
        shutil.copyfile(file, copy)
