"""The manifest, which says how the results were made."""

from functools import partial
from importlib.metadata import version

from marineguard_pipeline.core.store import FORMAT_VERSION, write_json
from marineguard_pipeline.core.study.keys import flatten
from marineguard_pipeline.orchestration.staleness import label, shown
from marineguard_pipeline.orchestration.step import Metadata, Need, Step, Work

_LIBRARIES = (
    *("marineguard", "dagster", "duckdb", "geopandas", "numpy", "pandas", "pyproj"),
    *("scikit-learn", "scipy", "torch", "xarray"),
)


def step(others: list[Step]) -> Step:
    return Step(
        "manifest",
        "results",
        "Input hashes, settings, versions, warnings and seconds per asset: results/manifest.json.",
        partial(_manifest, others),
        package="reports",
        needs=tuple(Need(step.name, every_build=True) for step in others),
        settings=("name", "corridors"),
    )


def _manifest(steps: list[Step], work: Work) -> Metadata:
    study = work.study
    receipts = {
        label(step.name, key): receipt
        for step in steps
        for key in step.keys
        if (receipt := work.store.receipt(step.name, key))
    }
    inputs = {file: digest for r in receipts.values() for file, digest in r.inputs.files.items()}
    seconds = {name: receipt.seconds for name, receipt in receipts.items()}
    manifest = {
        "format_version": FORMAT_VERSION,
        "study": study.name,
        "simulated": study.simulated,
        "as_of": work.as_of if study.fault_sources else study.as_of,
        "inputs": dict(sorted(inputs.items())),
        "settings": {name: shown(value, study) for name, value in flatten(study)},
        "versions": {library: version(library) for library in _LIBRARIES},
        "warnings": [warning for receipt in receipts.values() for warning in receipt.warnings],
        "seconds": seconds,
    }
    write_json(manifest, work.results / "manifest.json")
    return {"input_files": len(inputs), "seconds_in_all": sum(seconds.values())}
