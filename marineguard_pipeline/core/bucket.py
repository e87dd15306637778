"""A store in a bucket, such as S3's, with a working copy on this machine.

    receipts/<slot>.json          writing it commits a build
    objects/<slot>/<sha256>       each file, under its digest, so that none is ever overwritten
    results/                      copies for people

Nothing is locked across machines: a receipt names only objects that are whole, and an object stays
for a day after the last receipt that named it. An asset is fetched when a step first asks for it.
"""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import fsspec

from marineguard_pipeline.core.cache import cache_folder
from marineguard_pipeline.core.errors import InputError, MarineGuardError, StepError
from marineguard_pipeline.core.store import (
    FORMAT_VERSION,
    MARKER,
    RESULTS,
    Receipt,
    Store,
    check_format,
    is_result,
    slot,
    unslot,
)

_GRACE_S = 86_400


@dataclass(frozen=True)
class BucketStore(Store):
    url: str
    _receipts: dict[str, tuple[Any, Receipt]] = field(default_factory=dict, compare=False)
    """By slot, as of the last `sync`, each with the stamp that its file had."""
    _staged: set[str] = field(default_factory=set, compare=False)
    """The slots being built. Their last build stays the copy's, whatever other machines commit."""

    @classmethod
    def at(cls, url: str) -> "BucketStore":
        url = url.rstrip("/")
        if "@" in url or "?" in url:
            raise InputError("A store's address holds no credentials. Put them in the environment.")
        store = cls(cache_folder() / "stores" / hashlib.sha256(url.encode()).hexdigest()[:16], url)
        try:
            fsspec.get_filesystem_class(url.partition("://")[0])
        except (ImportError, ValueError) as error:
            remedy = "For S3, install marineguard[cluster]."
            raise InputError(f"Cannot open the store {url}: {error}. {remedy}") from None
        with store._bucket() as system:
            if system.exists(store._path(MARKER)):
                check_format(json.loads(system.cat_file(store._path(MARKER))), url)
            elif any(store._listing(ours) for ours in ("receipts", "objects", RESULTS)):
                raise InputError(f"{url} holds files that are not a store. Choose another --store.")
        store.sync()
        return store

    @property
    def address(self) -> str:
        return self.url

    def create(self) -> None:
        super().create()
        with self._bucket() as system:
            if not self._receipts and not system.exists(self._path(MARKER)):
                marker = json.dumps({"format_version": FORMAT_VERSION})
                system.pipe_file(self._path(MARKER), marker.encode())

    def sync(self) -> None:
        with self._bucket() as system:
            listed = {Path(path).stem: info for path, info in self._listing("receipts").items()}
            stamps = {name: info.get("ETag") or info for name, info in listed.items()}
            new = [name for name in listed if self._receipts.get(name, [0])[0] != stamps[name]]
            saved = system.cat([self._receipt_path(name) for name in new]) if new else {}
            for name in new:
                self._receipts[name] = stamps[name], Receipt.parse(saved[self._receipt_path(name)])
            for name in self._receipts.keys() - listed.keys():
                del self._receipts[name]

    def repair(self) -> None:
        self._copy.repair()
        self.sync()
        with self._bucket() as system:
            for path in self._listing("publishing"):
                # Its writer may be alive, and have finished since.
                with suppress(FileNotFoundError):
                    self._publish(Path(path).name, json.loads(system.cat_file(path)))

    def receipt(self, asset: str, partition: str | None = None) -> Receipt | None:
        if slot(asset, partition) in self._staged:
            return self._copy.receipt(asset, partition)
        return self._receipts.get(slot(asset, partition), (None, None))[1]

    def lost(self, asset: str, partition: str | None, receipt: Receipt) -> str | None:
        with self._bucket():
            results = list(filter(is_result, receipt.outputs))
            held = self._listing(RESULTS) if results else {}
            gone = [file for file in results if self._path(file) not in held]
        return next(iter(self._lost_objects(slot(asset, partition), receipt) + gone), None)

    def built(self) -> list[str]:
        return sorted({unslot(name)[0] for name in self._receipts})

    def folder(self, asset: str, partition: str | None = None) -> Path:
        if self.receipt(asset, partition) != self._copy.receipt(asset, partition):
            # Another process that shares the copy may know of a later build.
            self.sync()
            self._fetch(asset, partition, self.receipt(asset, partition))
        return self._copy.folder(asset, partition)

    def fetch_results(self) -> Path:
        for name, (_, receipt) in list(self._receipts.items()):
            if any(map(is_result, receipt.outputs)):
                self.folder(*unslot(name))
        return self.results

    @contextmanager
    def staging(self, asset: str, partition: str | None) -> Iterator[Path]:
        self.create()
        receipt = self.receipt(asset, partition)
        if receipt and self._lost_objects(slot(asset, partition), receipt):
            self.withdraw(asset, partition)
        # A step may read its last build, and cannot fetch that while it holds the staging folder.
        self.folder(asset, partition)
        with self._copy.staging(asset, partition) as staged:
            self._staged.add(slot(asset, partition))
            try:
                yield staged
            finally:
                self._staged.discard(slot(asset, partition))

    def commit(self, staged: Path, receipt: Receipt) -> None:
        name = staged.parent.name
        self._staged.discard(name)
        self.sync()
        old = self.receipt(*unslot(name))
        with self._bucket() as system:
            held = self._listing(f"objects/{name}")
            files = {self._object(name, d): str(staged / f) for f, d in receipt.outputs.items()}
            if new := [path for path in files if path not in held]:
                system.put([files[path] for path in new], new)
            self._replace(name, old, receipt)
            in_use = {
                *files,
                *(self._object(name, d) for d in (old.outputs.values() if old else ())),
            }
            if spent := [p for p in held.keys() - in_use if _age_s(held[p]) > _GRACE_S]:
                system.rm(spent)
        self._copy.commit(staged, receipt)

    def withdraw(self, asset: str, partition: str | None = None) -> None:
        with self._bucket():
            self._replace(slot(asset, partition), self.receipt(asset, partition), None)
        self._copy.withdraw(asset, partition)

    def _lost_objects(self, name: str, receipt: Receipt) -> list[str]:
        with self._bucket():
            held = self._listing(f"objects/{name}")
        return [
            f for f, digest in receipt.outputs.items() if self._object(name, digest) not in held
        ]

    def _replace(self, name: str, old: Receipt | None, new: Receipt | None) -> None:
        """A note stands while the results are copied, so that another process can finish that."""
        touched = [file for r in (old, new) if r for file in r.outputs if is_result(file)]
        system = self._system
        if touched:
            system.pipe_file(self._path(f"publishing/{name}"), json.dumps(touched).encode())
        if new:
            system.pipe_file(self._receipt_path(name), json.dumps(asdict(new), indent=1).encode())
            self._receipts[name] = None, new
        else:
            system.rm_file(self._receipt_path(name))
            del self._receipts[name]
        if touched:
            self._publish(name, touched)

    def _publish(self, name: str, touched: list[str]) -> None:
        receipt = self.receipt(*unslot(name))
        for file in dict.fromkeys(touched):
            if receipt and file in receipt.outputs:
                self._system.cp_file(self._object(name, receipt.outputs[file]), self._path(file))
            elif self._system.exists(self._path(file)):
                self._system.rm_file(self._path(file))
        self._system.rm_file(self._path(f"publishing/{name}"))

    def _fetch(self, asset: str, partition: str | None, receipt: Receipt | None) -> None:
        if not receipt:
            self._copy.withdraw(asset, partition)
            return
        with self._copy.staging(asset, partition) as staged:
            here, folder = self._copy.receipt(asset, partition), self._copy.folder(asset, partition)
            if here == receipt:
                return
            wanted = {}
            for file, digest in receipt.outputs.items():
                (staged / file).parent.mkdir(parents=True, exist_ok=True)
                if here and here.outputs.get(file) == digest and (folder / file).exists():
                    (staged / file).hardlink_to(folder / file)
                else:
                    wanted[str(staged / file)] = self._object(slot(asset, partition), digest)
            if wanted:
                with self._bucket() as system:
                    system.get(list(wanted.values()), list(wanted))
            self._copy.commit(staged, receipt)

    @property
    def _copy(self) -> Store:
        return Store(self.root)

    @cached_property
    def _system(self) -> fsspec.AbstractFileSystem:
        # Other machines write here too, so a listing is never kept.
        return fsspec.url_to_fs(self.url, use_listings_cache=False, skip_instance_cache=True)[0]

    @contextmanager
    def _bucket(self) -> Iterator[fsspec.AbstractFileSystem]:
        try:
            yield self._system
        except MarineGuardError:
            raise
        except Exception as error:
            # Each file system has errors of its own.
            raise StepError(
                f"Cannot use the store {self.url}: {type(error).__name__}: {error}"
            ) from error

    def _path(self, name: str) -> str:
        return f"{fsspec.core.strip_protocol(self.url)}/{name}"

    def _receipt_path(self, name: str) -> str:
        return self._path(f"receipts/{name}.json")

    def _object(self, name: str, digest: str) -> str:
        return self._path(f"objects/{name}/{digest}")

    def _listing(self, folder: str) -> dict[str, dict[str, Any]]:
        return self._system.find(self._path(folder), detail=True)


def _age_s(info: dict[str, Any]) -> float:
    written = info.get("LastModified")
    return time.time() - written.timestamp() if written else 0
