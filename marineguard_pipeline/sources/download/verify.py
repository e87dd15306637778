"""Whether a download is what its name says. A server can send half a file, or a page of apology."""

import json
import zipfile
import zlib
from pathlib import Path


class DamagedError(Exception):
    """What arrived is not what was asked for."""


def verify_format(file: Path, name: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    suffix = name.rpartition(".")[2].lower()
    with file.open("rb") as stream:
        start = stream.read(256).lstrip()
    if not start or start.startswith(b"<"):
        raise DamagedError("it is a web page" if start else "it is empty")
    try:
        if suffix == "zip":
            with zipfile.ZipFile(file) as archive:
                if member := archive.testzip():
                    raise DamagedError(f"{member} fails its checksum")
        elif suffix == "zst":
            with pa.input_stream(str(file), "zstd") as unpacked:
                while unpacked.read_buffer(2**22).size:
                    pass
        elif suffix == "parquet":
            pq.read_metadata(file)
        elif suffix in ("json", "geojson"):
            json.loads(file.read_bytes())
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise DamagedError(f"it cannot be read as .{suffix}: {error}") from None
