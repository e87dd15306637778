"""A figure for the default method, and one for each of the paper's cases."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.schemas.severity import CATEGORIES, PEAKS
from marineguard_pipeline.reports.charts import new_chart
from marineguard_pipeline.reports.palette import COLOURS, MUTED, RULE, WATER
from marineguard_pipeline.reports.words import words

_SCORES = {"accuracy": "accuracy", "macro_f1": "macro F1", "severe_recall": "High/Extreme recall"}
_MAPS = {
    "diameter_mm": ("peak_drag", "Diameter (mm)"),
    "density_kg_m3": ("peak_lift", "Density (kg/m³)"),
    "cover_ratio": ("index", "Cover ratio"),
}


def held_out(predictions: pd.DataFrame) -> Figure:
    peaks = predictions.target.unique()
    title = "Default method on held-out sources; dashes: a factor of two"
    chart, panels = new_chart(title, len(peaks), 4.6)
    for axes, peak in zip(panels, peaks, strict=True):
        _agreement(axes, predictions[predictions.target == peak], "N/m", words(peak))
    return chart


def targets(loads: pd.DataFrame, unit: str) -> Figure:
    chart, (axes,) = new_chart("C1. The size of each reported load", 1)
    sizes = {name: np.log10(own[own.abs() > 0].abs()) for name, own in loads.items()}
    sizes = {name: own for name, own in sizes.items() if own.nunique() > 1}
    axes.violinplot(list(sizes.values()), showextrema=False)
    labels = [f"{words(name)}\n{len(own)} records" for name, own in sizes.items()]
    axes.boxplot(list(sizes.values()), widths=0.08, tick_labels=labels, flierprops={"ms": 2})
    axes.locator_params("y", integer=True)
    axes.yaxis.set_major_formatter("$10^{{{x:g}}}$")
    axes.set_ylabel(f"Absolute load ({unit})")
    return chart


def selected(candidates: pd.DataFrame, predictions: pd.DataFrame) -> Figure:
    chosen = candidates[candidates.selected]
    title = "C2. Selected models on held-out sources; dashes: a factor of two"
    chart, (*panels, scores) = new_chart(title, len(chosen) + 1, 4, 3.3 * (len(chosen) + 1))
    for axes, row in zip(panels, chosen.to_dict("records"), strict=True):
        name = f"{words(row['target'])}\n{row['model']}, {row['transform']}"
        name += "" if row["passed"] else " (fails filter)"
        _agreement(axes, predictions[predictions.target == row["target"]], row["unit"], name)
    names = {
        "spearman": "Spearman",
        "factor_of_two": "within 2×",
        "mae": f"MAE ({chosen.unit.iloc[0]})",
    }
    table = chosen.set_index("target")[list(names)].rename(columns=names, index=words)
    # The columns have different scales, so each is shaded against its own largest.
    _cells(
        scores,
        table.rename(index=lambda name: name.replace(" ", "\n")),
        figure,
        table.abs().max().to_numpy(),
    )
    return chart


def indices(table: pd.DataFrame, thresholds: Sequence[float]) -> Figure:
    title = "C3. The index out of fold; lines: the categories' thresholds"
    chart, (*panels, spread, counts) = new_chart(title, 4, 4, 14)
    for axes, definition in zip(panels, ("peak-mean", "peak-max"), strict=True):
        own = table[table.definition == definition]
        for threshold in thresholds:
            axes.axhline(threshold, color=RULE, lw=0.8)
            axes.axvline(threshold, color=RULE, lw=0.8)
        axes.plot(own.observed, own.predicted, ".", color=COLOURS[0], alpha=0.6)
        axes.set(title=definition, xlabel="Observed (0 to 1)", ylabel="Predicted (0 to 1)")
        axes.set(xlim=(0, 1.02), ylim=(0, 1.02), aspect=1)
    own, sides = table[table.definition == "peak-mean"], ("observed", "predicted")
    for side, colour in zip(sides, COLOURS, strict=False):
        spread.hist(own[side], 10, range=(0, 1), histtype="step", color=colour, lw=1.5)
    spread.set(xlabel="Peak-mean index (0 to 1)", ylabel="Records")
    tally = pd.DataFrame({side: own[f"{side}_category"].value_counts() for side in sides})
    _bars(counts, tally.reindex(CATEGORIES).fillna(0))
    counts.set_xlabel("Records")
    return chart


def categories(table: pd.DataFrame, weightings: pd.DataFrame, bootstrap: pd.DataFrame) -> Figure:
    chart, (counts, weights, ends) = new_chart("C4. Categories by the peak-mean index", 3, 4.6, 14)
    own = table[table.definition == "peak-mean"]
    confusion = pd.crosstab(own.observed_category, own.predicted_category)
    confusion = confusion.reindex(index=CATEGORIES, columns=CATEGORIES, fill_value=0)
    _cells(counts, confusion, "{:.0f}".format, confusion.to_numpy().max())
    counts.set(title="Records", xlabel="Predicted", ylabel="Observed")
    named = weightings.drag_weight.astype(str) + " | " + weightings.thresholds
    _cells(weights, weightings.set_index(named)[list(_SCORES)].rename(columns=_SCORES))
    weights.set_title("Drag weight | thresholds")
    names = bootstrap.metric.map(words) + np.where(bootstrap.ci_low.isna(), "\n(no interval)", "")
    ends.plot(bootstrap.value, names, "o", color=COLOURS[0])
    ends.hlines(names, bootstrap.ci_low, bootstrap.ci_high, color=COLOURS[0])
    ends.set(title="95% intervals over sources", xlabel="Score (0 to 1)", xlim=(-0.02, 1.02))
    ends.invert_yaxis()
    return chart


def gaps(table: pd.DataFrame) -> Figure:
    chart, (axes,) = new_chart("C5. Category scores under each treatment of missing predictors", 1)
    named = [
        f"{r.setting}\n{r.predictors} predictors, {r.records} pairs" for r in table.itertuples()
    ]
    _bars(axes, table.set_axis(named)[list(_SCORES)].rename(columns=_SCORES))
    axes.set(xlabel="Score (0 to 1)", xlim=(0, 1))
    return chart


def splits(table: pd.DataFrame) -> Figure:
    chart, panels = new_chart("C6. The same models under grouped and random folds", 2)
    names = {"spearman": "Spearman correlation", "factor_of_two": "Share within a factor of two"}
    for axes, (score, name) in zip(panels, names.items(), strict=True):
        _bars(axes, _wide(table, "target", "split", score))
        axes.set(xlabel=name, xlim=(min(0, table[score].min()), 1))
    return chart


def groups(ablation: pd.DataFrame, importances: pd.DataFrame) -> Figure:
    chart, (scores, shares) = new_chart(
        "C7. Groups of predictors: association, not cause", 2, 4.4, 12
    )
    _cells(scores, _wide(ablation, "group", "target", "spearman"))
    scores.set_title("Pooled Spearman correlation from each group alone")
    _bars(shares, _wide(importances, "group", "target", "importance"))
    shares.set_xlabel("Share of importance")
    return chart


def responses(table: pd.DataFrame) -> Figure:
    swept = list(table.against.unique())
    chart, panels = new_chart("C8. Slices with all else at its median", len(swept), 4, 13)
    for axes, against in zip(panels, swept, strict=True):
        shown, label = _MAPS[against]
        grid = table[table.against == against].pivot_table(shown, "value", "velocity_m_s")
        wide = shown != "index" and grid.max(axis=None) > 5 * grid.min(axis=None) > 0
        mesh = axes.pcolormesh(grid.columns, grid.index, grid, norm="log" if wide else None)
        unit = "" if shown == "index" else f" ({table.unit.iloc[0]})"
        chart.colorbar(mesh, ax=axes, label=words(shown) + unit)
        axes.set(xlabel="Speed (m/s)", ylabel=label)
        for scale, axis, values in (
            (axes.set_xscale, axes.xaxis, grid.columns),
            (axes.set_yscale, axes.yaxis, grid.index),
        ):
            if values.max() > 10 * values.min() > 0:
                scale("log")
                axis.set_major_formatter("{x:g}")
    return chart


def scenarios(table: pd.DataFrame, thresholds: Sequence[float]) -> Figure:
    chart, (loads, index) = new_chart("C9. Quantile scenarios by the paper's method", 2, 4.4, 11)
    for peak, colour, marker in zip(PEAKS, COLOURS, "os", strict=False):
        loads.plot(table[peak], table.scenario, marker, color=colour, label=words(peak))
    loads.set(xscale="log", xlabel=f"Load ({table.unit.iloc[0]})", ylim=(len(table) - 0.5, -0.5))
    loads.grid(axis="y", color=RULE)
    loads.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    bars = index.barh(range(len(table)), table["index"], color=WATER)
    index.bar_label(bars, table.category, label_type="center")
    for threshold in thresholds:
        index.axvline(threshold, color=MUTED, lw=0.8, ls=":")
    index.set(xlabel="Peak-mean index", xlim=(0, 1), ylim=loads.get_ylim(), yticks=[])
    return chart


def _wide(table: pd.DataFrame, rows: str, columns: str, values: str) -> pd.DataFrame:
    wide = table.pivot(index=rows, columns=columns, values=values)
    ordered = wide.loc[table[rows].unique(), table[columns].unique()]
    return ordered.rename(index=words, columns=words)


def _agreement(axes: Axes, predictions: pd.DataFrame, unit: str, title: str) -> None:
    sizes = predictions[["observed", "predicted"]].abs()
    ends = np.array([sizes[sizes > 0].min(axis=None) / 2, sizes.max(axis=None) * 2])
    axes.loglog(sizes.observed, sizes.predicted, ".", color=COLOURS[0], ms=4, alpha=0.6)
    for factor, style in ((1, "-"), (2, "--"), (0.5, "--")):
        axes.plot(ends, factor * ends, style, color=MUTED, lw=0.7)
    size = ", absolute" * bool((predictions[["observed", "predicted"]] < 0).any(axis=None))
    axes.set(xlabel=f"Observed ({unit}{size})", ylabel=f"Predicted ({unit}{size})")
    axes.set(xlim=ends, ylim=ends, aspect=1)
    axes.set_title(title, size=10)
    axes.minorticks_off()


def _bars(axes: Axes, table: pd.DataFrame) -> None:
    height = 0.8 / table.shape[1]
    for place, (name, values) in enumerate(table.items()):
        rows = np.arange(len(table)) + (place + 0.5) * height - 0.4
        axes.barh(rows, values, height, label=name, color=COLOURS[place])
    axes.set_yticks(range(len(table)), table.index)
    axes.invert_yaxis()
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=table.shape[1], frameon=False)


def _cells(
    axes: Axes,
    table: pd.DataFrame,
    form: Callable[[float], str] = "{:.2f}".format,
    top: float | Array = 1,
) -> None:
    values = table.to_numpy(float)
    # The darkest blue would hide black figures.
    axes.imshow(values / top, cmap="Blues", vmin=0, vmax=1.7, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        axes.text(column, row, "" if np.isnan(value) else form(value), ha="center", va="center")
    axes.set_xticks(range(table.shape[1]), [name.replace(" ", "\n") for name in table.columns])
    axes.set_yticks(range(len(table)), table.index)
