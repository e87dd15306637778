"""The folder that holds all that a study has built.

An asset is written to a staging folder, with its receipt inside. One rename marks it as ready: a
build that dies before that leaves the last good one, and after that anyone can move it into place.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from marineguard_pipeline.core.errors import InputError

FORMAT_VERSION = 1
RESULTS = "results"
MARKER = "store.json"
_RECEIPT = "receipt.json"
_READY = "ready"


@dataclass(frozen=True)
class Inputs:
    """All that an asset's content depends on."""

    code: str
    settings: dict[str, Any]
    files: dict[str, str]
    parents: dict[str, str]


@dataclass(frozen=True)
class Receipt:
    inputs: Inputs
    outputs: dict[str, str]
    """The SHA-256 of each file; those under `results/` are in the store's results folder."""
    seconds: float
    built_at: str
    warnings: list[str]
    awaited: str = ""
    """What a publisher has yet to release. The next run asks again."""
    recipe: str = ""
    """For the model: a digest of all that it was made from, less the data that is refreshed."""

    @staticmethod
    @lru_cache(maxsize=512)
    def parse(saved: bytes) -> "Receipt":
        """Cached, since every month reads the same long receipt of the AIS files."""
        fields = json.loads(saved)
        return Receipt(**fields | {"inputs": Inputs(**fields["inputs"])})


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex[:8]}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(value: Any, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=1, default=str) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def check_format(marker: dict[str, Any], address: str) -> None:
    if marker["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{address} has store format {marker['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade MarineGuard, or choose another --store."
        )


def is_result(name: str) -> bool:
    """Whether a file named in a receipt is published for people, not kept in its asset's folder."""
    return name.startswith(f"{RESULTS}/")


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def locate(cls, study_name: str, chosen: Path | str | None = None) -> "Store":
        """The store of a study. Nothing is written yet, but to finish a commit cut short."""
        address = str(chosen or os.environ.get("MARINEGUARD_STORE") or f"assets_data/{study_name}")
        if "://" in address:
            from marineguard_pipeline.core.bucket import BucketStore

            return BucketStore.at(address)
        root = Path(address)
        store = cls(root.absolute())
        if (root / MARKER).is_file():
            check_format(read_json(root / MARKER), str(root))
        elif root.is_file() or any(
            any(root.glob(f"{ours}/*")) for ours in ("assets", "staging", "scratch", RESULTS)
        ):
            raise InputError(f"{root} holds files that are not a store. Choose another --store.")
        store.repair()
        return store

    @property
    def address(self) -> str:
        """What `--store` takes."""
        return str(self.root)

    @property
    def results(self) -> Path:
        return self.root / RESULTS

    def fetch_results(self) -> Path:
        """The results, on this machine."""
        return self.results

    def create(self) -> None:
        try:
            if not (self.root / MARKER).is_file():
                write_json({"format_version": FORMAT_VERSION}, self.root / MARKER)
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.root}: {error.strerror}. Choose another --store."
            ) from None

    def sync(self) -> None:
        """Catches up with what other processes have committed. A folder needs nothing."""

    def repair(self) -> None:
        """Finishes the commits of processes that were killed."""
        for ready in self.root.glob(f"staging/*/{_READY}"):
            # Whoever holds the lock is alive, and will finish the commit itself.
            with suppress(Timeout), FileLock(f"{ready.parent}.lock", timeout=0):
                self._finish(ready.parent)

    def folder(self, asset: str, partition: str | None = None) -> Path:
        return self.root / "assets" / asset / (partition or "")

    def output(self, asset: str, partition: str | None, name: str) -> Path:
        """Where a file named in a receipt is."""
        folder = self.folder(asset, partition)
        return (self.root if is_result(name) else folder) / name

    def receipt(self, asset: str, partition: str | None = None) -> Receipt | None:
        return _receipt_in(self.folder(asset, partition))

    def lost(self, asset: str, partition: str | None, receipt: Receipt) -> str | None:
        """A file of the receipt that is no longer there."""
        files = receipt.outputs
        return next((f for f in files if not self.output(asset, partition, f).exists()), None)

    def built(self) -> list[str]:
        """The assets that are here, whether or not the study still has them."""
        return sorted(path.name for path in self.root.glob("assets/*"))

    @contextmanager
    def staging(self, asset: str, partition: str | None) -> Iterator[Path]:
        """An empty folder to build in. One process at a time gets it."""
        self.create()
        area = self.root / "staging" / slot(asset, partition)
        area.parent.mkdir(exist_ok=True)
        with FileLock(f"{area}.lock"):
            self._finish(area)
            (area / "new").mkdir(parents=True)
            try:
                yield area / "new"
            finally:
                if not (area / _READY).exists():
                    shutil.rmtree(area, ignore_errors=True)

    def scratch(self, asset: str, partition: str | None, version: str) -> Path:
        """A folder that keeps what an unfinished build of this same version left in it."""
        folder = self.root / "scratch" / slot(asset, partition) / version
        folder.mkdir(parents=True, exist_ok=True)
        for other in set(folder.parent.iterdir()) - {folder}:
            shutil.rmtree(other)
        return folder

    def commit(self, staged: Path, receipt: Receipt) -> None:
        write_json(asdict(receipt), staged / _RECEIPT)
        staged.rename(staged.with_name(_READY))
        self._finish(staged.parent)

    def withdraw(self, asset: str, partition: str | None = None) -> None:
        """Removes an asset, and the results that it published."""
        with self.staging(asset, partition) as staged:
            folder = self.folder(asset, partition)
            self._unpublish(_receipt_in(folder), keep={})
            if folder.exists():
                folder.rename(staged / "old")

    def _finish(self, area: Path) -> None:
        """Moves a build that is ready into place, and clears the area. It can be repeated."""
        ready = area / _READY
        if receipt := _receipt_in(ready):
            folder = self.folder(*unslot(area.name))
            self._unpublish(_receipt_in(folder), keep=receipt.outputs)
            for name in filter(is_result, receipt.outputs):
                if (ready / name).exists():
                    (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                    (ready / name).replace(self.root / name)
            shutil.rmtree(ready / RESULTS, ignore_errors=True)
            folder.parent.mkdir(parents=True, exist_ok=True)
            if folder.exists():
                folder.rename(area / "old")
            ready.rename(folder)
        shutil.rmtree(area, ignore_errors=True)

    def _unpublish(self, old: Receipt | None, keep: dict[str, str]) -> None:
        for name in old.outputs if old else ():
            if is_result(name) and name not in keep:
                (self.root / name).unlink(missing_ok=True)


def slot(asset: str, partition: str | None) -> str:
    """One name for an asset and its partition."""
    return f"{asset}.{partition}" if partition else asset


def unslot(name: str) -> tuple[str, str | None]:
    asset, _, partition = name.partition(".")
    return asset, partition or None


def _receipt_in(folder: Path) -> Receipt | None:
    try:
        return Receipt.parse((folder / _RECEIPT).read_bytes())
    except FileNotFoundError:
        return None
