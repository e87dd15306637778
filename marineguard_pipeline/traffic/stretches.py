"""The months as stretches of time that follow on, and sums over them that a refresh can resume.

A label needs up to a day of track after it. So a month labels its last day only provisionally, and
the next month labels that day again, for good. A new month then changes no earlier one.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.core.study.months import last_day, month_after
from marineguard_pipeline.sources.ais.archive import midnight_s
from marineguard_pipeline.sources.ais.scan import DAY_S
from marineguard_pipeline.sources.files import sha256_of

SETTLED, PROVISIONAL = "settled", "provisional"
LIVE = "live.parquet"


@dataclass(frozen=True)
class Stretch:
    folder: Path
    """Holds its fixes, cells and crossings, if it has any."""
    end_s: int
    key: str
    """Stands for its content and that of all before it, so what is made of them can be kept."""


def stretches(months: list[Path], versions: Mapping[Path, str] | None = None) -> list[Stretch]:
    """From the folders that `build_month` wrote. A version stands for what is read of a folder."""
    heard = {month.name: month for month in months if (month / LIVE).is_file()}
    found, key = [], ""
    for name, month in heard.items():
        ends_s = {SETTLED: midnight_s(last_day(name))}
        if month_after(name) not in heard:
            ends_s[PROVISIONAL] = ends_s[SETTLED] + DAY_S
        for part, end_s in ends_s.items():
            key = sha256_of([key, name, part, versions and versions[month]])[:16]
            found.append(Stretch(month / part, end_s, key))
    return found


@dataclass(frozen=True)
class Builds:
    """The folder that is being built, and the last build, whose work may be taken over."""

    out: Path
    previous: Path | None = None

    def kept(self, name: str) -> Path | None:
        return self.previous / name if self.previous and (self.previous / name).exists() else None


def running_sum(
    spans: list[Stretch],
    file: str,
    columns: list[str],
    builds: Builds | None = None,
    summed: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table,
) -> pd.DataFrame:
    """The stretches' `file`, `summed` and added up. Only those after the last build's are read."""

    def tables(some: list[Stretch]) -> Iterable[pd.DataFrame]:
        paths = (path for span in some for path in span.folder.glob(file))
        return (summed(pd.read_parquet(path)) for path in paths)

    if not (spans and builds):
        return added(tables(spans), columns)
    # The last stretch is provisional, so the sum that is kept stops before it.
    *settled, last = spans
    names = [f"sum-{span.key}.parquet" for span in settled]
    done = max((count for count, name in enumerate(names, 1) if builds.kept(name)), default=0)
    start = [pd.read_parquet(kept) for name in names[:done][-1:] if (kept := builds.kept(name))]
    total = added(chain(start, tables(settled[done:])), columns)
    total.to_parquet(builds.out / names[-1], use_dictionary=False)
    return added(chain([total], tables([last])), columns)


def added(tables: Iterable[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """The sum of tables by their index. One is held at a time."""
    index, sums = pd.Index([], dtype=np.int64), np.zeros((len(columns), 0))
    for table in tables:
        rows = index.get_indexer(table.index)
        new = rows < 0
        rows[new] = len(index) + np.arange(new.sum())
        index = index.append(table.index[new])
        sums = np.pad(sums, ((0, 0), (0, new.sum())))
        for total, name in zip(sums, columns, strict=True):
            total[rows] += table[name].to_numpy()
    return pd.DataFrame(sums.T, index, columns).sort_index()
