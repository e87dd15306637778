"""Trains one fold of a graph folder, on a node that has none of the pipeline's other libraries."""

import argparse
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from marineguard_pipeline.core.errors import InputError, MarineGuardError
from marineguard_pipeline.core.study.network import PAPER_NETWORK, NetworkSettings
from marineguard_pipeline.core.study.tokenizer import PAPER_TOKENIZER, TokenizerSettings
from marineguard_pipeline.graph.format import (
    ALL_BASINS,
    STARTING_CHECKPOINT,
    Fold,
    Graph,
    load_fold,
    load_graph,
)

if TYPE_CHECKING:
    from marineguard_pipeline.neural.tokenizer.encoders import Tokenized

_SCRATCH = "unfinished-training"
_TOKENIZER = "tokenizer."
_SET_BY_THE_GRAPH = ("checkpoint", "pixel_km", "track_km")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m marineguard_pipeline.neural", description=__doc__)
    parser.add_argument("graph", type=Path, metavar="GRAPH_FOLDER")
    parser.add_argument("--fold", default=ALL_BASINS, metavar="NAME", help="the basin to hold out")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--method", choices=("default", "paper"), default="default")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a key of a study's [network] section, such as epochs=50, or of its [tokenizer], "
        "such as tokenizer.finetune=true; may be repeated",
    )
    options = parser.parse_args(arguments)
    if not 0 <= options.seed < 2**63:
        parser.error("--seed must be from 0 to 2**63 - 1")
    try:
        _run(options)
    except MarineGuardError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    return 0


def _run(options: argparse.Namespace) -> None:
    try:
        settings, tokenizer = _settings(options.set, paper=options.method == "paper")
    except ValueError as error:
        raise InputError(f"--set: {error}.") from error
    graph, fold = load_graph(options.graph), load_fold(options.graph, options.fold)
    try:
        options.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {options.output}: {error.strerror}.") from error

    from marineguard_pipeline.neural.checkpoint import save_ensemble
    from marineguard_pipeline.neural.ensemble import train_ensemble

    tokenized = None
    if tokenizer.enabled and graph.tiles:
        tokenized = _tokenize(graph, fold, tokenizer, settings.precision, options)
    ensemble = train_ensemble(
        graph, fold, settings, options.seed, options.output / _SCRATCH, tokenized
    )
    save_ensemble(ensemble, options.output)
    shutil.rmtree(options.output / _SCRATCH)
    if ensemble.searched:
        best = ensemble.members[0].settings
        print(f"Chose learning_rate={best.learning_rate}, physics_weight={best.physics_weight}.")
    for number, member in enumerate(ensemble.members):
        print(
            f"Member {number}: kept epoch {member.best_epoch} of {member.epochs} "
            f"({member.precision}), with validation loss {member.validation_loss:.4g}."
        )
    print(f"Saved in {options.output}." + (" The data are simulated." if graph.simulated else ""))


def _tokenize(
    graph: Graph,
    fold: Fold,
    settings: TokenizerSettings,
    precision: str,
    options: argparse.Namespace,
) -> "Tokenized":
    """Kept until the end, since a GPU would not fit the same encoders again for a resumed run."""
    from marineguard_pipeline.neural.checkpoint import load_tokenized, save_tokenized
    from marineguard_pipeline.neural.resume import fingerprint
    from marineguard_pipeline.neural.tokenizer.encoders import Tokenized
    from marineguard_pipeline.neural.tokenizer.pretraining import fit_encoders

    start = next(options.graph.glob(STARTING_CHECKPOINT), None)
    inputs = (graph, fold, settings, precision, options.seed, start and start.stat().st_mtime)
    kept = options.output / _SCRATCH / fingerprint(inputs)
    with suppress(InputError):
        return load_tokenized(kept)
    encoders, pretraining = fit_encoders(graph, fold, settings, options.seed, precision, start)
    for each in pretraining:
        print(
            f"Pretrained on {each.items} {each.modality} for {each.steps} steps: loss "
            f"{each.first_loss:.3g} to {each.last_loss:.3g}."
        )
    tokenized = Tokenized.of(encoders, graph)
    save_tokenized(tokenized, kept)
    return tokenized


def _settings(pairs: list[str], paper: bool) -> tuple[NetworkSettings, TokenizerSettings]:
    network: dict[str, Any] = dict(PAPER_NETWORK) if paper else {}
    tokenizer: dict[str, Any] = dict(PAPER_TOKENIZER) if paper else {}
    for key, value in map(_setting, pairs):
        section = tokenizer if key.startswith(_TOKENIZER) else network
        section[key.removeprefix(_TOKENIZER)] = value
    return NetworkSettings(**network), TokenizerSettings(**tokenizer)


def _setting(pair: str) -> tuple[str, Any]:
    key, _, text = (part.strip() for part in pair.partition("="))
    kinds = get_type_hints(NetworkSettings) | {
        _TOKENIZER + name: kind
        for name, kind in get_type_hints(TokenizerSettings).items()
        if name not in _SET_BY_THE_GRAPH
    }
    if key not in kinds:
        raise ValueError(f"there is no key {key!r}. The keys: {', '.join(kinds)}")
    kind = kinds[key]
    try:
        if kind is bool:
            return key, {"true": True, "false": False}[text.lower()]
        return key, kind(text) if kind in (int, float) else text
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise ValueError(f"{key} is {text!r}, and must be {wanted}") from None


if __name__ == "__main__":
    sys.exit(main())
