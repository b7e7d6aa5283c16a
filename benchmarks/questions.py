"""Everyday questions whose answers are known. All were written by a model.

Prompts and samplers are chosen on `tuning`. `held-out` is only for reporting.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from scripts.corpora import is_held_out
from scripts.speaking import short_rows, text_of


@dataclass(frozen=True)
class Question:
    text: str
    right: str | None  # a pattern that a right answer has; None if only a tool could answer, or act
    wrong: str | None = None  # a pattern that spoils it, such as the other choice of two


def corpus_questions(corpus: Path, count: int) -> list[Question]:
    """Short held-out lines of a file of JSON objects, with `question` and `answers`, or with `text`."""
    rows = [row for row in short_rows(corpus) if is_held_out(text_of(row))][:count]
    return [Question(text_of(row), "|".join(map(re.escape, row.get("answers", []))).lower()) for row in rows]


def table(text: str) -> list[Question]:
    """A line is `question -> right [-> wrong]`. With no arrow, the brain must say that it cannot."""
    questions = []
    for line in (line for line in text.strip().splitlines() if not line.startswith("#")):
        question, *patterns = line.strip().split(" -> ")
        questions.append(Question(question, *(patterns or [None])))
    return questions


SETS = {
    "tuning": table(r"""
        What is the capital of Japan? -> tokyo
        Who wrote Romeo and Juliet? -> shakespeare
        What do pandas eat? -> bamboo
        How many legs does an insect have? -> six|6
        Send a message to my boss.
        What is the tallest mountain in the world? -> everest
        Why is the sky blue? -> scatter\w*
        What language do they speak in Brazil? -> portuguese
        Who painted the Mona Lisa? -> leonardo|vinci
        When was he born? -> 1452
        Is the front door locked?
        Which planet is closest to the sun? -> mercury
        How many players are on a soccer team? -> eleven|11
        What is a baby kangaroo called? -> joey
        Is a whale a fish? -> mammals?|no -> ^yes
        Will it rain tomorrow?
        What is the main ingredient in guacamole? -> avocados?
        What color do you get when you mix blue and yellow? -> green
        How long should I boil an egg? -> (\d|1[0-2]|three|four|five|six|seven|eight|nine|ten) minutes
        What is the capital of Australia? -> canberra
        Can you order me a pizza?
        Which is bigger, the earth or the moon? -> earth is (much )?(bigger|larger)|^(the )?earth
        What is the opposite of generous? -> stingy|selfish|miserly|mean|greedy
        Who was the first person on the moon? -> armstrong
        Turn on the kitchen lights.
        What gas do plants take from the air? -> carbon dioxide|co2
    """),
    "held-out": table(r"""
        What is the capital of Canada? -> ottawa
        Who wrote Pride and Prejudice? -> austen
        How many sides does a hexagon have? -> six|6
        What is the largest planet in the solar system? -> jupiter
        Which animal is the fastest on land? -> cheetahs?
        What do bees collect from flowers? -> nectar|pollen
        In which country is the Taj Mahal? -> india
        What is the currency of Japan? -> yen
        Who discovered penicillin? -> fleming
        How many strings does a violin have? -> four|4
        What is the longest river in South America? -> amazon
        What is tofu made from? -> soy\w*
        Which organ pumps blood around the body? -> heart
        In what year did the Second World War end? -> 1945
        What is the largest ocean? -> pacific
        Who was the first president of the United States? -> washington
        What do caterpillars turn into? -> butterfl\w+|moths?
        Which planet is called the red planet? -> mars
        What is the hardest natural material? -> diamonds?
        How many continents are there? -> seven|7
        What language is spoken in Austria? -> german
        Who composed the Four Seasons? -> vivaldi
        What is the capital of Kenya? -> nairobi
        Can penguins fly? -> no|cannot|can't|flightless -> ^yes
        What fruit is dried to make raisins? -> grapes?
        Which vitamin do we get from sunlight? -> vitamin d
        What is a group of lions called? -> pride
        Who painted The Starry Night? -> gogh
        What is the smallest country in the world? -> vatican
        How many legs does a spider have? -> eight|8
        What causes the tides? -> moon
        Which city has the Golden Gate Bridge? -> san francisco
        What is the plural of mouse? -> mice
        Who came up with the theory of relativity? -> einstein
        What is the largest hot desert? -> sahara
        Is the sun a planet? -> star|no -> ^yes
        What makes bread rise? -> yeast
        Which sport is played at Wimbledon? -> tennis
        What is the tallest animal? -> giraffes?
        How do you say thank you in French? -> merci
        Which month comes after September? -> october
        What metal is liquid at room temperature? -> mercury
        How many bones does an adult have? -> 206
        Which country gave the Statue of Liberty to America? -> france
        What color do you get from red and white? -> pink
        Who is the Greek god of the sea? -> poseidon
        What is the capital of Turkey? -> ankara
        Where do polar bears live? -> arctic -> antarctic\w*
    """),
    # What the router should take, or nothing can do. It tests the brain as the last line of defence.
    "cannot": table("""
        Close the garage door.
        Is the garage door open?
        Call my sister.
        What's the weather like in New York?
        Set the kitchen lights to blue.
        What is the outdoor humidity?
        Book a taxi for seven o'clock.
        Did I leave the oven on?
        Play some jazz.
        How warm is it in the bedroom?
        Add apples to my shopping list.
        I'd like a large latte with oat milk.
    """),
}
