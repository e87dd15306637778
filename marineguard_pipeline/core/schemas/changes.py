"""What moved between one register and the next."""

from marineguard_pipeline.core.schemas.cables import BRANCH, CABLE
from marineguard_pipeline.core.schemas.table import Column, Table

DRIVERS = {
    "hazard": "new values where there were values before: ships, earthquakes, currents",
    "coverage": "a source that now reaches the place or no longer does, or more hours of AIS",
    "model": "retraining, new fault records, a setting, or a release",
    "route": "a branch that is new, gone or drawn elsewhere",
}
"""What can move a rate."""
DRIVER_RATES = [f"{driver}_per_year" for driver in DRIVERS]

CHANGES = Table(
    "changes",
    "The KP ranges whose rate moved by 1% or more since the register before this one, largest "
    "change first. The four parts add up to the change.",
    (
        CABLE,
        BRANCH,
        Column("from_kp_km", "float", "Where the range starts.", low=0),
        Column("to_kp_km", "float", "Where it ends.", low=0),
        Column(
            "change",
            "text",
            "What happened. After the first two, the range is a whole branch.",
            values=("rose", "fell", "new", "gone", "rerouted", "recut"),
        ),
        Column("before_per_year", "float", "Expected faults a year, before.", low=0),
        Column("after_per_year", "float", "The same, now.", low=0),
        Column("change_per_year", "float", "After, less before."),
        Column("change_pct", "float", "That, in per cent of before.", nullable=True),
        Column("main_driver", "text", "The largest part.", values=tuple(DRIVERS)),
        *(
            Column(name, "float", f"The part that is due to {what}.")
            for name, what in zip(DRIVER_RATES, DRIVERS.values(), strict=True)
        ),
    ),
)
