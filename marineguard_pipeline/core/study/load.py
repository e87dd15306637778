"""Reads a study file, and says what is wrong with it before any work starts."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.keys import keys_of, section_under
from marineguard_pipeline.core.study.respell import (
    MisspeltError,
    Place,
    as_toml,
    line_of,
    plain_key,
    respelled,
)
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.core.text import read_text


def load_study(path: Path) -> Study:
    if not path.is_file():
        raise InputError(f"{path}: there is no such study file. Give the path of a .toml file.")
    lines = read_text(path, limits.STUDY_MB).split("\n")
    try:
        written = tomllib.loads("\n".join(map(as_toml, lines)) + "\n")
    except tomllib.TOMLDecodeError as error:
        # The column is of the line as respelled.
        cause = re.sub(r", column \d+", "", str(error))
        raise InputError(
            f"{path} is not valid TOML: {cause}. Each line is a [section], key = value or a "
            '# comment; put text in straight quotes, as in name = "north".'
        ) from None
    problems: list[tuple[Place, str]]
    try:
        study = Study.model_validate(
            {"name": path.stem} | respelled(written, Study),
            context={"folder": path.absolute().parent},
        )
    except MisspeltError as error:
        problems = [(error.place, str(error))]
    except ValidationError as error:
        problems = [(tuple(map(str, found["loc"])), explain(found)) for found in error.errors()]
    else:
        for name, (limit, found) in _sizes(study).items():
            limit.check(found, f"{path}: {name}")
        return study
    listed = "".join(
        f"\n  line {line}: {cause}" if (line := line_of(place, lines)) else f"\n  {cause}"
        for place, cause in problems
    )
    raise InputError(f"{path} cannot be used:{listed}")


def _sizes(study: Study) -> dict[str, tuple[limits.Limit, int]]:
    ais, network = study.fault_sources and study.sources.ais, study.network
    months = ais.month_range.keys(study.as_of) if ais else []
    return {
        "sources.ais.months": (limits.MONTHS, len(months)),
        "[layers]": (limits.LAYERS, len(study.layers)),
        "[[corridors]]": (limits.CORRIDORS, len(study.corridors)),
        "network.width": (limits.NETWORK_WIDTH, network.width),
        "network.layers": (limits.NETWORK_LAYERS, network.layers),
        "network.draws": (limits.NETWORK_DRAWS, network.draws),
        "network.epochs": (limits.NETWORK_EPOCHS, network.epochs),
        "network.members": (limits.NETWORK_MEMBERS, network.members),
        "tokenizer.pretrain_steps": (limits.PRETRAIN_STEPS, study.tokenizer.pretrain_steps),
    }


def explain(problem: ErrorDetails) -> str:
    place = [str(part) for part in problem["loc"]]
    name = ".".join(place)
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        known = _keys_beside(place)
        near = difflib.get_close_matches(place[-1].lower(), known, n=1, cutoff=0.5)
        remedy = f"Did you mean {near[0]}?" if near else f"The keys here: {', '.join(known)}."
        if len(homes := list(_sections_with(plain_key(place[-1]), Study))) in (1, 2):
            remedy = f"It belongs {' or '.join(homes)}."
        return f"{name}: unknown key. {remedy}"
    if problem["type"] == "missing":
        return f"{name}: this is required. Add it."
    if problem["type"] == "string_pattern_mismatch":
        return f"{name}: use only letters, digits, spaces, dots and dashes in {problem['input']!r}."
    if problem["type"] == "value_error":
        return f"{name + ': ' if name else ''}{problem['ctx']['error']}."
    return f"{name}: {problem['msg']}, not {problem['input']!r}."


def _sections_with(key: str, section: type, name: str = "") -> Iterator[str]:
    for known in keys_of(section):
        if inner := section_under(section, known):
            yield from _sections_with(key, inner, f"{name}.{known}".lstrip("."))
        elif known == key:
            yield f"under [{name}]" if name else "above the first [section]"


def _keys_beside(place: list[str]) -> list[str]:
    section: type = Study
    for part in place[:-1]:
        # A part that is no key is a layer's name or a corridor's number.
        if part in keys_of(section):
            section = section_under(section, part) or section
    return list(keys_of(section))
