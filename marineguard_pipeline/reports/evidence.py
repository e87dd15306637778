"""How the models did on faults that they never saw, in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from marineguard_pipeline.core.schemas.evaluation import (
    ABLATIONS,
    BLEND,
    CHOSEN,
    NETWORK,
    POOLED,
    TEMPORAL,
)
from marineguard_pipeline.reports.words import listed, percent, sentence, words

_SIGNIFICANCE = 0.05
_AUC = "Mean AUC (0.5 is chance, 1 is perfect)"
_SCORES = ["auc_mean", "auc_shallow", "ap", "capture_top5", "observed_over_expected"]


@dataclass(frozen=True)
class Training:
    """What the models knew when they were last trained and judged. Days are as 2024-12-31."""

    as_of: str
    first_day: str
    last_day: str
    located_faults: int
    complete: bool
    """Whether the list holds every fault."""


class Contest(NamedTuple):
    verdict: str
    detail: str


@dataclass(frozen=True)
class Evidence:
    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    training: Training
    figures: Mapping[str, bytes]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each model that was judged, best first. `later_auc` is of the later years."""
        values = self.metrics.pivot(index="model", columns=["fold", "metric"], values="value")
        later = values.get((TEMPORAL, "auc"), float("nan"))
        table = values[POOLED].reindex(columns=_SCORES).assign(later_auc=later)
        table = table[~table.index.isin(list(ABLATIONS))].dropna(subset="auc_mean")
        return table.sort_values("auc_mean", ascending=False, kind="stable")

    @property
    def tested(self) -> bool:
        return CHOSEN in self.scores.index

    @property
    def capture(self) -> str:
        share = self.scores.capture_top5[CHOSEN]
        return (
            f"In waters that the model had not seen, {percent(share)} of past faults lay on the 5% "
            "of kilometres that it rated worst. Chance would put 5% there."
        )

    @property
    def contest(self) -> Contest:
        """The chosen model against the best baseline, whichever wins."""
        auc = self.scores.auc_mean
        # A model with the very same score is the one that was chosen.
        rivals = auc[auc != auc[CHOSEN]].drop([NETWORK, BLEND], errors="ignore")
        if rivals.empty:
            return Contest("No baseline could be compared.", "There were too few faults.")
        best, *others = rivals.index
        if rivals[best] < auc[CHOSEN]:
            clear = (self._tests.p_holm.reindex(rivals.index) < _SIGNIFICANCE).all()
            return Contest(
                "The chosen model ranked segments better than every baseline."
                if clear
                else "No baseline ranked segments better than the chosen model.",
                f"{_AUC}: {auc[CHOSEN]:.3f}, against {rivals[best]:.3f} for {words(best)}; "
                f"{self._gap(best)}.",
            )
        also = [name for name in others if rivals[name] > auc[CHOSEN]]
        return Contest(
            f"{sentence(words(best))} ranked segments better than the chosen model.",
            f"{_AUC}: {rivals[best]:.3f} against {auc[CHOSEN]:.3f}; {self._gap(best)}."
            + (f" {sentence(listed(also))} also did better." if also else ""),
        )

    @property
    def findings(self) -> list[str]:
        own, tests = self.scores.loc[CHOSEN], self._tests.dropna(subset="p_holm")
        clear = tests.p_holm < _SIGNIFICANCE
        found = [self.capture, " ".join(self.contest)]
        found += [
            f"{saying} {listed(tests.index[which])}."
            for saying, which in {
                "By mean AUC, it clearly beats": clear & (tests.delta > 0),
                "It is clearly beaten by": clear & (tests.delta < 0),
                "These faults cannot tell it from": ~clear,
            }.items()
            if which.any()
        ]
        found += [f"No paired test: {note}." for note in self._tests.note.dropna().unique()]
        if pd.notna(own.auc_shallow):
            found.append(
                f"Within water under 1,000 m, where depth is less of a clue, its AUC is "
                f"{own.auc_shallow:.2f}. Chance is 0.50."
            )
        if pd.notna(own.observed_over_expected):
            found.append(
                f"Located faults were {own.observed_over_expected:.2f} times as many as it "
                "expected the list to hold."
            )
        return found

    @property
    def _tests(self) -> pd.DataFrame:
        tests = self.comparisons
        return tests[(tests.model == CHOSEN) & (tests.metric == "auc_mean")].set_index("baseline")

    def _gap(self, rival: str) -> str:
        p_holm = self._tests.p_holm.get(rival)
        if p_holm is None or pd.isna(p_holm):
            return "the gap is untested"
        return "a gap " + ("beyond chance" if p_holm < _SIGNIFICANCE else "that could be chance")
