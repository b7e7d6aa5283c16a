"""Everyday conversations with every built-in skill. It is Wednesday 10 March, at 2:05 PM in London."""

import pytest

from backchat.dialogue.english import pronouns_in
from backchat.dialogue.forms import request_from
from backchat.dialogue.remarks import parted
from backchat.skills.skill import Kind, Subject

NO_CALLS = "I can't send or read messages, or make calls."
NO_ORDERS = "I can't order, book or buy anything."


def last_reply(house, conversation):
    """Turns are parted by " / ". "+5" waits so many seconds, and "=>" gives the brain's reply."""
    reply = None
    for turn in conversation.split(" / "):
        text, _, brain = turn.partition(" => ")
        reply = house.wait(int(text)) if text.startswith("+") else house.say(text, brain=brain)
    return reply


@pytest.mark.parametrize(
    ("conversation", "timers", "alarms"),
    [
        ("Set an alarm for 6:30 tomorrow morning. / And another one at seven.", {}, "Thu 06:30, Thu 07:00"),
        ("Wake me at 5:45, I've got a flight. / Set a backup ten minutes later.", {}, "Thu 05:45, Thu 05:55"),
        ("Wake me at seven. / Actually, I can sleep in, make it eight thirty.", {}, "Thu 08:30"),
        ("Set an alarm for weekdays at 6:45.", {}, "Thu 06:45"),
        ("Set a weekend alarm for 9 am.", {}, "Sat 09:00"),
        ("Remind me at quarter to three to fetch Emma.", {}, "Wed 14:45"),
        ("Remind me at six to feed the cat.", {}, "Wed 18:00"),
        ("Remind me tomorrow at ten to move the car. / AM.", {}, "Thu 10:00"),
        ("Remind me on Friday to pay the sitter. / Noon's fine.", {}, "Fri 12:00"),
        ("Timer, eight minutes. / Actually that should be ten.", {"10 minute": 600}, ""),
        ("Nudge me in an hour about the laundry.", {}, "Wed 15:05"),
        ("Remind me half an hour before the match on Friday at 8 pm.", {}, "Fri 19:30"),
        ("Remind me a week on Friday at 9 am to pay the rent.", {}, "Fri 09:00"),
        ("Remind me to take the bins out tomorrow at eight. / Is that in the morning?", {}, ""),
        ("Will you remember to wish me luck tomorrow?", {}, ""),
        ("Timer for 5 seconds. / Remind me in ten minutes to check the oven. / +5 / Turn it off.",
         {}, "Wed 14:15"),
        ("Set a pasta timer for 9 minutes. / And one for the sauce, 25 minutes.",
         {"pasta": 540, "sauce": 1500}, ""),
        ("Set a rice timer for 9 minutes. / And another for 20 minutes.",
         {"rice": 540, "20 minute": 1200}, ""),
        ("Timer for 5 seconds. / +5 / Stop. / Timer for 5 minutes. / Cancel the timer.", {}, ""),
        ("Set a timer for ten minutes, oh, forget it.", {}, ""),
        ("Set a timer for 8 minutes. / Who wrote Emma? => Jane Austen. / Cancel it.", {}, ""),
        ("Timer for 3 minutes. / Timer for 4 minutes. / Tea timer for 5 minutes. / Cancel all my timers.",
         {}, ""),
        ("Set a timer for ten minutes. / Eight should be enough.", {"8 minute": 480}, ""),
        ("Rice timer, 9 minutes. / Tea timer, 3 minutes. / List my timers. / Get rid of the rice one.",
         {"tea": 180}, ""),
        ("Rice timer, 9 minutes. / Tea timer, 3 minutes. / Sorry, not 9 minutes, 12.",
         {"tea": 180, "rice": 540}, ""),
        ("Rice timer, 9 minutes. / Pause it. / Start it again. / +60", {"rice": 480}, ""),
        ("Set a timer for 9 minutes. / Stop it, you two.", {"9 minute": 540}, ""),
        ("Alarm for 6:30 am. / Another at seven. / Change the seven o'clock one to quarter past.",
         {}, "Thu 06:30, Thu 07:15"),
        ("Alarm for 6:30 am. / Another at seven. / Delete the first one.", {}, "Thu 07:00"),
        ("Alarm for 7 am. / Make it half past.", {}, "Thu 07:30"),
        ("Alarm for 7 am. / Make it quarter to.", {}, "Thu 06:45"),
        ("Remind me in an hour to hang the washing out. / Remind me at six to cook. / "
         "Delete the one about hanging the washing out.", {}, "Wed 18:00"),
        ("Set a timer for 5 minutes. / Double it.", {"10 minute": 600}, ""),
        ("Set a timer. / A quarter hour or thereabouts.", {"15 minute": 900}, ""),
    ],
)  # fmt: skip
def test_what_is_set_in_the_end(house, conversation, timers, alarms):
    last_reply(house, conversation)
    assert (house.timers(), ", ".join(house.alarms())) == (timers, alarms)


@pytest.mark.parametrize(
    ("conversation", "words"),
    [
        ("Book me a table for two tonight.", NO_ORDERS),
        ("Can you make me an appointment? / Thursday.", NO_ORDERS),
        ("Call my mum. / Say that again.", NO_CALLS),
        ("Remind me to water the ferns every Friday at 6 pm until May 1.", "May 1st, water the ferns."),
        ("What's the capital of Australia? => Canberra. / What time is it there?", "in Canberra."),
        ("What time is it in Rome? / Which country is that in?", "Rome is in Italy."),
        ("How tall is Kilimanjaro? => It is 5,895 meters tall. / What's that in feet?", "19,340.55 feet"),
        ("How long do I boil an egg? => About 7 minutes. / Set a timer for that.", "for 7 minutes?"),
        ("Timer for 12 minutes. / How long on the pizza?", "12 minutes left"),
        ("Gimme a six minute egg timer. / How much longer on the eggs?", "left on the egg timer"),
        ("Chicken timer, 35 minutes. / And eighteen for the rice.", "Rice timer set for 18 minutes."),
        (
            "Ham timer, 9 minutes. / Tea timer, 3 minutes. / Which timer goes off next? / Cancel it.",
            "the tea",
        ),
        ("Timer for 9 minutes. / Pause it. / Okay, start it back up.", "Resumed"),
        ("Add milk to the shopping list. / And eggs.", "Added eggs"),
        ("Add bread, peanut butter and mac and cheese to my shopping list. / Cross off bread.", "bread off"),
        ("Add bread, jam and mac and cheese to my shopping list. / Clear the shopping list.", "its 3 items?"),
        ("We're out of dish soap.", "Added dish soap"),
        ("We're nearly out of milk, can you stick it on the shopping list?", "Added milk"),
        ("Add milk to the shopping list. / +400 / I've got the milk, you can tick that off.", "milk off"),
        ("Fine, put ring the doctor on my to-do list.", "Added ring the doctor"),
        ("Put batteries on the Costco list.", "Added batteries to the Costco list."),
        ("Remember that the spare key is under the blue pot. / Where's the spare key?", "the blue pot"),
        ("How do you spell necessary?", "N-E-C-E-S-S-A-R-Y"),
        ("Is 91 a prime number?", "91 is not prime"),
        ("What's half of three quarters of a cup?", "3/8 of a cup"),
        ("What's 17 divided by 5 with remainder?", "3, remainder 2"),
        ("Volume 3.", "Volume 3."),
        ("What's the date a fortnight on Friday?", "Friday, March 26th"),
        ("What's the date Saturday week?", "Saturday, March 20th"),
        ("When do they change the time in London?", "go forward 1 hour on Sunday, March 28th."),
        ("Remind me on the 12th of May that the rent is due. / 9 am.", "May 12th, the rent is due."),
        ("Remind me on the 3rd of next month at 9 am about the rent.", "April 3rd"),
        ("Remind me every year on the 2nd of June at 9 am that it's Al's day.", "every year on June 2nd,"),
        ("I need to buy milk. / Put jam and rice on the shopping list.", "Added jam and rice to the"),
        ("Add a few things to the shopping list. / Put jam on the to-do list.", "Added jam to the to-do"),
        ("Add a couple of things to my to-do list.", "What shall I add"),
        ("Add three items to the shopping list. / Some jam and tea.", "Added jam and tea to"),
        ("Add jam to the shopping list. / Did I put rice on there?", "I don't see rice"),
        ("Add jam to the shopping list. / What's left on there?", "has jam."),
        ("Add jam to the shopping list. / Put rice on there.", "Added rice to the shopping list."),
        ("Add jam to the shopping list. / Clear the list. / Yes, the lot.", "I haven't done it yet. Clear"),
        ("Add jam to the shopping list. / Clear the list. / Yes, the lot. / Yes.", "Cleared"),
        ("Rice timer, 9 minutes. / Tea timer, 3 minutes. / Which one finishes first?", "tea timer"),
        ("How many tablespoons is two and half cups?", "is 40 tablespoons."),
        ("Louder. / Bit more.", "Louder, like this."),
        ("When do the clocks go back?", "go back 1 hour on Sunday, October 31st."),
        ("When do the clocks change in Tokyo?", "don't change"),
        ("What time is it in Japan, 24 hour clock?", "It's 23:05 in Japan."),
    ],
)
def test_the_last_reply(house, conversation, words):
    assert words in last_reply(house, conversation)


@pytest.mark.parametrize(
    "text",
    [
        "Can I get a coffee?",
        "Is it done?",
        "What am I allergic to?",
        "What is your battery level?",
        "Open the gripper.",
        "The amount is $135.",
        "Seven thirty.",
        "Is there anything else I can help you with?",
        "Will you remember to wish me luck tomorrow?",
    ],
)
def test_what_is_no_skills_goes_to_the_brain(house, text):
    assert house.say(text) is None


@pytest.mark.parametrize(
    ("text", "request_words"),
    [
        ("Ooh, dim the lamp, the baby's asleep.", "dim the lamp"),
        ("It's late so lock up.", "lock up."),
        ("I nearly forgot, remind me to tell Sam, the car is ready.",
         "remind me to tell Sam, the car is ready."),
        ("Turn on the sprinklers, if it's dry.", None),
        ("Turn off the TV, but the film isn't over.", None),
        ("My mum said, turn off the lights.", None),
        ("Turn on the fan, I meant the lamp.", None),
        ("It's late, I'm tired.", None),
    ],
)  # fmt: skip
def test_only_a_remark_is_left_out(text, request_words):
    found = parted(text)
    assert (found and found.request) == request_words


@pytest.mark.parametrize(
    ("said", "form", "is_taken"),
    [
        ("Just for ten minutes.", '{"length": "5 minutes"}', False),
        ("Time my nap.", '{"length": "5 minutes"}', False),
        ("Count me down for twelve.", '{"length": "20 minutes"}', False),
        ("Count me down for twelve.", '{"length": "12 minutes"}', True),
    ],
)
def test_a_brain_may_not_fill_in_what_was_never_said(house, said, form, is_taken):
    [timer] = [skill for skill in house.skills if skill.name == "timer"]
    assert (request_from(form, timer, said) is not None) == is_taken


def test_her_may_be_an_owner_or_an_object():
    anna = Subject("Anna", Kind.PERSON)
    readings = [each.replaced_by(anna) for each in pronouns_in("Give her ten points.")]
    assert readings == ["Give Anna's ten points.", "Give Anna ten points."]


def test_a_brain_may_not_copy_the_example_in_other_words(house):
    [maths] = [skill for skill in house.skills if skill.name == "maths"]
    assert request_from('{"expression": "2 + 3 * 4"}', maths, "Was it four, nine, two?") is None
    assert request_from('{"expression": "4 + 9 * 2"}', maths, "Four and nine twos?") is not None


@pytest.mark.parametrize(
    "text",
    [
        "Can you hear me now? I was on mute.",
        "Go and play outside.",
        "Start your homework.",
        "Get up, it's seven o'clock.",
        "Add a bit more salt.",
    ],
)
def test_an_order_for_someone_else_reaches_no_skill(house, text):
    assert house.say(text) is None
