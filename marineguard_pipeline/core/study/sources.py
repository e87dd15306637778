"""The study's `[sources.*]` and `[layers.*]` sections."""

from datetime import date
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from marineguard_pipeline.core.dates import parse_days
from marineguard_pipeline.core.study.months import Months
from marineguard_pipeline.core.study.section import AnyCase, Files, Section, Source
from marineguard_pipeline.core.study.services import Addressed, Box, Served
from marineguard_pipeline.core.study.traffic import AisSource


def _day(end: int) -> BeforeValidator:
    def parse(value: Any) -> Any:
        return parse_days(str(value))[end] if isinstance(value, str | int | date) else value

    return BeforeValidator(parse)


FirstDay = Annotated[date, _day(0)]
LastDay = Annotated[date, _day(1)]
USGS_START = date(2000, 1, 1)
CableKind = Annotated[Literal["telecom", "power"], AnyCase]


class VectorSource(Source):
    layer: str | None = None
    """The layer to read, where a file such as a GeoPackage holds several."""


class CableSource(Addressed, VectorSource):
    key: ClassVar[str] = "cables"
    service_defaults: ClassVar[dict[str, Any]] = {"id_column": "id", "accuracy_km": 25}
    service: Annotated[Literal["open_cable_map"], AnyCase] | None = None
    """`"open_cable_map"` downloads the world's telecom cables of 2022, for non-commercial use.
    With no `path`, `id_column` is then `"id"` and `accuracy_km` is 25."""
    id_column: str | None = None
    """The column that names each cable. Without it: the feature's `name`, else its number."""
    attributes: Files | None = None
    """A JSON list or table, joined on the id: `rfs_year`, `retired_year`, `is_planned`, `kind`."""
    accuracy_km: float = Field(1.0, ge=0, le=200)
    """How far the true route may lie from the line in the file, as a standard deviation."""
    kind: CableKind = "telecom"
    """The kind of every cable whose `kind`, `type` or `description` does not say."""


class LandingSource(Addressed, VectorSource):
    key: ClassVar[str] = "landings"
    service: Annotated[Literal["open_cable_map"], AnyCase] | None = None
    """`"open_cable_map"` downloads the landing points of that map."""


class TectonicSource(Addressed, VectorSource):
    key: ClassVar[str] = "tectonic_faults"
    service: Annotated[Literal["gem"], AnyCase] | None = None
    """`"gem"` downloads the GEM Global Active Faults."""


class SedimentSource(Addressed):
    key: ClassVar[str] = "sediment"
    service: Annotated[Literal["usseabed"], AnyCase] | None = None
    """`"usseabed"` downloads the USGS's samples of US waters."""


class OceanSource(Served):
    key: ClassVar[str] = "ocean"
    service: Annotated[Literal["copernicus"], AnyCase] | None = None
    """`"copernicus"` downloads from Copernicus Marine, which takes an account."""
    months: Months | None = None
    """The months to download: `"2021-01..2021-12"`, or `"2021-01.."` to keep up."""
    dataset: str = "cmems_mod_glo_phy_my_0.083deg_P1M-m"
    """The Copernicus dataset: monthly or daily means of `uo`, `vo`, `thetao` or `so`."""

    @model_validator(mode="after")
    def _months_go_with_a_service(self) -> Self:
        if bool(self.service) != bool(self.months):
            raise ValueError('service and months, such as "2021-01..", go together. Give both')
        return self


class FaultSource(Source):
    start: FirstDay | None = Field(None, alias="from")
    """The first day that the records cover. Without it: the start of the first fault's year."""
    end: LastDay | None = Field(None, alias="to")
    """The last day that they cover; never later than `as_of`, which is also the default."""
    complete: bool = False
    """Whether the list holds every fault. If not, published rates set the level."""
    position_error_km: float = Field(10.0, ge=0)
    """The standard deviation of a position whose row states none."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError(f"from ({self.start}) is after to ({self.end}). Swap the two dates")
        return self


class EarthquakeSource(Addressed):
    key: ClassVar[str] = "earthquakes"
    service_defaults: ClassVar[dict[str, Any]] = {"from": USGS_START}
    service: Annotated[Literal["usgs"], AnyCase] | None = None
    """`"usgs"` downloads the world's earthquakes up to `as_of`, from `from` or else from 2000."""
    min_magnitude: float = Field(2.5, ge=2.5, le=9)
    """The smallest earthquake to download."""
    start: FirstDay | None = Field(None, alias="from")
    """The first day that the catalogue is complete for. Without it, its events say."""


class RasterSource(Source):
    variable: str | None = None
    """The variable to read, where a netCDF file holds several grids."""


class BathymetrySource(Addressed, RasterSource):
    key: ClassVar[str] = "bathymetry"
    service: Annotated[Literal["gebco", "etopo"], AnyCase] | None = None
    """Download `"gebco"` (cells of 460 m) or `"etopo"` (1.9 km): the world at 0.1°, and every cell
    around the cables, between each corridor's ends, and in `regions`."""
    margin_km: float = Field(50.0, ge=1, le=2000)
    """How far from the cables every cell is downloaded."""
    regions: tuple[Box, ...] = ()
    """Further boxes to download in full, for `assess` and `route`: `[[west, south, east, north]]`
    in degrees."""
    positive: Annotated[Literal["up", "down"], AnyCase] | None = None
    """Whether values are elevation or depth. Without it: what the file says, else elevation."""


class EffortSource(RasterSource):
    typical: float | None = Field(None, gt=0)
    """The value of an ordinary fishing ground. Without it: the mean of the cells above zero."""


class LayerSource(RasterSource, VectorSource):
    dated: LastDay | None = None
    """The last day that the layer knows of. A layer dated after `as_of` is left out."""


class Sources(Section):
    cables: CableSource
    """Cable routes: any vector file, in any coordinate system."""
    bathymetry: BathymetrySource
    """netCDF, GeoTIFF, Esri ASCII or Zarr grids; the finest one that has a value wins."""
    landings: LandingSource | None = None
    """Landing points. Without them, the cables' own ends near a coast."""
    faults: FaultSource | None = None
    """Reported cable faults. Without them, the register is the prior."""
    ocean: OceanSource | None = None
    """netCDF fields of current, temperature and salinity."""
    earthquakes: EarthquakeSource | None = None
    """A catalogue, as the USGS's CSV or GeoJSON."""
    tectonic_faults: TectonicSource | None = None
    """Traces of active faults and plate boundaries."""
    sediment: SedimentSource | None = None
    """Seabed samples, as usSEABED's CSV."""
    ais: AisSource | None = None
    """Ships' position reports."""
    fishing_effort: EffortSource | None = None
    """A raster of fishing effort, in any unit."""
    anchorages: VectorSource | None = None
    """Points or areas where ships anchor."""
    shipping_lanes: VectorSource | None = None
    """Lines or areas that ships follow."""
