"""Windows of a grid on an OPeNDAP (DAP 2) server.

The netCDF library has a client, but one that neither retries, times out nor caches.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.sources.download.cache import Entry
from marineguard_pipeline.sources.download.fetch import Fetcher, file_name, join
from marineguard_pipeline.sources.download.verify import DamagedError
from marineguard_pipeline.sources.files import without_secrets

CELL_BYTES = 4
# XDR has no integer of two bytes.
_WIRE_TYPES = {"Int16": ">i4", "Int32": ">i4", "Float32": ">f4", "Float64": ">f8"}
_ARRAY = rf"({'|'.join(_WIRE_TYPES)})\s+(\w+)((?:\s*\[[^]]*\])+)\s*;"

Window = tuple[range, range]


@dataclass(frozen=True)
class RemoteGrid:
    fetcher: Fetcher
    url: str
    variable: str
    lat: Array
    lon: Array

    @classmethod
    def open(cls, fetcher: Fetcher, url: str) -> "RemoteGrid":
        described = fetcher.fetch(join(url, ".dds"), _key(url, "")).path.read_text(errors="replace")
        for _, variable, sizes in re.findall(_ARRAY, described):
            axes = re.findall(r"\[\s*(\w+)\s*=", sizes)
            if [axis[:3] for axis in axes] == ["lat", "lon"]:
                lat, lon = (_read(fetcher, url, axis).astype(float) for axis in axes)
                return cls(fetcher, url, variable, lat, lon)
        raise InputError(
            f"{without_secrets(url)} is no OPeNDAP grid of latitude and longitude. Give the "
            "address that has /dodsC/ in it."
        )

    def is_cached(self, window: Window) -> bool:
        key = _key(self.url, self._constraint(window))
        return Entry.of(key, file_name(join(self.url, ".dods"))).whole() is not None

    def read(self, window: Window) -> Array:
        cells = _read(self.fetcher, self.url, self._constraint(window))
        return cells.reshape(len(window[0]), len(window[1])).astype(np.float32)

    def _constraint(self, window: Window) -> str:
        return self.variable + "".join(f"[{at[0]}:{at.step}:{at[-1]}]" for at in window)


def _key(url: str, constraint: str) -> list[str]:
    """An address names one release, which does not change."""
    return [without_secrets(url), constraint]


def _read(fetcher: Fetcher, url: str, constraint: str) -> Array:
    def verify(file: Path, name: str) -> None:
        _first_array(file.read_bytes())

    address = join(url, ".dods", quote(constraint, safe=":"))
    return _first_array(fetcher.fetch(address, _key(url, constraint), verify).path.read_bytes())


def _first_array(answer: bytes) -> Array:
    """A description, `Data:`, the length twice, and the values; a grid's axes follow them."""
    head, _, data = answer.partition(b"\nData:\n")
    declared = re.search(_ARRAY, head[:4096].decode(errors="replace"))
    if not declared:
        raise DamagedError("it is no OPeNDAP answer")
    count = int(np.prod([int(size) for size in re.findall(r"(\d+)\s*\]", declared[3])]))
    wire = np.dtype(_WIRE_TYPES[declared[1]])
    if data[:8] != count.to_bytes(4) * 2 or len(data) < 8 + count * wire.itemsize:
        raise DamagedError("it breaks off")
    return np.frombuffer(data, wire, count, offset=8)
