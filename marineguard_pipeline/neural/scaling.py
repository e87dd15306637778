"""Raw features, with NaN for unknown, to bounded inputs. Fitted on training nodes alone."""

from dataclasses import dataclass

import numpy as np

from marineguard_pipeline.core.arrays import Array, Mask
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.graph.format import RELATIONS, Graph, Nodes

MOST_DEVIATIONS = 5.0
"""Every standard score is clipped to this: of a feature, a pixel or a token."""


@dataclass(frozen=True)
class Column:
    """A weight that training never moved is noise, so an input that never varied stays at zero."""

    name: str
    low: float = 0.0
    high: float = 0.0
    mean: float = 0.0
    deviation: float = 1.0
    flag_unknown: bool = False
    """Whether training saw this column both known and unknown."""


Scaling = dict[str, tuple[Column, ...]]
"""The columns of each node type that training saw. The network ignores any other type."""


def fit_scaling(graph: Graph, train: Mask) -> Scaling:
    scaling = {}
    for relation, kind in RELATIONS.items():
        edges, nodes = graph.edges[relation], graph.nodes[kind]
        seen = train if kind == "cable" else np.unique(edges.source[train[edges.target]])
        features = nodes.features[seen]
        if len(features):
            scaling[kind] = tuple(map(_fit_column, nodes.names, features.T))
    return scaling


def _fit_column(name: str, values: Array) -> Column:
    known = values[np.isfinite(values)].astype(np.float64)
    if not len(known):
        return Column(name)
    # Quantiles of the distinct values drop a wild reading, yet keep a flag that is rarely set.
    low, high = np.quantile(np.unique(known), [0.005, 0.995], method="nearest").tolist()
    known = known.clip(low, high)
    mean, deviation = (low, 1.0) if low == high else (float(known.mean()), float(known.std()))
    return Column(name, low, high, mean, deviation, flag_unknown=len(known) < len(values))


def input_width(columns: tuple[Column, ...]) -> int:
    return 1 + len(columns) + sum(column.flag_unknown for column in columns)


def scale(nodes: Nodes, columns: tuple[Column, ...]) -> Array:
    """[nodes, input width] A one, then each column's standard score and its flag for unknown."""
    if lacking := [column.name for column in columns if column.name not in nodes.names]:
        raise InputError(
            f"The network was trained on features that this graph lacks: {', '.join(lacking)}. "
            "Build the graph from the same sources, or train again."
        )
    inputs = [np.ones(len(nodes.features), np.float32)]
    for column in columns:
        values = nodes.features[:, nodes.names.index(column.name)].astype(np.float64)
        scores = (values.clip(column.low, column.high) - column.mean) / column.deviation
        scores = np.nan_to_num(scores).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        inputs.append(scores.astype(np.float32))
        if column.flag_unknown:
            inputs.append(np.isnan(values).astype(np.float32))
    return np.stack(inputs, axis=1)
