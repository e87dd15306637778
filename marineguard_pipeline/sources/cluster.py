"""Where the tiles of a publisher's raster are read: on a Dask cluster, or in this process."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import dask.threaded

from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.sources.files import sha256_of, sha256_of_file

if TYPE_CHECKING:
    from distributed import Client

SCHEDULER = "MARINEGUARD_DASK_SCHEDULER"
"""Not a key of the study: where work is done does not change what comes of it."""
_PATIENCE_S = 5
# So many results are held at once. A tile is about a megabyte.
_BATCH = 128

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Readers:
    client: "Client | None" = None
    """None for this process's own threads."""

    def map(self, read: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """In the order of the items. Workers only read; this process writes what they return."""
        batches = (items[at : at + _BATCH] for at in range(0, len(items), _BATCH))
        if not self.client:
            for batch in batches:
                graph = {f"tile-{n}": (partial(read, item),) for n, item in enumerate(batch)}
                yield from dask.threaded.get(graph, list(graph))
            return
        # Sent once, with the grid that it holds, and not again with each tile.
        (sent,) = self.client.scatter([read], broadcast=True, hash=False)
        for batch in batches:
            tasks = self.client.map(operator.call, [sent] * len(batch), batch, pure=False)
            yield from self.client.gather(tasks)


@contextmanager
def readers_of(paths: Iterable[Path]) -> Iterator[Readers]:
    address = os.environ.get(SCHEDULER, "").strip()
    if not address:
        yield Readers()
        return
    with _connect(address) as client:
        _check_workers(client, address, list(paths))
        yield Readers(client)


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port

        # A client that fails on its address stays half open, and can deadlock when it is collected.
        get_address_host_port(address)
        return Client(address, timeout=_PATIENCE_S, set_as_default=False)
    except ImportError:
        raise InputError(f"{SCHEDULER} is set. Install marineguard[cluster] for it.") from None
    except ValueError as error:
        raise InputError(f"{SCHEDULER} is {address!r}: {error}. Write tcp://HOST:PORT.") from None
    except OSError:
        raise StepError(
            f"No Dask scheduler answered at {address} within {_PATIENCE_S} s. Start it, or unset "
            f"{SCHEDULER} to read rasters on this machine."
        ) from None


def _check_workers(client: "Client", address: str, paths: list[Path]) -> None:
    """Other code, or another file under the same name, would give other results in silence."""
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_S)
    except TimeoutError:
        raise StepError(f"The Dask scheduler at {address} has no workers. Start one.") from None
    code, sizes = _view_of(paths)
    install = "Install this same release of MarineGuard on every worker."
    try:
        views = client.run(_view_of, paths)
    except ImportError as error:
        raise StepError(f"A Dask worker of {address} says: {error}. {install}") from None
    for worker, (its_code, its_sizes) in views.items():
        if its_code != code:
            raise StepError(f"The Dask worker {worker} has other code. {install}")
        for path, here, there in zip(paths, sizes, its_sizes, strict=True):
            if here != there:
                raise StepError(
                    f"The Dask worker {worker} does not see {path} as this machine does. Mount "
                    "it at the same path on every worker."
                )


def _view_of(paths: list[Path]) -> tuple[str, list[Any]]:
    code = sha256_of([sha256_of_file(file) for file in sorted(Path(__file__).parent.glob("*.py"))])
    # A Zarr raster is a folder, whose size differs between file systems.
    return code, [path.stat().st_size if path.is_file() else path.exists() for path in paths]
