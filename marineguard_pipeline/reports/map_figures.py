"""The page's map as a picture, from the same backdrop, layers and marks."""

from collections.abc import Iterable
from dataclasses import astuple
from textwrap import fill

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from marineguard_pipeline.core.geodesy import wrap_lon
from marineguard_pipeline.reports import palette
from marineguard_pipeline.reports.atlas import Atlas, Mark, unbroken
from marineguard_pipeline.reports.backdrop import Backdrop, Extent, Raster
from marineguard_pipeline.reports.layers import Layer, Legend, risk_layer, uncertainty_layer

_WIDTH_IN, _TALLEST_IN = 11, 5.5
_MOST_PIXELS_ACROSS = 1300
_STARRED = 50


def risk_maps(segments: gpd.GeoDataFrame, backdrop: Backdrop, view: Extent) -> Figure:
    """The GNN paper's Figure 7: risk with the worst segments starred, and its uncertainty."""
    chart, (risk, doubt) = _frames(2, backdrop, view)
    for axes, layer in ((risk, risk_layer(segments)), (doubt, uncertainty_layer(segments))):
        _draw_layer(axes, segments, layer, view)
        _legend(axes, layer.title, layer.legend)
    worst = segments.nlargest(min(_STARRED, 1 + len(segments) // 20), "faults_per_1000km_year")
    risk.plot(view.holding(worst.lon), worst.lat, "*", ms=7, mfc="none", mec=palette.INK, mew=0.6)
    risk.set_title(f"Expected faults; stars mark the {len(worst)} worst segments", loc="left")
    doubt.set_title("Uncertainty", loc="left")
    return chart


def route_map(atlas: Atlas, title: str) -> Figure:
    """The GNN paper's Figure 8: routes over the rates that the search assumed."""
    assert atlas.cables
    view, routes = atlas.view.widened(0.06, aspect=1.3), atlas.cables.layers[0]
    chart, (axes,) = _frames(1, atlas.backdrop, view)
    legend = routes.legend[::-1]
    for overlay in atlas.overlays:
        if overlay.raster:
            _draw_raster(axes, overlay.raster)
            _legend(axes, f"{overlay.name}: {overlay.unit.lower()}", overlay.legend, below=True)
        _draw_marks(axes, overlay.marks, view)
    _draw_layer(axes, atlas.cables.segments, routes, view)
    _legend(axes, routes.title, legend)
    axes.set_title(title, loc="left", parse_math=False)
    return chart


def _frames(count: int, backdrop: Backdrop, view: Extent) -> tuple[Figure, list[Axes]]:
    stretch = 1 / np.cos(np.radians((view.south + view.north) / 2))
    tall = stretch * (view.north - view.south) / (view.east - view.west)
    height_in = np.clip(0.75 * _WIDTH_IN * tall, 3, _TALLEST_IN) + 0.8
    chart = Figure(figsize=(_WIDTH_IN, count * height_in), layout="compressed")
    rings = [Path(shapely.get_coordinates(ring), closed=True) for ring in backdrop.coasts]
    land = Path.make_compound_path(*rings)
    frames = list(chart.subplots(count, squeeze=False)[:, 0])
    for axes in frames:
        _draw_raster(axes, backdrop.seabed)
        # `add_patch` would walk every vertex in Python, to widen limits that are set below.
        axes.add_artist(PathPatch(land, fc=palette.LAND, ec=palette.COAST, lw=0.3))
        axes.set(xlim=(view.west, view.east), ylim=(view.south, view.north), aspect=stretch)
        axes.set_facecolor(palette.UNCHARTED)
        axes.xaxis.set_major_formatter(lambda lon, _: _degrees(float(wrap_lon(lon)), "EW"))
        axes.yaxis.set_major_formatter(lambda lat, _: _degrees(lat, "NS"))
        axes.locator_params(nbins=6)
        axes.tick_params(labelsize=8, colors=palette.MUTED)
    return chart, frames


def _degrees(value: float, sides: str) -> str:
    return f"{abs(round(value, 6)):g}°{sides[int(value < 0)] if value % 180 else ''}"


def _draw_raster(axes: Axes, raster: Raster) -> None:
    every = -(-raster.pixels.shape[1] // _MOST_PIXELS_ACROSS)
    pixels = raster.pixels[::every, ::every]
    axes.imshow(
        pixels, extent=astuple(raster.extent), interpolation="nearest", aspect=axes.get_aspect()
    )


def _draw_layer(axes: Axes, segments: gpd.GeoDataFrame, layer: Layer, view: Extent) -> None:
    """One line for each class, lifted between segments and where it leaves the view's edge."""
    points, row = shapely.get_coordinates(segments.geometry, return_index=True)
    points[:, 0] = view.holding(points[:, 0])
    for index, (_, colour) in enumerate(layer.legend):
        own = layer.classes[row] == index
        ends = (np.diff(row[own]) != 0) | (np.abs(np.diff(points[own, 0])) > 180)
        line = np.insert(points[own], np.flatnonzero(ends) + 1, np.nan, axis=0)
        width = 0.9 if len(segments) > 10_000 else 1.8
        axes.plot(*line.T, color=colour, lw=width, solid_capstyle="round")


def _draw_marks(axes: Axes, marks: Iterable[Mark], view: Extent) -> None:
    for mark in marks:
        parts = shapely.get_parts(mark.shape)
        match shapely.get_dimensions(mark.shape):
            case 0:
                ((at,),) = unbroken(parts, view)
                axes.plot(*at, "o", color=mark.colour, ms=mark.size, zorder=3)
                if mark.style == "named":
                    name = axes.annotate(mark.text, at, (0, 6), textcoords="offset points")
                    name.set(ha="center", path_effects=[withStroke(linewidth=3, foreground="w")])
            case 1:
                lines = unbroken(parts, view)
                axes.add_collection(LineCollection(lines, colors=mark.colour, lw=mark.size / 3))
            case _:
                for ring in unbroken(shapely.get_exterior_ring(parts), view):
                    axes.fill(*ring.T, color=mark.colour, alpha=0.4)


def _legend(axes: Axes, title: str, legend: Legend, below: bool = False) -> None:
    lines = [Line2D([], [], color=colour, lw=4, label=name) for name, colour in legend]
    style: dict = {"handles": lines, "frameon": False, "fontsize": 8, "title_fontsize": 9}
    if below:
        axes.figure.legend(title=title, loc="outside lower center", ncols=len(lines), **style)
    else:
        axes.legend(title=fill(title, 24), loc="upper left", bbox_to_anchor=(1, 1), **style)
