"""The most that each input may hold. Each limit is far above what studies need, and is there so
that a wrong file or a slip of the keyboard is refused at once, and does not fill the memory."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

from marineguard_pipeline.core.errors import InputError

MB = 2**20


@dataclass(frozen=True)
class Limit:
    most: int
    of: str
    """What is counted."""
    remedy: str

    def check(self, found: float, where: object, remedy: str | None = None) -> None:
        if found > self.most:
            raise InputError(
                f"{where} is past the limit of {self.most:,} {self.of}. {remedy or self.remedy}."
            )

    def check_unpacked(self, path: Path) -> int:
        """Of a limit in MB. Gives the file's bytes or, by a zip's directory, its contents'."""
        size = path.stat().st_size
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        except (zipfile.BadZipFile, IsADirectoryError):
            pass
        self.check(size / MB, path)
        return size


_SPLIT = "Split it into several files"
_SIMPLIFY = "Simplify it, or cut it to the region"
_LOWER = "Lower it"

STUDY_MB = Limit(1, "MB in a study file", "Give the .toml file, and name many files by a glob")
MONTHS = Limit(600, "months of AIS", "Check the years")
LAYERS = Limit(100, "layers", "Keep those that bear on faults")
CORRIDORS = Limit(200, "corridors", "Split them among several studies")
NETWORK_WIDTH = Limit(2048, "units of network width", _LOWER)
NETWORK_LAYERS = Limit(16, "network layers", _LOWER)
NETWORK_DRAWS = Limit(2000, "dropout draws", _LOWER)
NETWORK_EPOCHS = Limit(10_000, "epochs", _LOWER)
NETWORK_MEMBERS = Limit(100, "networks in an ensemble", _LOWER)
PRETRAIN_STEPS = Limit(1_000_000, "steps of pretraining", _LOWER)

TEXT_MB = Limit(512, "MB of CSV or JSON, unpacked", _SPLIT)
WORKBOOK_MB = Limit(512, "MB in a workbook, unpacked", "Save the sheet as CSV")
CELLS = Limit(50_000_000, "cells in a table", "Delete stray cells and the columns not needed")
FAULTS = Limit(100_000, "rows in a fault list", "Keep one row for each fault")
ROUTE_ROWS = Limit(1_000_000, "rows in a route's list of positions", _SIMPLIFY)
KP_RANGES = Limit(200_000, "rows in a KP table", "Join neighbours that say the same")
SCENARIOS = Limit(1_000_000, "scenarios", _SPLIT)
EVIDENCE = Limit(50_000, "records of evidence", "Thin it")
ATTRIBUTES = Limit(200_000, "rows of cable attributes", "Keep one row for each cable")
PLACES = Limit(5_000_000, "rows in a table of earthquakes, samples or points", _SPLIT)

VECTOR_MB = Limit(2048, "MB in a vector file, unpacked", _SIMPLIFY)
FEATURES = Limit(2_000_000, "features in a vector file", _SIMPLIFY)
VERTICES = Limit(20_000_000, "vertices in a vector file", _SIMPLIFY)
OUTLINE_KM = Limit(20_000_000, "km of lanes, faults or other outlines", _SIMPLIFY)
# Three times all the submarine cable in the world.
CABLE_KM = Limit(5_000_000, "km of cable", "Check that it holds cables alone")
SEGMENTS = Limit(2_000_000, "segments", "Raise the spacing")
ROUTING_CELLS = Limit(6_000_000, "cells in a routing grid", "Raise the spacing")

# The format's own.
XLSX_ROWS = Limit(1_048_575, "rows in a sheet of xlsx output", "Write .csv or .parquet")
XLSX_TEXT = Limit(32_767, "characters in a cell of xlsx output", "Write .csv or .parquet")
