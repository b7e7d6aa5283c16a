"""The skills that change nothing: the clock, sums and units."""

import pytest

from backchat.dialogue.forms import request_from
from backchat.skills.parsing.places import key_of, known_places, place_named


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("What time is it?", "It's 2:05 PM."),
        ("Can you give me the time?", "It's 2:05 PM."),
        ("What day of the month is it?", "It's Wednesday, March 10th, 2027."),
        ("What's the time in Sydney, Australia?", "It's 1:05 AM on Thursday in Sydney."),
        ("What time is it in Portland, Maine?", "It's 9:05 AM in Portland."),
        ("What time is it in San Fransisco?", "It's 6:05 AM in San Francisco."),
        ("What time is it in Russia?", "It's 5:05 PM in Moscow. Other parts of Russia differ."),
        ("What time is it in Narnia?", "I don't know the time zone of narnia. Which big city is near it?"),
        ("What's 3 pm eastern in pacific time?", "3:00 PM Eastern Time is 12:00 PM Pacific Time."),
        ("What's the time difference to Delhi?", "Delhi is 5 hours and 30 minutes ahead of here."),
        ("What day will it be in fourteen days?", "That is Wednesday, March 24th, 2027."),
        ("What date is the last Monday of this month?", "That is Monday, March 29th, 2027."),
        ("What day of the week was July 4th, 1776?", "That was Thursday, July 4th, 1776."),
        ("How many days until Christmas?", "290 days until Christmas, on Saturday, December 25th."),
        ("How long until midnight?", "9 hours and 55 minutes until 12:00 AM."),
        (
            "How many days between January 1st and March 1st?",
            "59 days, from Friday, January 1st, 2027 to Monday, March 1st, 2027.",
        ),
        ("What is 0.1 plus 0.2?", "0.1 plus 0.2 is 0.3."),
        ("What's 20 times 20 times 30?", "20 times 20 times 30 is 12,000."),
        ("Subtract nineteen from five.", "5 minus 19 is -14."),
        ("What's 80 plus 15%?", "80 plus 15 percent is 92."),
        ("What's a 20% tip on $45.50?", "20 percent of 45.50 is 9.10 dollars."),
        ("20 is what percent of 80?", "20 out of 80 is 25 percent."),
        ("What's two thirds times a half?", "2/3 times 1/2 is 1/3, or about 0.3333."),
        ("2 plus 3, then times 4", "2 plus 3 is 5, and 5 times 4 is 20."),
        ("What's the cube root of 27?", "The cube root of 27 is 3."),
        ("What's 2 to the 100th?", "2 to the power of 100 is about 1.2677 times 10 to the power of 30."),
        ("What's 9 to the power of 9 to the power of 9?", "That number is too big for me to work out."),
        ("What's a million factorial?", "That number is too big for me to work out."),
        ("What's 5 divided by zero?", "Nothing can be divided by zero."),
        ("What's minus 40 °C in Fahrenheit?", "-40 degrees Celsius is -40 degrees Fahrenheit."),
        ("How tall is 5 foot 10 in centimetres?", "5 feet 10 inches is 177.8 centimeters."),
        ("182.87 cm in feet and inches", "182.87 centimeters is about 6 feet."),
        ("How many ounces in a cup?", "1 cup is 8 fluid ounces."),
        ("How many ounces in a cup of flour?", "1 cup of flour is about 4.41 ounces."),
        ("How many pints in a litre?", "1 liter is about 2.11 US pints."),
        ("How many weeks are in 3 months?", "3 months is about 13.04 weeks."),
        ("What's 3 pm in Tokyo?", "3:00 PM here is 12:00 AM in Tokyo, the next day."),
        ("What's 3 pm Tokyo time?", "3:00 PM in Tokyo is 6:00 AM here."),
        ("What's a 15% tip on $45.50?", "15 percent of 45.50 is about 6.83 dollars."),
        ("What's 17 divided by 5 with remainder?", "17 divided by 5 is 3, remainder 2."),
        ("Is 91 a prime number?", "No, 91 is not prime. It's 7 times 13."),
        ("What's double two thirds of a cup?", "2 times 2/3 is 1 and 1/3 cups."),
        ("What time is it in Reykjavik?", "It's 2:05 PM in Reykjavik."),
        ("Is 97 prime?", "Yes, 97 is prime."),
        ("Is 1 a prime number?", "No, 1 is not prime. Primes start at 2."),
        ("Is a trillion prime?", "That number is too big for me to work out."),
        ("What are the factors of 12?", "12 divides by 1, 2, 3, 4, 6 and 12."),
        ("What are the prime factors of 60?", "60 is 2 times 2 times 3 times 5."),
        ("What's half of three quarters of a cup?", "1/2 of 3/4 is 3/8 of a cup, or 6 tablespoons."),
        ("What's 3 feet plus 4 inches?", "36 plus 4 is 40 inches."),
        ("What's 10 miles divided by 2 miles?", "10 divided by 2 is 5."),
        ("Convert 5 kilos to miles.", "I can't convert those: kilograms measure weight, and miles length."),
    ],
)
def test_the_answer(house, text, reply):
    assert (house.say(text), house.calls) == (reply, [])


@pytest.mark.parametrize(
    "text",
    [
        "What's the sum of 3 and 4 times 2?",
        "What's nineteen eighty four plus ten?",
        "Convert 3 or 4 miles to kilometers.",
        "What's 3 feet times 4 feet?",
        "What's 3 feet plus 4 pounds?",
        "Thursday.",
        "Christmas Day.",
        "This week.",
        "The amount is $135.",
        "Seven thirty.",
        "Half a cup.",
        "What date did Rome fall?",
        "What time will it be then?",
        "I brush them 3 times a day.",
        "If I share 24 cookies among 6 friends, how many does each get?",
        "What country is the Jordan in?",
    ],
)
def test_what_cannot_be_read_for_certain_goes_to_the_brain(house, text):
    assert house.say(text) is None


@pytest.mark.parametrize(
    ("first", "second", "reply"),
    [
        ("What time is it?", "And in Tokyo?", "It's 11:05 PM in Tokyo."),
        ("What time is it?", "Nice.", None),
        ("How many days till my birthday?", "June 5th.", "87 days until Saturday, June 5th."),
        ("What's 1 divided by 3?", "Times 3.", "0.3333 times 3 is 1."),
        ("What's 15 times 3?", "No, fifty.", "50 times 3 is 150."),
        ("How many grams in 2 cups?", "Butter.", "2 cups of butter is about 454 grams."),
        ("Convert 5 miles.", "Kilometers.", "5 miles is about 8.05 kilometers."),
        ("What time is it in Rome?", "Which country is that in?", "Rome is in Italy."),
        ("What time is it in Rome?", "What's the time difference?", "Rome is 1 hour ahead of here."),
        ("What's the date?", "Thursday.", None),
        ("What time is it?", "What about Oslo and Lima?", "It's 3:05 PM in Oslo and 9:05 AM in Lima."),
        (
            "What time is it in Oslo?",
            "How many hours ahead of us is it there?",
            "Oslo is 1 hour ahead of here.",
        ),
        ("What time is it in Sydney?", "Is it tomorrow there?", "It's Thursday, March 11th, 2027 in Sydney."),
        ("How long until 5 pm on Friday?", "What date is that?", "That is Friday, March 12th, 2027."),
        ("How long until March 24th?", "How many weeks is that?", "14 days is 2 weeks."),
        ("Split 84 dollars between 4.", "Add a 20% tip.", "21 plus 20 percent is 25.20 dollars."),
        ("Help me with a maths problem.", "12 times 12.", "12 times 12 is 144."),
        ("What's 12 times 12?", "Is that an odd number?", "144 is even."),
        ("What's the date?", "And tomorrow?", "Tomorrow is Thursday, March 11th, 2027."),
        ("Wake me at 7 tomorrow morning.", "How long until then?", "16 hours and 55 minutes until 7:00 AM."),
        ("What's 15 times 3?", "Double that.", "2 times 45 is 90."),
        ("What's 5 minus 19?", "Square that.", "Negative 14 squared is 196."),
        ("What's 1 divided by 3?", "Multiply that by 3.", "1/3 times 3 is 1."),
        ("What's 17 divided by 5?", "What's the remainder?", "17 divided by 5 is 3, remainder 2."),
        ("How many tablespoons in a cup?", "Half of that.", "1/2 of 16 is 8 tablespoons."),
        ("What's 5 miles in kilometers?", "What's that in meters?", "5 miles is 8,046.72 meters."),
        ("What time is it there?", "Rome.", "It's 3:05 PM in Rome."),
        ("What's that in feet?", "3 yards.", "3 yards is 9 feet."),
        ("Double that.", "21.", "2 times 21 is 42."),
        ("How long until then?", "Friday.", "2 days until Friday, March 12th."),
        ("What's 6 inches in cm?", "What about 10?", "10 inches is 25.4 centimeters."),
    ],
)
def test_a_follow_up(house, first, second, reply):
    house.say(first)
    assert house.say(second) == reply


@pytest.mark.parametrize(
    ("asked", "told", "then", "reply"),
    [
        ("How deep is it?", "It is 3 yards deep.", "And in feet?", "3 yards is 9 feet."),
        (
            "How long do I roast it?",
            "About 90 minutes.",
            "What's that in hours?",
            "1 hour 30 minutes is 1.5 hours.",
        ),
        (
            "How fast is a cheetah?",
            "Up to 70 mph.",
            "In kilometers?",
            "70 miles per hour is about 112.65 kilometers per hour.",
        ),
        (
            "What's the capital of the US?",
            "The capital of the United States is Washington, D.C.",
            "What time is it there?",
            "It's 9:05 AM in Washington, DC.",
        ),
        (
            "What's the capital of Australia?",
            "The capital of Australia is Canberra.",
            "What time is it there?",
            "It's 1:05 AM on Thursday in Canberra.",
        ),
        (
            "What's the capital of Norway?",
            "Oslo.",
            "Do you know what time it is there?",
            "It's 3:05 PM in Oslo.",
        ),
        (
            "Where is the Louvre?",
            "It is in Paris, France.",
            "What time is it there?",
            "It's 3:05 PM in Paris.",
        ),
        ("Where was he born?", "In Portland, Maine.", "What time is it there?", "It's 9:05 AM in Portland."),
        ("my sister lives in tokyo", "How nice.", "what time is it there", "It's 11:05 PM in Tokyo."),
        (
            "How tall is Kilimanjaro?",
            "It is 5,895 meters tall.",
            "What's that in feet?",
            "5,895 meters is about 19,340.55 feet.",
        ),
        (
            "How tall is Everest?",
            "It is 8,849 m (29,032 feet).",
            "What's that in miles?",
            "8,849 meters is about 5.5 miles.",
        ),
        (
            "How tall is Everest?",
            "It is 29,032 feet (8,849 m).",
            "What's that in feet?",
            "That's 29,032 feet.",
        ),
        (
            "How much flour do I need?",
            "Use 2 cups of flour.",
            "What's that in grams?",
            "2 cups of flour is about 250 grams.",
        ),
        ("How much flour do I need?", "Use 2 cups of flour.", "Double that.", "2 times 2 is 4 cups."),
        ("How many bones have I got?", "An adult has 206.", "What's half of that?", "1/2 of 206 is 103."),
        (
            "When is Bastille Day?",
            "It is on July 14.",
            "How long until then?",
            "126 days until Wednesday, July 14th.",
        ),
        (
            "When was the moon landing?",
            "It was on July 20, 1969.",
            "What day was that?",
            "That was Sunday, July 20th, 1969.",
        ),
    ],
)
def test_a_subject_comes_from_the_talk(house, asked, told, then, reply):
    assert house.say(asked, brain=told) is None
    assert house.say(then) == reply


@pytest.mark.parametrize(
    "told",
    [
        "Nice to meet you, Victoria.",
        "Jack London wrote it.",
        "Paris Hilton is in a film with Michael Jordan.",
        "Reading is good for you, and so is being interested in reading.",
        "George Washington was the first president.",
        "Turkey needs a hot oven.",
        "It is in Charlotte's room.",
    ],
)
def test_words_and_people_are_not_places(house, told):
    house.say("Tell me something.", brain=told)
    assert house.say("What time is it there?") == "Which place do you mean?"


@pytest.mark.parametrize(
    "text",
    [
        "What time is it there?",
        "What's that in feet?",
        "Double that.",
        "How long until then?",
        "How many grams in 2 cups?",
    ],
)
def test_what_is_missing_is_asked_for(house, text):
    house.say("Tell me a joke.", brain="I know none.")
    assert house.say(text).endswith("?")


def test_a_place_said_back_is_the_same_place():
    places = [place for namesakes in known_places().values() for place in namesakes]
    firsts = {(key_of(place.name), place.regions): place for place in reversed(places) if place.regions}
    assert [place for place in firsts.values() if place_named(place.words).zone != place.zone] == []


@pytest.mark.parametrize(
    ("name", "form", "reply"),
    [
        ("clock", '{"asks": "time", "places": ["Rome"]}', "It's 3:05 PM in Rome."),
        ("clock", '{"asks": "countdown", "day": "Friday"}', "2 days until Friday, March 12th."),
        ("clock", '{"asks": "time", "day": "at sunset"}', None),
        ("maths", '{"expression": "24 / 6"}', "24 divided by 6 is 4."),
        ("maths", '{"expression": "135"}', None),
        ("convert", '{"words": "3 yards in feet"}', "3 yards is 9 feet."),
        ("convert", '{"words": "3 dollars in euros"}', None),
    ],
)
def test_a_request_that_a_brain_filled_in_is_checked(house, name, form, reply):
    [skill] = [skill for skill in house.skills if skill.name == name]
    plan = skill.plan(request_from(form, skill, said=""))
    assert (plan and plan.words) == reply
