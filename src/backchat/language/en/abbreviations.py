"""English abbreviations, whose full stops do not end a clause, and the words they stand for."""

import re

# These come before a name or an example, so a sentence never ends on one.
LEADING = {
    "Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Prof": "Professor", "Rev": "Reverend",
    "Hon": "Honorable", "Gen": "General", "Col": "Colonel", "Capt": "Captain", "Lt": "Lieutenant",
    "Sgt": "Sergeant", "Sen": "Senator", "Rep": "Representative", "Gov": "Governor", "Pres": "President",
    "Mt": "Mount", "e.g": "for example", "E.g": "For example", "i.e": "that is", "I.e": "That is",
    "vs": "versus", "cf": "compare", "approx": "approximately", "Approx": "Approximately",
    "incl": "including", "esp": "especially", "a.k.a": "also known as",
}  # fmt: skip

# These can end a sentence, and then one full stop does both jobs.
TRAILING = {
    "etc": "et cetera", "Jr": "Junior", "Sr": "Senior", "Inc": "Incorporated", "Ltd": "Limited",
    "Corp": "Corporation", "Co": "Company", "Bros": "Brothers", "Dept": "Department", "Ave": "Avenue",
    "Blvd": "Boulevard", "Rd": "Road", "Apt": "Apartment", "misc": "miscellaneous",
}  # fmt: skip

# Each has one reading before a name, and another after a name.
TITLE_OR_STREET = {"Dr": ("Doctor", "Drive"), "St": ("Saint", "Street")}

# Abbreviations only when a number follows.
BEFORE_NUMBER = {
    "No": "number", "Nos": "numbers", "Fig": "figure", "Vol": "volume", "vol": "volume", "Ch": "chapter",
    "p": "page", "pp": "pages", "ca": "circa", "c": "circa", "ext": "extension",
}  # fmt: skip

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
    "November", "December",
)  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
SHORT_MONTHS = {month[:3]: month for month in MONTHS if month != "May"} | {"Sept": "September"}
# "Sat" and "Sun" are left out, because a sentence that ends in "the Sun." is far more common.
SHORT_WEEKDAYS = {
    "Mon": "Monday", "Tue": "Tuesday", "Tues": "Tuesday", "Wed": "Wednesday", "Thu": "Thursday",
    "Thurs": "Thursday", "Fri": "Friday",
}  # fmt: skip

# Units that are often written with a full stop.
DOTTED_UNITS = frozenset({
    "oz", "fl", "lb", "lbs", "ft", "sq", "mi", "yd", "tsp", "tbsp", "Tbsp", "qt", "pt", "gal", "hr", "hrs",
    "min", "mins", "sec", "secs",
})  # fmt: skip

# A single capital after one of these is a label, not someone's initial.
LETTERED = frozenset({
    "vitamin", "plan", "option", "answer", "grade", "type", "point", "letter", "hepatitis", "gate", "a", "an",
})  # fmt: skip

# After "U.S." or "St.", a capital letter may only begin a name. These words are never part of a name, so they
# show that a new sentence has begun.
SENTENCE_OPENERS = frozenset({
    "A", "After", "All", "Also", "Although", "An", "And", "Are", "As", "At", "Because", "Before", "Both",
    "But", "By", "Can", "Could", "Did", "Do", "Does", "Don", "Each", "Enjoy", "For", "From", "Have", "He",
    "Her", "Here", "His", "How", "However", "I", "If", "In", "Is", "It", "Its", "Just", "Let", "Many",
    "Most", "My", "No", "Not", "Now", "On", "One", "Or", "Other", "Our", "Please", "See", "She", "Should",
    "Since", "So", "Some", "Take", "Thank", "Thanks", "That", "The", "Their", "Then", "There", "These",
    "They", "This", "Those", "To", "Today", "Try", "Turn", "Use", "We", "What", "When", "Where", "Which",
    "While", "Who", "Why", "With", "Would", "Yes", "You", "Your",
})  # fmt: skip

ROMAN = {
    "I": 1, "II": 2, "III": 3, "IV": 4, "V": 5, "VI": 6, "VII": 7, "VIII": 8, "IX": 9, "X": 10, "XI": 11,
    "XII": 12, "XIII": 13, "XIV": 14, "XV": 15, "XVI": 16,
}  # fmt: skip

FIRST_WORD = re.compile(r"\W*(\w*)(\.?)")  # and the full stop after it, if there is one


def opens_sentence(word: str) -> bool:
    first, stop = FIRST_WORD.findall(word)[0]
    is_initial = len(first) == 1 and stop
    return first in SENTENCE_OPENERS and not is_initial
