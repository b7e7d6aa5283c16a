"""The skills that change nothing: the clock, sums and units."""

import pytest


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
        "What's 3 feet plus 4 inches?",
        "How many grams in 2 cups?",
        "Convert 3 or 4 miles to kilometers.",
    ],
)
def test_what_could_mean_two_things_is_asked_about(house, text):
    assert house.say(text).endswith("?")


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
        ("What's 6 inches in cm?", "What about 10?", "10 inches is 25.4 centimeters."),
    ],
)
def test_a_follow_up(house, first, second, reply):
    house.say(first)
    assert house.say(second) == reply
