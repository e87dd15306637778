"""The study's AIS source and its traffic settings."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from marineguard_pipeline.core.study.months import MonthRange, Months
from marineguard_pipeline.core.study.section import AnyCase, Section
from marineguard_pipeline.core.study.services import Addressed, Url

# NOAA published earlier years as geodatabases.
_FIRST_MONTHS = {"noaa": "2015-01", "danish": "2006-01"}


class AisColumns(Section):
    """The header of each column, where a file's own is not a usual one."""

    mmsi: str | None = None
    """The ship's MMSI."""
    time: str | None = None
    """The time of the report; UTC unless it states an offset."""
    lon: str | None = None
    """Longitude in degrees east."""
    lat: str | None = None
    """Latitude in degrees north."""
    geometry: str | None = None
    """In Parquet, a WKB point in place of `lon` and `lat`."""
    sog: str | None = None
    """Speed over ground in knots. Without it, speed is taken from positions."""
    cog: str | None = None
    """Course over ground in degrees."""
    heading: str | None = None
    """True heading in degrees."""
    status: str | None = None
    """Navigational status, as its AIS code or in words."""
    vessel_type: str | None = None
    """Ship type, as its AIS code or in words."""
    length: str | None = None
    """The ship's length in m."""
    draught: str | None = None
    """The ship's draught in m."""
    name: str | None = None
    """The ship's name."""


class AisSource(Addressed):
    key: ClassVar[str] = "ais"
    service: Annotated[Literal["noaa", "danish"], AnyCase] | None = None
    """Download the months: `"noaa"` for US waters, or `"danish"` for the seas around Denmark."""
    archive_url: Url | None = None
    """The folder of NOAA's zip files, by year. Without it: `url` if that is set, else NOAA's."""
    parquet_url: Url | None = None
    """The same for NOAA's GeoParquet files."""
    wait_days: int = Field(30, ge=0)
    """For how long after a month a gap in it is still expected to be filled."""
    skip: tuple[str, ...] = ()
    """The names of files that the service holds in a damaged state, to be done without."""
    months: Months
    """The months to read: `"2021-01..2021-12"`, or `"2021-01.."` to keep up with new files."""
    columns: AisColumns = AisColumns()
    """The column map, such as `{ time = "received", sog = "knots" }`. NOAA's and the Danish
    Maritime Authority's files need none."""
    time_format: str | None = None
    """How times are written, such as `"%m/%d/%Y %H:%M"`, where they are neither year first nor
    seconds since 1970."""

    @model_validator(mode="after")
    def _suits_the_service(self) -> Self:
        if self.service and self.month_range.first < (first := _FIRST_MONTHS[self.service]):
            raise ValueError(f"{self.service} has no CSV files before {first}. Start months later")
        if self.service and (self.columns != AisColumns() or self.time_format):
            raise ValueError(
                "columns and time_format would apply to the service's files too. Remove them, and "
                "give your own files the service's headers"
            )
        return self

    @property
    def month_range(self) -> MonthRange:
        return MonthRange.parse(self.months)


class TrafficSettings(Section):
    corridor_km: float = Field(5.0, gt=0, le=50)
    """How near a cable a position report must be to count as over it."""
    vessel_types: Annotated[Literal["all", "paper"], AnyCase] = "all"
    """The ships that count towards rates: all, or the paper's types 30, 33 and 70 to 89."""
    anchoring_rule: Annotated[Literal["at_anchor", "paper"], AnyCase] = "at_anchor"
    """What counts as anchoring in rates: ships that swing at anchor, or every stop by the paper's
    rule, which takes in ships at their berths. Episodes of both kinds are always listed."""
    use_status: bool = True
    """Whether the status that a crew reports may settle what movement leaves in doubt."""
    gap_minutes: float = Field(30.0, ge=5, le=120)
    """The longest silence across which a ship's track is interpolated."""
    covered_minutes: float = Field(15.0, ge=1)
    """The minutes for which an area must really have been heard before it is given rates."""
    typical_stay_h: float = Field(24.0, gt=0)
    """The mean stay at anchor that is assumed until the data show enough stays of their own."""
    memory_limit_mb: int = Field(1024, ge=256)
    """DuckDB's memory limit; the batches of rows in hand are sized in proportion."""


PAPER_TRAFFIC: dict[str, Any] = {"vessel_types": "paper", "anchoring_rule": "paper"}
"""The defaults that `method = "paper"` changes."""
