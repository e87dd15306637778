"""Latitude and longitude from a table, each in one column or in several side by side.

Which columns make up an angle is told by what they hold, as well as by their titles.
"""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import pandas as pd

from marineguard_pipeline.core.limits import Limit
from marineguard_pipeline.core.positions import HEMISPHERES, Axis, with_plain_marks
from marineguard_pipeline.sources.body import sheet_below
from marineguard_pipeline.sources.rows import Header, cell_text
from marineguard_pipeline.sources.sheet import CLUE_ROWS, Sheet

AXES: dict[Axis, str] = {
    "latitude": r"\blat(itude)?\b",
    "longitude": r"\b(lon|long|lng|longitude)\b",
}
BARE_AXES: dict[Axis, str] = {"latitude": "^y$", "longitude": "^x$"}
"""Only where nothing is called latitude: beside that, X and Y are projected."""

_DEGREES = r"\b(d+|deg\w*|grad|d+m+s*)\b"
_SUBDIVISION = r"\b(m+|s+|mins?|minute[sn]?|se[ck]s?|se[ck][ou]nd\w*)\b"
_COMPASS = r"\b([nsew]|north|south|east|west)\b"
# Words that say how an angle is written, and not which angle it is.
_FORM = "|".join(
    [_DEGREES, _SUBDIVISION, _COMPASS, r"\b(de[cz]\w*|h|hem\w*|dir\w*|ns|e[wo]|o|or|in|wgs)\b"]
)
_WHOLE = r"[-+−NSEW]?\s*\d+([.,]0*)?\s*[°º'′’]?\s*[NSEW]?"
_HAS_LETTER = r"^[NSEW]\W*\d|\d\W*[NSEW]"


def words(cell: Any) -> str:
    """A title in lower case, without accents, digits and punctuation."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", cell_text(cell)))
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower()))


def first_titled(titles: list[str], pattern: str) -> int | None:
    return next((at for at, title in enumerate(titles) if re.search(pattern, title)), None)


def axes_of(header: Header) -> dict[Axis, str] | None:
    """`AXES` or `BARE_AXES`, if the header has a column for each of them."""
    titles = list(map(words, header.titles))
    for axes in (AXES, BARE_AXES):
        if len({first_titled(titles, name) for name in axes.values()} - {None}) == 2:
            return axes
    return None


def every_column(header: Header, limit: Limit, named: Mapping[str, int] = {}) -> Sheet:
    """As `"0"`, `"1"`..., and some under a name as well."""
    return sheet_below(header, {str(at): at for at in range(len(header.titles))} | {**named}, limit)


def positions(
    sheet: Sheet, header: Header, *, skip_bad: bool = False
) -> tuple[pd.Series, pd.Series]:
    """Latitude and longitude from `every_column`. NaN where blank."""
    if not (axes := axes_of(header)):
        sheet.refuse(header.line, "latitude and longitude need a column each. Name them so")
    angles = [_Angle(sheet, header, axis, name) for axis, name in axes.items()]
    if len({len(angle.parts) for angle in angles}) > 1 or all(a.is_off_centre() for a in angles):
        sheet.refuse(
            header.line,
            "it is not clear which columns make up a position. Call them Lat deg, Lat min, N/S, "
            "Lon deg, Lon min and E/W",
        )
    lat, lon = (
        sheet.holding(angle.text().to_frame(angle.axis)).degrees(
            angle.axis, angle.axis, skip_bad=skip_bad
        )
        for angle in angles
    )
    for line in () if skip_bad else lat.index[lat.isna() != lon.isna()][:1]:
        sheet.refuse(line, "it has half a position. Give both latitude and longitude, or neither")
    return lat, lon


class _Angle:
    def __init__(self, sheet: Sheet, header: Header, axis: Axis, name: str) -> None:
        self.sheet, self.header, self.axis, self.name = sheet, header, axis, name
        self.titles = list(map(words, header.titles))
        start = self._start()
        self.qualifier = self._qualifier(start)
        self.parts = self._parts(start)
        near = sorted(range(len(self.titles)), key=lambda at: abs(at - self.parts[-1] - 0.4))
        self.letters = next(
            (
                at
                for at in near
                if (self._belongs(at) or at == self.parts[-1] + 1) and self._holds_letters(at)
            ),
            None,
        )

    def text(self) -> pd.Series:
        """Each row's angle, as it would be written in one cell."""
        text = self._joined()
        unlettered = text.notna() & ~text.str.contains(_HAS_LETTER)
        negative = text.str.match("[-−]")
        if self.letters is not None:
            letters = self._cells(self.letters)
            letters = letters.map(
                {given: with_plain_marks(given) for given in letters.dropna().unique()}
            )
            letters = self._without_o(letters.astype("str"), self.letters)
            self._refuse(unlettered & ~negative & letters.isna(), "has no hemisphere. Fill it in")
            said_twice = negative & letters.isin(["S", "W"])
            return text.mask(unlettered & ~said_twice, text + " " + letters.fillna(""))
        text = self._without_o(text, self.parts[0])
        if negative.any() and len(self.parts) > 1:
            zero = text.str.match(r"-?0+([.,]0*)?\D* .*[1-9]") & unlettered
            if not (zero & negative).any():
                self._refuse(zero, "could be on either side of 0°. Add a column for the hemisphere")
        titled = {word[0].upper() for word in re.findall(_COMPASS, self.titles[self.parts[0]])}
        titled &= set(HEMISPHERES[self.axis])
        if titled in ({"S"}, {"W"}) and not negative.any():
            return text.mask(unlettered, text + f" {titled.pop()}")
        return text

    def is_off_centre(self) -> bool:
        """Whether the title stands over the minutes, with the degrees to their left."""
        at, title = self.parts[0], self.titles[self.parts[0]]
        of_minutes = re.search(r"\bmin", title) and not re.search(_DEGREES, title)
        untitled = at > 0 and not self.titles[at - 1] and self._holds(at - 1, _WHOLE)
        return bool(of_minutes or untitled) and self._holds(at, r"[\d.,]+'?")

    def _start(self) -> int:
        """Lists also give radians, differences and other datums: the plain title is the one."""
        firsts: dict[str, int] = {}
        for at, title in enumerate(self.titles):
            if re.search(self.name, title):
                firsts.setdefault(self._qualifier(at), at)
        at, *others = firsts.values()
        if others and "" not in firsts:
            self.sheet.refuse(
                self.header.line,
                f"{self.header.titles[at]!r} and {self.header.titles[others[0]]!r} could each be "
                f"the {self.axis}. Give one position a row, and call its column {self.axis}",
            )
        return firsts.get("", at)

    def _parts(self, start: int) -> list[int]:
        """The columns of degrees, minutes and seconds."""
        width = len(self.titles)
        parts = [start + 1 if start + 1 < width and self._holds_letters(start) else start]
        for at in range(parts[0] + 1, width):
            title = self.titles[at]
            if len(parts) == 3 or not self._belongs(at):
                break
            if self._holds(at, r"[^\w]+|º") or (len(parts) == 1 and self._holds_letters(at)):
                continue
            own = not title or (re.search(self.name, title) and not re.search(r"\bd[de]", title))
            if not (
                (own or re.search(_SUBDIVISION, title))
                and self._holds(parts[-1], _WHOLE)
                and self._holds(at, r"[-−]?[\d.,]+\D*")
            ):
                break
            parts.append(at)
        return parts

    def _joined(self) -> pd.Series:
        degrees, *finer = map(self._cells, self.parts)
        if not finer:
            return degrees
        half = degrees.isna() != finer[0].isna()
        self._refuse(half, "lacks its degrees or its minutes. Fill them in")
        for part in finer:
            # A spreadsheet cannot hold -0, so the minutes may carry the sign.
            signed = part.str.match("[-−]") & ~degrees.str.match("[-−]")
            degrees = degrees.mask(signed, "-" + degrees) + " " + part.str.lstrip("-−").fillna("")
        return degrees

    def _without_o(self, text: pd.Series, at: int) -> pd.Series:
        """O is east in German and west in French: it is the side that the column does not name."""
        if self.axis == "latitude" or not text.str.endswith("O").any():
            return text
        named = set(text.str[-1].dropna()) | set(self.titles[at].upper().split())
        others = set(HEMISPHERES[self.axis]) - named
        return text.str.replace("O$", others.pop(), regex=True) if len(others) == 1 else text

    def _qualifier(self, at: int) -> str:
        return " ".join(re.sub(f"{self.name}|{_FORM}", "", self.titles[at]).split())

    def _belongs(self, at: int) -> bool:
        return self._qualifier(at) in ("", self.qualifier)

    def _cells(self, at: int) -> pd.Series:
        return self.sheet.text(str(at)).str.upper()

    def _sample(self, at: int) -> pd.Series:
        return self.sheet.text(str(at)).dropna().head(CLUE_ROWS).str.upper()

    def _holds(self, at: int, pattern: str) -> bool:
        return self._sample(at).str.fullmatch(pattern).mean() > 0.5

    def _holds_letters(self, at: int) -> bool:
        letters = set(HEMISPHERES[self.axis]) | ({"O"} if self.axis == "longitude" else set())
        given = self._sample(at)
        return (
            given.isin([t for t in given.unique() if with_plain_marks(t) in letters]).mean() > 0.5
        )

    def _refuse(self, wrong: pd.Series, cause: str) -> None:
        for line in wrong.index[wrong][:1]:
            self.sheet.refuse(line, f"the {self.axis} {cause}")
