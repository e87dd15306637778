"""The Dagster code location: the study in `MARINEGUARD_STUDY`, else the demo."""

import os

from marineguard_pipeline.api import open_study
from marineguard_pipeline.orchestration.code_location import build_definitions

defs = build_definitions(lambda: open_study(os.environ.get("MARINEGUARD_STUDY") or None))
