"""A corridor's front, and the profiles of its main routes."""

from itertools import cycle

from matplotlib.figure import Figure

from marineguard_pipeline.core.schemas.routing import DIVERSE, RECOMMENDED, SHORTEST
from marineguard_pipeline.reports.charts import new_chart
from marineguard_pipeline.reports.palette import BAND, MARKERS, MUTED, ROUTE_COLOURS
from marineguard_pipeline.reports.route_table import distinct_routes
from marineguard_pipeline.reports.words import label
from marineguard_pipeline.risk.ranges import with_kp_ends
from marineguard_pipeline.routing.plan import Plan


def front_chart(plan: Plan) -> Figure:
    chart, (axes,) = new_chart(f"{plan.corridor.name}: what a detour buys", 1, 3.2, 11)
    routes = distinct_routes(plan.routes)
    front = routes[routes.route != DIVERSE]
    axes.plot(front.detour_pct, front.risk_cut_pct, color=BAND)
    axes.axvline(plan.sea.study.routing.detour_pct, color=MUTED, ls=":", label="Detour budget")
    for (name, own), marker in zip(
        routes.groupby("legend", sort=False), cycle(MARKERS), strict=False
    ):
        axes.plot(own.detour_pct, own.risk_cut_pct, marker, color=own.colour.iloc[0], label=name)
    axes.set(xlabel="Longer than the shortest (%)", ylabel="Fewer faults, as estimated (%)")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return chart


def profile_chart(plan: Plan) -> Figure:
    """The upper two panels are the GNN paper's Figure 9."""
    chart = Figure(figsize=(11, 6.2), layout="constrained")
    chart.suptitle(f"{plan.corridor.name}: along the two main routes", parse_math=False)
    rate, doubt, faults, depth = chart.subplots(4, sharex=True, height_ratios=(2.2, 1.3, 1.3, 1.3))
    for name in (SHORTEST, RECOMMENDED):
        own, stations = with_kp_ends(plan.scored[name].segments), plan.scored[name].stations
        edges_km, style = [0, *own.to_kp_km], {"color": ROUTE_COLOURS[name], "lw": 1.1}
        low, high = (1000 * own[f"faults_per_year_{end}"] / own.length_km for end in ("p05", "p95"))
        rate.stairs(own.faults_per_1000km_year, edges_km, baseline=None, label=label(name), **style)
        if name == RECOMMENDED:
            band = {"fill": True, "color": BAND, "zorder": 0, "label": "Its 90% interval"}
            rate.stairs(high, edges_km, baseline=low, **band)
        doubt.stairs(high / low, edges_km, baseline=None, **style)
        faults.plot(edges_km, [0, *own.faults_per_year.cumsum()], **style)
        depth.plot(stations.kp_km, stations.depth_m, **style)
    rate.set(yscale="log", ylabel="Faults per\n1,000 km-year")
    rate.yaxis.set_major_formatter("{x:g}")
    rate.minorticks_off()
    rate.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)
    doubt.set(ylabel="Interval: top\nover bottom", ylim=(0, None))
    faults.set(ylabel="Faults a year\nup to this KP", ylim=(0, None))
    depth.set(
        ylabel="Depth (m)", xlabel="KP (km)", xlim=(0, plan.scored[RECOMMENDED].line.length_km)
    )
    depth.set_ylim(depth.get_ylim()[1], 0)
    return chart
