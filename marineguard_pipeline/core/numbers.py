"""Numbers as people write them: `2.5`, `2,5`, `1 200`, `1.200,5`, `1,200.5`."""

import re

PLAIN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
"""As programs write them."""
TWO_WAYS = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
"""A thousand times greater in one country than in the next."""

_OTHER = {".": ",", ",": "."}
_WRITTEN_WITH = {
    mark: re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}(\{other}\d{{3}})+)(\{mark}\d*)?([eE][-+]?\d+)?")
    for mark, other in _OTHER.items()
}
_GROUP_SPACE = re.compile(r"(?<=\d)['’\s](?=\d{3}(?!\d))")


def proven_mark(text: str) -> str | None:
    """The decimal mark of whoever wrote this number, if it can be read in one way only."""
    marks = _possible_marks(_tidy(text))
    return marks[0] if len(marks) == 1 and any(map(str.isdigit, text)) else None


def with_point(text: str, mark: str | None) -> str:
    """With a decimal point and nothing between thousands. `mark` settles `1,234` and `1.234`."""
    tidy = _tidy(text)
    marks = _possible_marks(tidy)
    if not marks:
        return tidy
    if re.fullmatch(TWO_WAYS, tidy):
        if mark is None:
            whole, fraction = re.split("[.,]", tidy)
            raise ValueError(
                f"the {'comma' if ',' in tidy else 'point'} in {text!r} could be a decimal mark "
                f"or stand between thousands: write {whole}{fraction} or {whole}.{fraction}0"
            )
        marks = [mark]
    return tidy.replace(_OTHER[marks[0]], "").replace(",", ".")


def _tidy(text: str) -> str:
    return _GROUP_SPACE.sub("", text.strip().replace("−", "-"))


def _possible_marks(text: str) -> list[str]:
    return [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(text)]
