"""The months joined into episodes, a stretch at a time, so that no cut shows in them.

The fixes of episodes that are still going at the end of a stretch are carried into the next. A
stretch that the last build joined is taken over as it is. It writes, for each stretch:
    joined/<key>/closed.parquet            the episodes that ended in it
    joined/<key>/open-<n>.parquet          the fixes that are carried on
    joined/<key>/counts.json               its share of the audit
    episode_tokens.parquet/<n>.parquet     the tokens of those episodes
"""

import os
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from marineguard_pipeline.core.arrays import Indices
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.schemas.table import Table
from marineguard_pipeline.core.schemas.traffic import AUDIT, EPISODES, JOINED, MONTH_AUDIT, TOKENS
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.core.study.months import month_before
from marineguard_pipeline.core.study.traffic import TrafficSettings
from marineguard_pipeline.sources.ais.archive import Part, ShipRange, read_ships, ship_ranges
from marineguard_pipeline.sources.ais.ingest import workers
from marineguard_pipeline.sources.ais.scan import COLUMNS, sampled, write_part
from marineguard_pipeline.traffic.episodes import MAX_TOKENS, find_episodes
from marineguard_pipeline.traffic.stretches import LIVE, Builds, Stretch

Counts = Counter[tuple[str, str]]
"""By month and column of the audit."""
_ROWS_PER_MB = 800
_CLOSED, _COUNTS = "closed.parquet", "counts.json"


def join_episodes(
    spans: list[Stretch], stations: pd.DataFrame, settings: TrafficSettings, builds: Builds
) -> tuple[Counts, int]:
    """Returns the counts for the audit, and how many stretches had to be joined."""
    places, segment_id = Places(stations["lon"], stations["lat"]), stations["segment_id"].to_numpy()
    TOKENS.path(builds.out).mkdir()
    counts: Counts = Counter()
    carried: list[Path] = []
    joined = 0
    for number, span in enumerate(track(spans, "Episodes")):
        name, tokens = JOINED + span.key, f"{TOKENS.name}.parquet/{number:05}.parquet"
        folder = builds.out / name
        if (kept := builds.kept(name)) and (kept_tokens := builds.kept(tokens)):
            shutil.copytree(kept, folder, copy_function=os.link)
            (builds.out / tokens).hardlink_to(kept_tokens)
        else:
            first_id = sum(n for (_, column), n in counts.items() if column != "tokens")
            outputs = folder, builds.out / tokens
            _join(span, carried, first_id, places, segment_id, settings, *outputs)
            joined += 1
        counts.update({(month, column): n for month, column, n in read_json(folder / _COUNTS)})
        carried = sorted(folder.glob("open-*.parquet"))
    if not spans:
        _writer(TOKENS.path(builds.out) / "00000.parquet", TOKENS, "lz4").close()
    return counts, joined


def episode_files(out: Path) -> list[Path]:
    """The `EPISODES` that `join_episodes` left in `out`, in no order of time."""
    return sorted((out / JOINED).glob(f"*/{_CLOSED}"))


def publish_episodes(spans: list[Stretch], out: Path, path: Path, simulated: bool = False) -> None:
    """All that `join_episodes` left in `out`, as one file."""
    label = {"simulated": True} if simulated else {}
    with _writer(path, EPISODES, "zstd", **label) as published:
        for span in spans:
            with pq.ParquetFile(out / JOINED / span.key / _CLOSED) as file:
                for rows in file.iter_batches(500_000):
                    flags = [np.ones(len(rows), bool) for _ in label]
                    published.write(pa.record_batch([*rows.columns, *flags], published.schema))


def audit_of(months: list[Path], counts: Counts) -> pd.DataFrame:
    audit = pd.concat(MONTH_AUDIT.read(month) for month in months)
    for name in AUDIT.names[len(MONTH_AUDIT.names) :]:
        audit[name] = [counts[month, name] for month in audit["month"]]
    return AUDIT.conform(audit)


def _join(
    span: Stretch,
    carried: list[Path],
    next_id: int,
    places: Places,
    segment_id: Indices,
    settings: TrafficSettings,
    folder: Path,
    tokens_path: Path,
) -> None:
    parts = [Part(path) for path in (*carried, *sorted(span.folder.glob("fixes-*.parquet")))]
    live, lanes = _live_minutes(span.folder.parent), workers(settings.memory_limit_mb)
    rows = settings.memory_limit_mb * _ROWS_PER_MB // lanes
    ranges = ship_ranges(_mmsi_sample(parts), rows, lanes) if parts else []
    counts: Counts = Counter()
    folder.mkdir(parents=True)

    def process(ships: ShipRange) -> tuple[pd.DataFrame, pd.DataFrame]:
        (fixes,) = read_ships(parts, (*COLUMNS, "doing", "leg_s", "inside"), ships)
        episodes, tokens, going = find_episodes(fixes, live, settings.gap_minutes, span.end_s)
        if len(going["mmsi"]):
            write_part(going, folder / f"open-{ships[0]}.parquet")
        _, station = places.nearest(episodes["lon"], episodes["lat"])
        return episodes.assign(segment_id=segment_id[station]), tokens

    with (
        ThreadPoolExecutor(lanes) as pool,
        _writer(folder / _CLOSED, EPISODES, "lz4") as episode_file,
        _writer(tokens_path, TOKENS, "lz4") as token_file,
    ):
        # Only a few batches run ahead of the writer, so that memory does not grow with the month.
        waiting = iter(ranges)
        running = [pool.submit(process, ships) for ships in islice(waiting, lanes)]
        while running:
            episodes, tokens = running.pop(0).result()
            running += [pool.submit(process, ships) for ships in islice(waiting, 1)]
            counts += _counted(episodes)
            for table in (episodes, tokens):
                table["episode_id"] += next_id
            next_id += len(episodes)
            episode_file.write_table(_arrow(EPISODES.conform(episodes)))
            token_file.write_table(_arrow(TOKENS.conform(tokens)))
    write_json([[*key, int(n)] for key, n in sorted(counts.items())], folder / _COUNTS)


def _live_minutes(month: Path) -> Indices:
    """Of a month and the one before it, in which its first stretch begins."""
    paths = [month.with_name(month_before(month.name)) / LIVE, month / LIVE]
    return np.concatenate([pq.ParquetFile(p).read()["minute"] for p in paths if p.is_file()])


def _counted(episodes: pd.DataFrame) -> Counts:
    month = episodes["start"].to_numpy().astype("M8[M]").astype(int)
    groups = episodes["fixes"].clip(upper=MAX_TOKENS).groupby([month, episodes["kind"]])
    counts: Counts = Counter()
    for (number, kind), found, tokens in groups.agg(["size", "sum"]).itertuples():
        key = str(np.datetime64(number, "M"))
        counts.update({(key, f"{kind}_episodes"): found, (key, "tokens"): tokens})
    return counts


def _mmsi_sample(parts: list[Part]) -> Indices:
    samples = []
    for part in parts:
        mmsi = pq.ParquetFile(part.path, metadata=part.footer).read(["mmsi"])["mmsi"].to_numpy()
        samples.append(sampled(mmsi))
    return np.concatenate(samples)


def _arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)


def _writer(path: Path, table: Table, compression: str, **further: bool) -> pq.ParquetWriter:
    empty = table.empty().assign(**further)
    text = list(empty.select_dtypes("str"))
    return pq.ParquetWriter(
        path, _arrow(empty).schema, compression=compression, use_dictionary=text
    )
