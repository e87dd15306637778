"""The project's identifiers as a reader would say them."""

from collections.abc import Iterable

_WORDS = {
    "chosen": "the chosen model",
    "blend": "a blend of the learned models",
    "marineguard": "the graph network",
    "prior": "the physical prior",
    "poisson": "Poisson regression",
    "lightgbm": "LightGBM",
    "depth": "depth alone",
    "landing_distance": "distance to a landing alone",
    "gcn": "GCN",
    "gat": "GAT",
    "graphsage": "GraphSAGE",
    "vanilla_hgt": "vanilla HGT",
    "temporal": "later years",
    "anchor": "anchors",
    "other_human": "dredging and works",
    "geohazard": "landslides and flows",
    "background": "components, installation",
    "runout": "landslide flow",
    "ais": "AIS",
    "ocean": "ocean fields",
    "sediment": "seabed samples",
}


def words(name: object) -> str:
    """A name that is not listed loses its underscores, and is otherwise as it was."""
    return _WORDS.get(str(name), str(name).replace("_", " "))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def label(name: object) -> str:
    """For a legend or a table's row."""
    return sentence(words(name).removeprefix("the ").removeprefix("a "))


def listed(names: Iterable[str]) -> str:
    *most, last = map(words, names)
    return f"{', '.join(most)} and {last}" if most else last


def percent(share: float) -> str:
    """Never rounds some to none, or most to all."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"
