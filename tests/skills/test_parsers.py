"""The readers of numbers, durations, times, sums and units, against independent ways to get the answer."""

from datetime import date, time, timedelta
from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from num2words import num2words

from backchat.skills.convert.requests import read_conversion
from backchat.skills.maths.sums import ImpossibleSum, NotASum, work_out
from backchat.skills.parsing.dates import find_day
from backchat.skills.parsing.durations import find_durations
from backchat.skills.parsing.measures import DEGREES, MEASURES
from backchat.skills.parsing.when import read_when
from backchat.skills.parsing.words import tidy
from backchat.skills.timer.requests import read_timer_request, seconds_in
from backchat.skills.wording import MONTHS, duration_words, number_words

TODAY = date(2027, 3, 10)
spellings = st.sampled_from(
    [str, "{:,}".format, num2words, lambda number: num2words(number).replace("-", " ").replace(",", "")]
)


@given(st.integers(0, 10**13), spellings)
def test_a_number_reads_the_same_however_it_is_spelt(number, spell):
    assert tidy(spell(number)) == str(number)


@given(st.integers(0, 999), st.integers(1, 999))
def test_spoken_decimals(whole, decimals):
    digits = " ".join(num2words(int(digit)) for digit in f"{decimals:03}")
    assert Fraction(tidy(f"{num2words(whole)} point {digits}")) == whole + Fraction(decimals, 1000)


@given(
    st.tuples(st.integers(0, 23), st.integers(0, 180), st.integers(0, 120)),
    spellings,
    st.sampled_from([" ", " and ", ", ", ". And "]),
    st.sampled_from(["Set a timer for {}.", "Um, could you start a timer for {}, please?", "timer {}"]),
)
def test_a_timer_is_as_long_as_its_parts(parts, spell, joiner, frame):
    assume(any(parts))
    units = ("hours", "minutes", "seconds")
    words = joiner.join(f"{spell(count)} {unit}" for count, unit in zip(parts, units, strict=True) if count)
    assert (
        seconds_in(read_timer_request(tidy(frame.format(words))).request.length)
        == parts[0] * 3600 + parts[1] * 60 + parts[2]
    )


@given(st.integers(1, 6 * 86400))
def test_a_length_that_is_said_back_reads_as_itself(seconds):
    assert [found.seconds for found in find_durations(tidy(duration_words(seconds)))] == [seconds]


@given(st.integers(2, 99), st.integers(2, 99), st.sampled_from(["{} {}", "{} to {}", "{} or {}", "{}:{}"]))
def test_a_number_that_is_left_over_leaves_the_length_unknown(first, second, frame):
    assume((first, frame) != (4, "{} {}"))  # which is "for"
    assert not read_timer_request(
        tidy(f"set a timer for {frame.format(first, second)} minutes")
    ).request.length


def ways_to_say(clock):
    hour, minute = clock.hour % 12 or 12, clock.minute
    half = "a.m." if clock.hour < 12 else "p.m."
    minute_words = f"oh {num2words(minute)}" if minute < 10 else num2words(minute)
    ways = [f"{hour}{mark}{minute:02} {half}" for mark in (":", ".", " ", "")]
    ways += [f"{hour}:{minute:02}{half.replace('.', '').upper()}", f"{clock:%H%M} hours"]
    ways.append(f"{num2words(hour)} {minute_words if minute else 'o’clock'} {half}")  # noqa: RUF001
    if 1 <= clock.hour <= 22 and clock.hour != 12:
        part = "in the morning" if clock.hour < 12 else "in the afternoon"
        if 1 <= minute <= 30:
            ways.append(f"{num2words(minute)} minutes past {num2words(hour)} {part}")
        if minute in (35, 40, 50, 55):
            ways.append(f"{num2words(60 - minute)} to {num2words(hour + 1)} {part}")
    return ways


@given(st.times().map(lambda clock: time(clock.hour, clock.minute)))
def test_a_time_of_day_reads_the_same_however_it_is_said(clock):
    for words in ways_to_say(clock):
        when, rest = read_when(tidy(f"alarm for {words}"), TODAY)
        assert [spoken.during(when.part).readings() for spoken in when.times] == [[clock]], words
        assert rest == "alarm"


@given(st.dates(date(1600, 1, 1), date(2999, 12, 31)))
def test_a_date_reads_the_same_however_it_is_said(day):
    month, nth = MONTHS[day.month - 1], num2words(day.day, to="ordinal")
    for words in (f"{month} {day.day}, {day.year}", f"the {nth} of {month} {day.year}", day.isoformat()):
        assert find_day(tidy(words), TODAY).day == day, words


@given(st.integers(1, 3000))
def test_days_from_now(days):
    assert find_day(tidy(f"{num2words(days)} days from now"), TODAY).day == TODAY + timedelta(days)


@pytest.mark.parametrize(
    "easter", [date(1954, 4, 18), date(1981, 4, 19), date(2008, 3, 23), date(2038, 4, 25)]
)
def test_easter_in_its_awkward_years(easter):
    assert find_day(f"easter {easter.year}", TODAY).day == easter


OPERATORS = {
    "+": ["plus", "+", "add"],
    "-": ["minus", "-", "take away"],
    "*": ["times", "x", "multiplied by"],
    "/": ["divided by", "over", "÷"],
}


@given(st.lists(st.integers(0, 9999), min_size=2, max_size=5), spellings, st.data())
def test_a_sum_comes_to_what_python_makes_of_it(numbers, spell, data):
    words, python = spell(numbers[0]), f"Fraction({numbers[0]})"
    for number in numbers[1:]:
        operator = data.draw(st.sampled_from(list(OPERATORS)))
        words += f" {data.draw(st.sampled_from(OPERATORS[operator]))} {spell(number)}"
        python += f" {operator} Fraction({number})"
    try:
        expected = eval(python)
    except ZeroDivisionError:
        with pytest.raises(ImpossibleSum):
            work_out(tidy(words))
    else:
        assert work_out(tidy(f"What's {words}?")).value == expected


@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "0",
                    "2",
                    "9",
                    "0.5",
                    "1/3",
                    "99999999",
                    "(",
                    ")",
                    "-",
                    "^",
                    "^",
                    "*",
                    "/",
                    "factorial",
                    "percent",
                    "of",
                    "squared",
                    "root",
                    "pi",
                ]
            ]
        ),
        max_size=30,
    )
)
def test_any_sum_ends_in_a_number_that_can_be_said_or_in_a_refusal(tokens):
    try:
        worked = work_out(tidy(" ".join(tokens)))
    except (NotASum, ImpossibleSum):
        return
    assert len(number_words(worked.value, 4, 8, worked.is_exact)) < 60


@given(st.data(), st.integers(1, 10**6), spellings)
def test_any_two_units_of_a_kind_are_read_in_either_order(data, count, spell):
    given_unit = data.draw(st.sampled_from([measure for measure in MEASURES if measure is not DEGREES]))
    alike = [each for each in MEASURES if each.dimension is given_unit.dimension and each is not DEGREES]
    wanted = data.draw(st.sampled_from(alike))
    amount = f"{spell(count)} {given_unit.plural}"
    for words in (f"convert {amount} to {wanted.plural}", f"how many {wanted.plural} are in {amount}?"):
        conversion = read_conversion(tidy(words))
        assert [(each.count, each.measure) for each in conversion.given] == [(count, given_unit)], words
        assert conversion.wanted == (wanted,), words
