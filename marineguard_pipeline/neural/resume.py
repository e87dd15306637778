"""What a training that is killed leaves behind, so that the next one goes on from there."""

import hashlib
import json
import os
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
from torch import Tensor


@dataclass(frozen=True)
class Snapshot:
    """A training between two epochs, as one safetensors file with JSON in its header."""

    tensors: dict[str, dict[str, Tensor]]
    """In named groups."""
    facts: dict[str, Any]

    def save(self, path: Path) -> None:
        flat = {
            f"{group}/{name}": tensor
            for group, tensors in self.tensors.items()
            for name, tensor in tensors.items()
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        with partial.open("wb") as file:
            file.write(safetensors.torch.save(flat, {"facts": json.dumps(self.facts)}))
            file.flush()
            os.fsync(file.fileno())  # The machine itself may be what dies.
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> "Snapshot | None":
        """None if there is no whole one, and the training then starts anew."""
        tensors: dict[str, dict[str, Tensor]] = {}
        try:
            with safetensors.safe_open(path, "pt") as file:
                for key in file.keys():  # noqa: SIM118
                    group, name = key.split("/", 1)
                    tensors.setdefault(group, {})[name] = file.get_tensor(key).clone()
                return cls(tensors, json.loads(file.metadata()["facts"]))
        except (FileNotFoundError, safetensors.SafetensorError):
            return None


def fingerprint(value: Any) -> str:
    """Of arrays and plain values, however they are nested in dataclasses, dicts and tuples."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        value = tuple(value.items())
    if isinstance(value, np.ndarray):
        content = f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, tuple | list):
        content = " ".join(map(fingerprint, value)).encode()
    else:
        content = repr(value).encode()
    return hashlib.sha256(content).hexdigest()[:32]
