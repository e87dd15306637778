"""What all the figures share: their frame, and their way to PNG."""

import io

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from marineguard_pipeline.reports.palette import MUTED


def new_chart(
    title: str, panels: int = 1, height: float = 4, width: float = 9, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    """Panels side by side."""
    chart = Figure(figsize=(width, height), layout="constrained")
    chart.suptitle(title, parse_math=False)
    row = list(chart.subplots(1, panels, squeeze=False, sharey=sharey)[0])
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
    return chart, row


def png_of(chart: Figure, simulated: bool, note: str = "") -> bytes:
    """A picture travels without its page, so it says itself that its data is simulated."""
    if stamp := "SIMULATED data. " * simulated + note:
        chart.supxlabel(stamp, size=9, color=MUTED, x=0.005, ha="left")
    # `savefig` would lay the figure out in a draw of its own, and then draw it again.
    chart.set_dpi(120)
    png = io.BytesIO()
    FigureCanvasAgg(chart).print_png(png)
    return png.getvalue()
