import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backchat.language import language_for
from backchat.voice.clauses import ClauseSplitter
from backchat.voice.spoken import for_the_ear

READINGS = r"""
Done. => Done.
It's 7:30 AM. => It's seven thirty AM.
It's -4 °C. => It's minus four degrees Celsius.
That's 1,250.5. => That's one thousand two hundred fifty point five.
That's 1e+21. => That's one times ten to the power of twenty-one.
It's 12 µg/m³ and 450 lx. => It's twelve micrograms per cubic meter and four hundred fifty lux.
so far with no stop => so far with no stop
**Before** => Before.
2. **Serve** it warm => Two. Serve it warm.
- [x] buy milk, => Buy milk,
| Bob | 42 | => Bob, forty-two.
Use `snake_case` ~~now~~ :) => Use snake case now
Great 👩‍👩‍👧! => Great!
It is fine (I think) — really. => It is fine, I think, really.
Tom &amp; Jerry™ => Tom and Jerry
See [the docs](https://example.com/a_(b)). => See the docs.
Visit https://www.example.com/a?b=1&c=2. => Visit example dot com.
Mail jo.lee@example.org! => Mail jo dot lee at example dot org!
Dr. Lee lives on Elm Dr. near St. Paul. => Doctor Lee lives on Elm Drive near Saint Paul.
Cats vs dogs etc. => Cats versus dogs et cetera.
Ask Mr Lee => Ask Mister Lee
The U.S. Army left the U.S. => The U.S Army left the U.S.
J. K. Rowling has a Ph.D. now => J K Rowling has a PhD now
World War II => World War two
Henry VIII => Henry the eighth
It is No. 1 and #2. => It is number one and number two.
Open Mon-Fri 9am-5:30pm, => Open Monday to Friday nine AM to five thirty PM,
At 9 a.m. sharp or 12:05 p.m. => At nine AM sharp or twelve oh five PM.
At 8:00, 14:00 or 00:00 => At eight o'clock, fourteen hundred or midnight
It took 1:02:30. => It took one hour two minutes thirty seconds.
On Jan. 15, 1929, => On January fifteenth, nineteen twenty-nine,
On 4 July 1905 => On the fourth of July nineteen oh five
2024-03-15 => March fifteenth, twenty twenty-four
15/3/2005 => March fifteenth, two thousand five
01/02/2024 => one, two, twenty twenty-four
From 1914-1918 => From nineteen fourteen to nineteen eighteen
The 1990s and '80s => The nineteen nineties and eighties
In 1984 things cost 1234 dollars => In nineteen eighty-four things cost one thousand two hundred thirty-four dollars
The 21st and 1,000th => The twenty-first and one thousandth
$1, $0.99 or £2.01 => one dollar, ninety-nine cents or two pounds and one penny
$5-$10/month => five to ten dollars per month
$1.5M or $2 billion => one point five million dollars or two billion dollars
a $5 bill and 20€ => a five dollar bill and twenty euros
Up 2.5% to 10-15% => Up two point five percent to ten to fifteen percent
It's -5°C or 23 °F. => It's minus five degrees Celsius or twenty-three degrees Fahrenheit.
Go 1 km at 10-15 km/h => Go one kilometer at ten to fifteen kilometers per hour
50 km² and 9.8 m/s² => fifty square kilometers and nine point eight meters per second squared
He is 5'10" and 180 lbs. => He is five foot ten and one hundred eighty pounds.
Add ½ tsp. salt and 3/4 cup milk => Add half a teaspoon salt and three quarters of a cup milk
Add 1 1/2 cups or 2½ oz => Add one and a half cups or two and a half ounces
Rated 4.5/5, open 24/7 => Rated four point five out of five, open twenty-four seven
It is 120/80 => It is one hundred twenty over eighty
Call (555) 123-4567. => Call five five five, one two three, four five six seven.
Call 1-800-555-0199 => Call one, eight hundred, five five five, zero one nine nine
+44 20 7946 => plus four four, two zero, seven nine four six
Dial 911 => Dial nine one one
DC 20500 => DC two zero five zero zero
500-1000 => five hundred to one thousand
The Middle Ages, 476-1453 => The Middle Ages, four hundred seventy-six to fourteen fifty-three
It is 555-1212 => It is five five five, one two one two
Seat 12B at 221B Baker Street => Seat twelve B at two hundred twenty-one B Baker Street
The 8B Llama => The eight billion Llama
Known for 80s music => Known for eighties music
Rest for 30s in your 40s => Rest for thirty seconds in your forties
A 1:15 ratio or a ratio of 1:20 => A one to fifteen ratio or a ratio of one to twenty
We won 3-2. => We won three to two.
10-3=7 => ten minus three equals seven
3 - 10 = -7 => three minus ten equals minus seven
15 * $80 / 100 => fifteen times eighty dollars divided by one hundred
2*3*4 => two times three times four
x^2 + 2x - 1 = 0 => x squared plus two x minus one equals zero
2^10 is 1024 => two to the power of ten is one thousand twenty-four
10⁻³ or 1e-5 => ten to the power of minus three or one times ten to the power of minus five
3 < 5 => three is less than five
~5 or <10 => about five or less than ten
\( \frac{1}{2} \times 4 \) and $x = 5$ => one half times four and x equals five
Python 3.11.4 => Python three point eleven point four
.75, 007 and CO₂ => point seven five, zero zero seven and CO two
"""  # noqa: E501


def speak(reply):
    splitter = ClauseSplitter()
    clauses = [clause for character in reply for clause in splitter.feed(character)] + splitter.finish()
    return [words for clause in clauses if (words := for_the_ear(clause.text))]


@pytest.mark.parametrize(("written", "said"), [line.split(" => ") for line in READINGS.strip().splitlines()])
def test_readings(written, said):
    assert for_the_ear(written) == said


def test_a_markdown_reply():
    reply = "<think>hm</think>## Plan\n- **Mix** well 😀\n- 2 * 3 = 6"
    assert speak(reply) == ["Plan.", "Mix well.", "Two times three equals six."]


def test_a_reply_with_numbers():
    assert speak("At 8:00 pay $49.95; 1,200 people came.") == [
        "At eight o'clock pay forty-nine dollars and ninety-five cents;",
        "one thousand two hundred people came.",
    ]


@pytest.mark.parametrize(
    "reply",
    ["", " \n", ".", "...", "😀", "🇫🇷 👍🏽!", "---", "===", "- ", "**", "```python", "|:--|--:|", ":)"],
)
def test_nothing_to_say(reply):
    assert speak(reply) == []


def test_other_languages_keep_their_numbers_for_the_synthesiser():
    assert for_the_ear("- **Dr.** Roy paie 3,50 € 😀", language=language_for("it")) == "Dr. Roy paie 3,50 €."
    assert for_the_ear("2 * 3 = 6", language=language_for("it")) == "2 \u00d7 3 = 6"


PIECES = st.sampled_from([
    *"0159 .,:/-$€%°^*x=(#'²½", "00", "12", "1999", "9" * 40, "٣", "th", "s", " km", "pm", "May ", "\\", "a",
])  # fmt: skip


@settings(max_examples=300)
@given(st.lists(PIECES, max_size=14).map("".join))
def test_any_jumble_of_numbers_becomes_words(clause):
    said = for_the_ear(clause)
    assert not re.search(r"[\d*#\\]", said)
    assert said or not re.search(r"\d", clause)


MARKUP = st.sampled_from(
    [*"*#|`[]()$\\{}<>@&;:.- 1a😀", "**", "http://", "1. ", "&#x", "\\frac", "Dr", "War I"]
)


@given(st.lists(MARKUP | st.text(max_size=2)).map("".join), st.sampled_from(["en", "de", "it"]))
def test_any_markup_becomes_nothing_or_something_to_say(clause, code):
    said = for_the_ear(clause, language_for(code))
    assert not said or (re.search(r"[^\W_]", said) and not re.search(r"[*`#\\\n]", said))
