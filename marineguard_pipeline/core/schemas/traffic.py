"""The tables made from AIS."""

from marineguard_pipeline.core.schemas.table import LAT, LON, Column, Table, amount, count

SHIP_CLASSES = {"small": 15.0, "coastal": 60.0, "medium": 140.0, "large": 220.0, "huge": 320.0}
"""Each class of ship by length, with its typical length in m."""
SHIP_CLASS_LIMITS_M = (30, 100, 180, 270)
"""The length at which each class after the first begins."""
SHIP_TYPES = ("cargo", "tanker", "fishing", "dredger", "passenger", "tug", "other")
KINDS = ("anchored", "moored", "dragging", "trawling", "slowdown", "transit", "gap", "paper_stop")


CELL_SUMS = (
    amount("anchorings", "Stays at anchor begun, estimated from the hours at anchor."),
    amount("anchored_h", "Ship-hours at anchor."),
    amount("trawling_h", "Ship-hours of trawling."),
    amount("under_way_h", "Ship-hours under way, trawling apart."),
    amount("draught_known_h", "Ship-hours with a reported draught."),
    amount("draught_m_h", "Reported draught, summed over those hours."),
    *(amount(f"sailed_{name}_km", f"Distance sailed by {name} ships.") for name in SHIP_CLASSES),
    *(amount(f"{name}_h", f"Ship-hours of type {name}, at berth apart.") for name in SHIP_TYPES),
)
_OBSERVED = amount("observed_h", "Hours in which a ship in this area would have been heard.")
_HEARD = amount("heard_h", "Minutes with a report from this area, in hours.")

TRAFFIC_GRID = Table(
    "traffic_grid",
    "What ships did in all waters: a row for each 0.025° cell with traffic, and one for each "
    "0.5° area that was heard. An area's row holds its coverage, and its sums are zero.",
    (
        Column("level", "text", "What the row describes.", values=("cell", "area")),
        LON,
        LAT,
        _OBSERVED,
        _HEARD,
        Column("covered", "bool", "Whether the area was heard for long enough to give rates."),
        *CELL_SUMS,
    ),
    key=("level", "lon", "lat"),
)

_MMSI = Column("mmsi", "int", "The number that the ship sent; two ships can share one.", low=1)
_KIND = Column("kind", "text", "What the ship was doing.", values=KINDS)
_EPISODE_ID = count("episode_id", "The episode's row, from 0.")
_SHIP = (
    Column("ship_type", "text", "From the reported type code.", values=SHIP_TYPES),
    amount("length_m", "Reported length.").optional(),
    amount("draught_m", "Reported draught.").optional(),
)

EPISODES = Table(
    "episodes",
    "What ships did in the cable corridor. A ship does one thing at a time, but `paper_stop`, the "
    "paper's anchoring rule, is listed beside the rest. The position is that of the middle report. "
    "Rows run a month at a time, and by ship and time within it.",
    (
        _EPISODE_ID,
        _MMSI,
        _KIND,
        Column("start", "time", "The first report, UTC."),
        Column("end", "time", "The last report, UTC."),
        LON,
        LAT,
        count("segment_id", "The segment nearest to that position."),
        *_SHIP,
        count("fixes", "Position reports."),
        amount("distance_km", "Length of the track; for a gap, the straight line across it."),
        amount("speed_kn", "Mean speed of the reports."),
    ),
    key=("episode_id",),
)

JOINED = "joined/"
"""Where the `episodes` asset keeps its own copy of that table, in parts."""

TOKENS = Table(
    "episode_tokens",
    "Up to 128 evenly spaced reports of each episode, in order, for the trajectory encoder. "
    "It is a folder of Parquet files, one for each month, which reads as one table.",
    (
        _EPISODE_ID,
        amount("elapsed_s", "Time since the episode's start."),
        LON,
        LAT,
        amount("speed_kn", "Speed over ground; from positions where none is reported."),
        amount("course_deg", "Course over ground.").optional(),
        amount("heading_deg", "True heading.").optional(),
    ),
)

CROSSINGS = Table(
    "crossings",
    "Each passage of a ship's antenna over a cable, interpolated between two reports.",
    (
        _MMSI,
        Column("time", "time", "When, UTC."),
        LON,
        LAT,
        count("branch_id", "The branch that was crossed."),
        amount("kp_km", "Route distance along it."),
        _KIND,
        *_SHIP,
        amount("speed_kn", "Speed between the two reports."),
    ),
)

SEGMENT_TRAFFIC = Table(
    "segment_traffic",
    "Traffic over each segment, per observed hour and scaled to a year. Empty where not covered.",
    (
        count("segment_id", "The segment's row in the study, from 0."),
        Column("ais_coverage", "float", "The share of its length that is covered.", low=0, high=1),
        amount("ais_observed_h", "Observed hours, as a mean along it."),
        *(
            amount(name, description).optional()
            for name, description in {
                "anchoring_per_km2_year": "Stays at anchor begun in the water around it.",
                "transits_per_km_year": "Ships that cross a km of line of random bearing there.",
                "trawling_h_per_km2_year": "Hours of trawling in the water around it.",
                "draught_m": "Mean draught of the ships there.",
                "speed_kn": "Mean speed of the ships under way there.",
                "crossings_per_year": "Crossings of its covered length, under way or trawling.",
                **{f"crossings_{name}_per_year": f"Those by type {name}." for name in SHIP_TYPES},
                **{
                    f"crossings_{name}_per_year": f"Those by {name} ships." for name in SHIP_CLASSES
                },
            }.items()
        ),
    ),
    key=("segment_id",),
)

MONTH_AUDIT = Table(
    "month_audit",
    "A month's rows after each filter, and what they cost.",
    (
        Column("month", "text", "As 2021-01."),
        count("rows_read", "Rows in the files, to `as_of`."),
        count("corrupt_line", "Set aside: lines that do not split into the header's columns."),
        count("bad_mmsi", "Set aside: no MMSI that is a number."),
        count("bad_time", "Set aside: no time that can be read."),
        count("bad_position", "Set aside: no position, such as latitude 91."),
        count("not_a_ship", "Set aside: base stations, buoys, beacons and aircraft."),
        count("duplicate", "Set aside: a second report of one ship in the same second."),
        count("jump", "Set aside: a lone report that the ship could not have reached."),
        count("rows_kept", "Rows that are left."),
        count("rows_in_corridor", "Of those, the rows within the corridor of a cable."),
        count("rows_of_paper_types", "Of those, the rows of types 30, 33 and 70 to 89."),
        amount("live_h", "Hours in which the feed as a whole was running."),
        amount("read_s", "Time spent reading the files; several are read at once."),
        amount("process_s", "Time from there to labelled tracks."),
        amount("peak_memory_mb", "The process's largest resident size meanwhile."),
    ),
)

AUDIT = Table(
    "ais_audit",
    "The paper's Table 2, for each month. An episode counts in the month in which it starts.",
    (
        *MONTH_AUDIT.columns,
        *(count(f"{kind}_episodes", f"Episodes of kind `{kind}`.") for kind in KINDS),
        count("tokens", "Trajectory tokens."),
    ),
    key=("month",),
)

CANDIDATES = Table(
    "candidates",
    "Ships that were near a fault, best match first. They are candidates, never culprits.",
    (
        Column("rank", "int", "From 1.", low=1),
        _MMSI,
        Column("name", "text", "The name that the ship sent.", nullable=True),
        *_SHIP,
        amount("miss", "Distance and time together, in units of their stated errors."),
        Column("time", "time", "When the track matched best, UTC."),
        LON,
        LAT,
        amount("distance_km", "From the fault to the ship's antenna then."),
        Column("minutes_after", "float", "From the fault to then; negative if before it."),
        amount("speed_kn", "Its speed then."),
        Column("doing", "text", "What it was doing then.", values=KINDS, nullable=True),
        Column(
            "went_dark", "bool", "Silent at the time of the fault, and able to have reached it."
        ),
    ),
    key=("rank",),
)
