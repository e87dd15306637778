"""The folder that holds all that a study has built.

An asset is written to a staging folder and renamed into place with its receipt inside, so that what
is in place is always whole, and always described by the receipt beside it.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock

from marineguard_pipeline.core.errors import InputError

FORMAT_VERSION = 1
RESULTS = "results"
_RECEIPT = "receipt.json"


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


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def locate(cls, study_name: str, chosen: Path | str | None = None) -> "Store":
        """The store of a study. Nothing is written yet."""
        root = Path(chosen or os.environ.get("MARINEGUARD_STORE") or f"assets_data/{study_name}")
        store = cls(root.absolute())
        if store._marker.is_file():
            version = read_json(store._marker)["format_version"]
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{root} has store format {version}, and this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade MarineGuard, or choose another --store."
                )
        elif root.is_file() or any(
            any(root.glob(f"{ours}/*")) for ours in ("assets", "staging", RESULTS)
        ):
            raise InputError(f"{root} holds files that are not a store. Choose another --store.")
        return store

    def create(self) -> None:
        try:
            if not self._marker.is_file():
                write_json({"format_version": FORMAT_VERSION}, self._marker)
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.root}: {error.strerror}. Choose another --store."
            ) from None

    @property
    def _marker(self) -> Path:
        return self.root / "store.json"

    @property
    def results(self) -> Path:
        return self.root / RESULTS

    def folder(self, asset: str, partition: str | None = None) -> Path:
        return self.root / "assets" / asset / (partition or "")

    def output(self, asset: str, partition: str | None, name: str) -> Path:
        """Where a file named in a receipt is."""
        published = name.startswith(f"{RESULTS}/")
        return (self.root if published else self.folder(asset, partition)) / name

    def receipt(self, asset: str, partition: str | None = None) -> Receipt | None:
        path = self.folder(asset, partition) / _RECEIPT
        if not path.is_file():
            return None
        saved = read_json(path)
        return Receipt(**saved | {"inputs": Inputs(**saved["inputs"])})

    def built(self) -> list[str]:
        """The assets that have a folder here, whether or not the study still has them."""
        return sorted(path.name for path in self.root.glob("assets/*"))

    @contextmanager
    def staging(self, asset: str, partition: str | None) -> Iterator[Path]:
        """An empty folder to build in. One process at a time gets it."""
        self.create()
        area = self.root / "staging" / f"{asset}.{partition or 'whole'}"
        area.parent.mkdir(exist_ok=True)
        with FileLock(f"{area}.lock"):
            shutil.rmtree(area, ignore_errors=True)
            (area / "new").mkdir(parents=True)
            try:
                yield area / "new"
            finally:
                shutil.rmtree(area, ignore_errors=True)

    def scratch(self, asset: str, partition: str | None, version: str) -> Path:
        """A folder that keeps what an unfinished build of this same version left in it."""
        folder = self.root / "scratch" / f"{asset}.{partition or 'whole'}" / version
        folder.mkdir(parents=True, exist_ok=True)
        for other in set(folder.parent.iterdir()) - {folder}:
            shutil.rmtree(other)
        return folder

    def commit(self, asset: str, partition: str | None, staged: Path, receipt: Receipt) -> None:
        write_json(asdict(receipt), staged / _RECEIPT)
        # The old receipt goes first: a run killed in between leaves the asset missing, not fresh.
        self.retire(asset, partition, keep=receipt.outputs, trash=staged.with_name("old"))
        for result in sorted(filter(Path.is_file, (staged / RESULTS).rglob("*"))):
            published = self.root / result.relative_to(staged)
            published.parent.mkdir(parents=True, exist_ok=True)
            result.replace(published)
        shutil.rmtree(staged / RESULTS, ignore_errors=True)
        folder = self.folder(asset, partition)
        folder.parent.mkdir(parents=True, exist_ok=True)
        staged.rename(folder)

    def retire(self, asset: str, partition: str | None, keep: dict[str, str], trash: Path) -> None:
        """Moves an asset away, and removes the results that it published and are not to be kept."""
        old = self.receipt(asset, partition)
        if self.folder(asset, partition).exists():
            self.folder(asset, partition).rename(trash)
        for name in old.outputs if old else ():
            if name.startswith(f"{RESULTS}/") and name not in keep:
                (self.root / name).unlink(missing_ok=True)
