from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from grader.release.policies.dates import read_time
from grader.release.policies.spelled_dates import LANGUAGES

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    "text",
    [
        *[
            "2027-01-15 17:00",
            "2027-01-15T16:00:00Z",
            "2027/01/15 17:00:00",
            "15/01/2027 17:00",
            "1/15/2027 5:00 PM",
        ],
        *[
            "15.01.2027 17:00",
            "15 Jan 2027 17:00",
            "JANUARY 15, 2027 at 5pm",
            "Friday, 15 January 2027, 5:00 PM",
        ],
        *[
            "2027-01-15 08:00:00 -0800",
            "2027-01-15 17:00 CET",
            "2027-01-15 18:00 UTC+2",
            "2027-01-15 11:00 GMT -5",
            " 15th January 2027 17:00",
        ],
    ],
)
def test_spellings_of_one_moment(text):
    assert read_time(text, BERLIN) == datetime(2027, 1, 15, 16, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[
            (text, "ambiguous")
            for text in ("01/02/2027", "1.2.2027 17:00", "15/01/27", "15 Jan", "January 2027")
        ],
        *[("17:00", "ambiguous"), ("Friday", "ambiguous"), ("2027-01-15 17:00 IST", "IST is ambiguous")],
        *[
            ("2027-10-31 02:30", "clocks change"),
            ("2027-03-28 02:30", "clocks change"),
            ("2027-02-30", "cannot be read"),
        ],
        *[("", "cannot be read"), ("soon", "cannot be read"), ("46402", "cannot be read|ambiguous")],
    ],
)
def test_doubtful_dates_are_errors_that_name_them(text, cause):
    with pytest.raises(ValueError, match=f"'{text}'.*({cause})"):
        read_time(text, BERLIN, deadline=True)


@pytest.mark.parametrize("text", ["2027-07-15", "15 July 2027", "2027-07-15 23:59"])
def test_a_bare_date_is_due_at_its_very_end(text):
    assert read_time(text, BERLIN, deadline=True) == datetime(2027, 7, 15, 21, 59, 59, 999_999, tzinfo=UTC)


@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d %b %Y", "%B %d, %Y"]),
)
def test_unambiguous_spellings_are_never_misread(moment, spelling):
    moment = moment.replace(microsecond=0, tzinfo=UTC)
    assert read_time(moment.strftime(f"{spelling} %H:%M:%S"), UTC) == moment


@pytest.mark.parametrize(
    "text",
    [
        "Friday, January 15, 2027, 17:05 PM",
        "Freitag, 15. Januar 2027, 17:05",
        "vendredi 15 janvier 2027 à 17h05",
        "viernes, 15 de enero de 2027, 5:05 p. m.",
        "sexta-feira, 15 jan. 2027, 17:05",
        "divendres, 15 de gener 2027, 17:05",
        "perjantaina 15. tammikuuta 2027, 17.05",
        "2027. január 15., péntek, 17:05",
        "пятница, 15 января 2027, 17:05",
        "Παρασκευή, 15 Ιανουαρίου 2027, 5:05 μμ",
        "2027年 01月 15日(金曜日) 17:05",
        "2027年01月15日 星期五 下午5:05",
        "2027년 1월 15일, 금요일, 오후 5:05",
        "15 gennaio 2027, 17:05",
    ],
)
def test_dates_in_other_languages(text):
    assert read_time(text, UTC) == datetime(2027, 1, 15, 17, 5, tzinfo=UTC)


@pytest.mark.parametrize(("clock", "hour"), [("12:05 AM", 0), ("12:05 PM", 12), ("1:05 AM", 1), ("00:05", 0)])
def test_the_hours_around_noon_and_midnight(clock, hour):
    assert read_time(f"Friday, 15 January 2027, {clock}", UTC).hour == hour


@pytest.mark.parametrize(
    "text",
    [
        "15 listopada 2027, 17:05",  # October in Croatian, November in Polish
        "Montag, 15. Januar 2027, 17:05",
        "Freitag, 15. Januar 2027, 5:05 abends",
        "Freitag, 15. Januar 2027, 17:05 +02",
    ],
)
def test_doubtful_dates_in_other_languages_are_refused(text):
    with pytest.raises(ValueError, match="cannot be read"):
        read_time(text, UTC)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_month_of_every_language(language):
    for month in range(1, 13):
        moment = datetime(2027, month, 2 * month, 2 * month - 1, 5, tzinfo=UTC)
        assert read_time(f"{format_date(moment, 'full', language)}, {moment:%H:%M}", UTC) == moment
