"""A trained network or ensemble as a folder: weights in safetensors, and all else in JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.neural.hardware import best_device
from marineguard_pipeline.neural.model import Candidate, Ensemble, Network, TrainedNetwork
from marineguard_pipeline.neural.scaling import Column
from marineguard_pipeline.neural.tokenizer.encoders import Design, Encoders, Tokenized

FORMAT_VERSION = 1
_HEADER, _WEIGHTS, _ENSEMBLE = "network.json", "network.safetensors", "ensemble.json"
_ENCODERS, _ENCODER_WEIGHTS, _TOKENS = "encoders.json", "encoders.safetensors", "tokens.safetensors"


def save_ensemble(ensemble: Ensemble, folder: Path) -> None:
    header = {
        "members": len(ensemble.members),
        "searched": ensemble.searched,
        "reads_tokens": ensemble.encoders is not None,
        "simulated": ensemble.members[0].simulated,
    }
    with _writing(folder / _ENSEMBLE, header):
        if ensemble.encoders:
            _save_encoders(ensemble.encoders, folder)
        for number, member in enumerate(ensemble.members):
            save_network(member, folder / f"member_{number}")


def load_ensemble(folder: Path) -> Ensemble:
    with _reading(folder / _ENSEMBLE) as header:
        return Ensemble(
            tuple(load_network(folder / f"member_{n}") for n in range(header["members"])),
            tuple(Candidate(**candidate) for candidate in header["searched"]),
            _load_encoders(folder) if header["reads_tokens"] else None,
        )


def save_tokenized(tokenized: Tokenized, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _TOKENS).write_bytes(safetensors.torch.save(dict(tokenized.tables)))
    _save_encoders(tokenized.encoders, folder)


def load_tokenized(folder: Path) -> Tokenized:
    encoders = _load_encoders(folder)
    return Tokenized(encoders, safetensors.torch.load_file(folder / _TOKENS, str(best_device())))


def _save_encoders(encoders: Encoders, folder: Path) -> None:
    with _writing(folder / _ENCODERS, vars(encoders.design)):
        (folder / _ENCODER_WEIGHTS).write_bytes(safetensors.torch.save(encoders.state_dict()))


def _load_encoders(folder: Path) -> Encoders:
    with _reading(folder / _ENCODERS) as header:
        encoders = Encoders(Design.from_json(header))
        encoders.load_state_dict(safetensors.torch.load_file(folder / _ENCODER_WEIGHTS))
    return encoders.to(best_device())


def save_network(trained: TrainedNetwork, folder: Path) -> None:
    header = {name: value for name, value in vars(trained).items() if name != "network"}
    with _writing(folder / _HEADER, header):
        (folder / _WEIGHTS).write_bytes(safetensors.torch.save(trained.network.state_dict()))


def load_network(folder: Path) -> TrainedNetwork:
    with _reading(folder / _HEADER) as header:
        header["settings"] = NetworkSettings(**header["settings"])
        header["scaling"] = {
            kind: tuple(Column(**column) for column in columns)
            for kind, columns in header["scaling"].items()
        }
        header["tokenizer"] = header["tokenizer"] and Design.from_json(header["tokenizer"])
        network = Network(*(header[key] for key in ("scaling", "settings", "seed", "tokenizer")))
        network.load_state_dict(safetensors.torch.load_file(folder / _WEIGHTS))
    return TrainedNetwork(network.to(best_device()), **header)


@contextmanager
def _writing(path: Path, header: dict[str, Any]) -> Iterator[None]:
    """The header goes first and comes back last, so it never describes other weights."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    yield
    partial = path.with_suffix(".partial")
    versioned = {"format_version": FORMAT_VERSION, **header}
    partial.write_text(json.dumps(versioned, indent=1, default=asdict))
    partial.replace(path)


@contextmanager
def _reading(path: Path) -> Iterator[dict[str, Any]]:
    try:
        header = json.loads(path.read_text())
        if (version := header.pop("format_version")) > FORMAT_VERSION:
            raise InputError(
                f"{path.parent} has network format {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade MarineGuard."
            )
        yield header
    except (OSError, ValueError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        raise InputError(
            f"{path.parent} holds no whole network ({error}). Train it again."
        ) from error
