"""A table's declaration. Asset checks, Dagster's column metadata and the docs come from it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

ColumnType = Literal["float", "int", "text", "bool", "time", "geometry"]

# Times are UTC and carry no zone.
_DTYPES = {"float": "float64", "int": "int64", "text": "str", "bool": "bool", "time": "M8[us]"}


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    description: str
    nullable: bool = False
    low: float | None = None
    high: float | None = None
    values: tuple[str, ...] = ()
    """The only values allowed, where there is such a list."""

    def optional(self) -> "Column":
        return replace(self, nullable=True)


def amount(name: str, description: str) -> Column:
    return Column(name, "float", description, low=0)


def count(name: str, description: str) -> Column:
    return Column(name, "int", description, low=0)


LON = Column("lon", "float", "Longitude in degrees east, WGS 84.", low=-180, high=180)
LAT = Column("lat", "float", "Latitude in degrees north, WGS 84.", low=-90, high=90)


@dataclass(frozen=True)
class Table:
    name: str
    """Also the stem of its Parquet file."""
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    """Columns that no two rows share."""
    open: bool = False
    """Whether a study may add columns of its own."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name}.parquet"

    def empty(self) -> "pd.DataFrame":
        import pandas as pd

        return self.conform(pd.DataFrame(columns=self.names))

    def conform(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """The frame with the declared columns, in order and of the declared types."""
        extra = [name for name in frame.columns if self.open and name not in self.names]
        dtypes = {
            column.name: "Int64" if column.nullable and column.type == "int" else dtype
            for column in self.columns
            if (dtype := _DTYPES.get(column.type))
        }
        return frame[self.names + extra].astype(dtypes).reset_index(drop=True)

    def write(self, frame: "pd.DataFrame", folder: Path) -> None:
        self.conform(frame).to_parquet(self.path(folder), index=False, compression="zstd")

    def read(self, folder: Path) -> "pd.DataFrame":
        if any(column.type == "geometry" for column in self.columns):
            import geopandas as gpd

            return gpd.read_parquet(self.path(folder))
        import pandas as pd

        return pd.read_parquet(self.path(folder))
