"""The AIS files, read once."""

from functools import partial
from pathlib import Path
from statistics import median

from marineguard_pipeline.core.study.months import last_day
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import ais_download, downloads
from marineguard_pipeline.orchestration.step import Check, Metadata, Step, Work

_COLLAPSE = 0.5
_USUAL_OF_MONTHS = 6


def steps(study: Study) -> list[Step]:
    return [
        Step(
            "ais_files",
            "traffic",
            "The AIS files as Parquet, in a folder for each month. Only new and changed files are "
            "read. A damaged file fails its own months in ais_month.",
            _files,
            package="sources",
            needs=downloads.needs(study, "ais"),
            settings=("sources.ais", "as_of"),
            values={"months": tuple(months_of(study))},
            checks=(
                Check("volume_holds", "No month's rows fall below half the usual.", _collapse),
            ),
        ),
    ]


def months_of(study: Study) -> list[str]:
    assert study.sources.ais
    return study.sources.ais.month_range.keys(study.as_of)


def _files(work: Work) -> Metadata:
    from marineguard_pipeline.sources.ais.ingest import ingest
    from marineguard_pipeline.sources.download.ais import on_disk

    study, source = work.study, work.study.sources.ais
    assert source
    digests = {path: work.files.digest(str(path)) for path in work.local(source.path)}
    months, borrower = months_of(study), str(work.out)
    published = ais_download.published(work, months) if source.service else {}
    listed = {Path(file.name): file for files in published.values() for file in files}
    files, read = ingest(
        digests | {name: file.sha256 for name, file in listed.items()},
        source,
        study.as_of,
        work.out,
        work.previous,
        study.traffic.memory_limit_mb,
        remote={name: partial(on_disk, source, file, borrower) for name, file in listed.items()},
        unpublished=[month for month in months if not published.get(month)],
        scratch=work.scratch,
    )
    return {
        "files": len(files),
        "files_read": read,
        "files_failed": sum(file.failure is not None for file in files),
        "rows": sum(file.rows for file in files),
    }


def _collapse(work: Work) -> str | None:
    from marineguard_pipeline.sources.ais.archive import rows_in

    months, as_of = months_of(work.study), work.study.as_of
    daily: list[float] = []
    thin, empty = [], []
    for month in months:
        days = min(last_day(month), as_of or last_day(month)).day
        rows = rows_in(work.out, month) / days
        if not rows:
            empty.append(month)
            continue
        if daily and rows < _COLLAPSE * (usual := median(daily[-_USUAL_OF_MONTHS:])):
            thin.append(f"{month} has {rows / usual:.0%} of the usual rows a day.")
        daily.append(rows)
    if empty:
        listed = ", ".join(empty) if len(empty) < 4 else f"{empty[0]} first, {empty[-1]} last"
        thin.append(
            f"{len(empty)} of {len(months)} months have no rows, so are unobserved ({listed})."
        )
    return " ".join(thin) or None
