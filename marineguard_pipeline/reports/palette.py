"""Every colour of the pages and figures. Colour-blind readers can tell them apart."""

from marineguard_pipeline.core.schemas.risk import CAUSES
from marineguard_pipeline.core.schemas.routing import DIVERSE, RECOMMENDED, SHORTEST

# Okabe and Ito's, for things that have no order.
BLUE, ORANGE, PINK, RED, GREEN, SKY = (
    *("#0072b2", "#e69f00", "#cc79a7", "#d55e00", "#009e73", "#56b4e9"),
)
COLOURS = (BLUE, ORANGE, PINK, RED, GREEN, SKY)
MARKERS = "os^DvP"
"""A shape for each colour, so that points differ in a grey print too."""
INK, MUTED, RULE, BAND = "#1b2430", "#55606e", "#d9dee5", "#c9d7e6"
UNKNOWN = "#8a8f98"
"""On a map's layers, grey means this and nothing else."""

CAUSE_COLOURS = dict(zip(CAUSES, COLOURS, strict=True))
ROUTE_COLOURS = {RECOMMENDED: BLUE, SHORTEST: INK, "safest": GREEN, DIVERSE: PINK, "cheapest": RED}

# Each step is darker than the last, so the order survives any colour vision, and print in grey.
RISK_RAMP = ("#f2dc72", "#f7b04a", "#ee7a34", "#c93c44", "#811f6b", "#240b45")
DOUBT_RAMP = ("#9fda5a", "#35b779", "#26828e", "#3e4989", "#440154")
NOVELTY_RAMP = (RISK_RAMP[0], RISK_RAMP[1], RISK_RAMP[3], RISK_RAMP[5])

LAND, COAST, SHOAL, ABYSS, UNCHARTED = "#ebe8df", "#a9a698", "#f2f8fc", "#a3bfd8", "#e2e4e8"
WATER, SOIL = "#b5d3ea", "#8c7355"
