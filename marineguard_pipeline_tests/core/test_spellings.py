from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marineguard_pipeline.core.dates import day_comes_first, parse_days, parse_time
from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.numbers import proven_mark, with_point
from marineguard_pipeline.core.positions import parse_degrees, parse_position


@pytest.mark.parametrize(
    "text",
    [
        "40.5,-74.25",
        "40.5N 74.25W",
        "74.25w, 40.5n",
        "N40 30 W074 15",
        "40°30'N 74°15'00\"W",
        "40.5, 285.75",
    ],
)
def test_spellings_of_a_position(text):
    assert parse_position(text) == (40.5, -74.25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("139.9,35.0", "swapped"),
        ("40.5", "not a position"),
        ("-40N 74W", "sign"),
        ("40 75N 74W", "60"),
    ],
)
def test_bad_positions(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_position(text)


@given(st.integers(0, 179), st.integers(0, 59_999))
def test_degrees_and_minutes_keep_their_sign_even_at_zero_degrees(degrees, millis):
    expected = -(degrees + millis / 60_000)
    assert parse_degrees(f"{degrees:03}° {millis / 1000}' W", "longitude") == pytest.approx(
        expected
    )
    assert parse_degrees(f"-{degrees} {millis / 1000}", "longitude") == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "2021-04-23",
        "23/04/2021",
        "4/23/2021",
        "23.04.2021",
        "23 April 2021",
        "23-Apr-21",
        "20210423",
        "44309",
    ],
)
def test_spellings_of_a_day(text):
    assert parse_days(text) == (date(2021, 4, 23),) * 2


def test_a_year_or_a_month_is_a_period():
    assert parse_days("2020") == (date(2020, 1, 1), date(2020, 12, 31))
    assert parse_days("2020-02") == (date(2020, 2, 1), date(2020, 2, 29))


def test_an_ambiguous_date_takes_its_columns_order_or_is_refused():
    assert parse_time("03/04/2021", day_comes_first(["03/04/2021", "25/04/2021"])).month == 4
    assert parse_time("03/04/2021", day_comes_first(["04/25/2021"])).month == 3
    assert parse_time("2021-03-04", day_first=True).month == 3
    with pytest.raises(ValueError, match="day/month or month/day"):
        parse_time("03/04/2021")
    with pytest.raises(ValueError, match="no clear year"):
        parse_time("March 5")


def test_times_become_utc():
    assert parse_time("2024-11-18T04:00+02:00") == datetime(2024, 11, 18, 2)


@pytest.mark.parametrize(
    "text", ["18 Nov 2024 04:00 UTC+2", "18.11.2024 02:00 GMT", "45614.083333"]
)
def test_spellings_of_a_time(text):
    assert parse_time(text) == datetime(2024, 11, 18, 2)


@pytest.mark.parametrize(
    ("text", "cause"), [("2024-11-18 02:00 CST", "give UTC"), ("21-04-23", "start or end")]
)
def test_times_that_could_mean_two_things(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time(text)


def test_a_short_year_is_not_far_in_the_future():
    assert parse_time("23-Nov-67").year == 1967


@given(st.integers(-(10**10), 10**10), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]))
def test_numbers_with_a_fraction_need_no_other_clue(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert (float(with_point(written, None)), proven_mark(written)) == (cents / 100, marks[1])


def test_figures():
    assert [figure(v) for v in (0, 0.000123456, 12.345, 1_234_567)] == [
        "0",
        "0.000123",
        "12.3",
        "1,230,000",
    ]
