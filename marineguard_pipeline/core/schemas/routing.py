"""Planned routes, their audit, and the weak places of the existing network."""

from marineguard_pipeline.core.schemas.risk import RISK
from marineguard_pipeline.core.schemas.table import LAT, LON, Column, Table, amount, count

SHORTEST, RECOMMENDED, DIVERSE = "shortest", "recommended", "diverse"
RULES = ("crossing", "parallel", "turn", "slope_along", "slope_across", "steep", "land")


_CORRIDOR = Column("corridor", "text", "The corridor's name.")
_ROUTE = Column(
    "route",
    "text",
    "`shortest`, `recommended`, `cheapest`, `safest`, `diverse`, or `alternative_N` for the rest "
    "of the front. One line can have several of these names.",
)
_LENGTH = amount("length_km", "Geodesic length from end to end, without slack.")
_DETOUR = Column("detour_pct", "float", "How much longer it is than the shortest.")
_AS_IN_REGISTER = ("faults_per_year_p05", "faults_per_year_p95", "main_cause", "model")

ROUTES = Table(
    "routes",
    "One row for each route of each corridor, scored as a cable by the register's model.",
    (
        _CORRIDOR,
        _ROUTE,
        _LENGTH,
        amount("faults_per_year", "Expected faults a year, over the whole length."),
        _DETOUR,
        Column("risk_cut_pct", "float", "How many fewer faults than on the shortest.", high=100),
        *(column for column in RISK.columns if column.name in _AS_IN_REGISTER),
        Column(
            "chance_beats_shortest",
            "float",
            "The share of draws in which it has fewer faults than the shortest.",
            low=0,
            high=1,
        ),
        amount("whole_life_gbp", "Building it, and its expected repairs over the design life."),
        amount("shared_faults_per_year", "Its faults from events that could also cut that one."),
        Column("shared_with", "text", "`recommended`, or the corridor's `diverse_from`."),
        count("alter_courses", "Changes of course."),
        count("crossings", "Crossings of cables in service."),
        count("breaches", "Rows of the audit that break a rule."),
        amount("breach_km", "The length that those rows cover, added up."),
    ),
    key=("corridor", "route"),
)

ROUTE_AUDIT = Table(
    "route_audit",
    "Every crossing of a cable in service, and every stretch or turn that breaks a rule.",
    (
        _CORRIDOR,
        _ROUTE,
        Column("rule", "text", "What was found.", values=RULES),
        amount("from_kp_km", "Where it starts."),
        amount("to_kp_km", "Where it ends; the same for a crossing or a turn."),
        LON,
        LAT,
        Column("cable", "text", "The cable that is crossed or followed.", nullable=True),
        amount("value", "The worst figure: km for `parallel` and `land`, else degrees."),
        amount("limit", "The rule's figure there, in the same unit."),
        Column("breach", "bool", "False for a crossing at a good angle and for a shore end."),
    ),
)

SCREENING = Table(
    "screening",
    "The paper's Tables 8 and 9, for each corridor and threshold. Scores are of a fault label.",
    (
        _CORRIDOR,
        amount("threshold", "The score above which a node is high-risk."),
        Column("route", "text", "Which path.", values=(SHORTEST, "screened")),
        count("excluded_nodes", "Uncertain high-risk nodes that the path could not use."),
        count("nodes", "Nodes on the path; 0, with the rest empty, where there is no path."),
        _LENGTH.optional(),
        amount("mean_risk", "The mean of its nodes' scores.").optional(),
        amount("max_risk", "The highest.").optional(),
        count("high_risk_nodes", "Its nodes above the threshold.").optional(),
        amount("mean_variance", "The mean of their variances over the draws.").optional(),
        Column("risk_drop_pct", "float", "Of `mean_risk`, against the shortest.", nullable=True),
        _DETOUR.optional(),
    ),
    key=("corridor", "threshold", "route"),
)

CHOKEPOINTS = Table(
    "chokepoints",
    "Places where one event could cut several cables in service; the most frequent first.",
    (
        Column("event", "text", "What would cut them.", values=("anchor_drag", "runout")),
        LON,
        LAT,
        amount("radius_km", "The event is taken to cut every cable this near."),
        amount("events_per_year", "At most: that cause's rate on the second most exposed cable."),
        Column("cable_count", "int", "How many cables it cuts.", low=2),
        Column("cables", "text", "Their names, parted by semicolons."),
        count("isolated_count", "Landings that lose their way by sea to most of their network."),
        Column("isolated", "text", "Their names or positions, likewise.", nullable=True),
    ),
)
