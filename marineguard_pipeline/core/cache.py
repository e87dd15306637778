"""The folder that all studies share, for what can be fetched again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    chosen = os.environ.get("MARINEGUARD_CACHE") or user_cache_path("marineguard")
    return Path(chosen).expanduser().absolute()
