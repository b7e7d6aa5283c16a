"""How often a question about the weather is read with the right place, time and subject.

    python -m benchmarks.weather FOLDER [--fitted]

FOLDER holds top.jsonl and dialogues.jsonl, whose own labels say what is right. Only the held-out quarter is
used. `--fitted` uses the rest in its place, and prints each miss. There is no brain. A reply about another
place, time or scale is "wrong". One that gives nothing, or only the general forecast, is "missed".
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

from backchat.dialogue.decision import Move
from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.settings.acting import Weather
from backchat.skills.parsing.words import has, tidy, without
from backchat.skills.weather.request import HERE, PAST, SOMEWHERE, Query, WeatherRequest
from backchat.skills.weather.service import WeatherService
from backchat.skills.weather.spans import NOW, span_of
from scripts.corpora import fitted_dialogues, held_out_dialogues, is_held_out, rows_of
from tests.skills.household import Household
from tests.weather import open_meteo

DAY_OF_THE_DIALOGUES = datetime(2019, 3, 1, 9)
LINKING_WORDS = "for|on|at|in|the|this|of|around|during|to|is|s"
OWN_PLACE = r"out\w*|here|inside|my|me|near|local\w*|nearby"
WARMTH = {"temperature", "heat", "cold", "high", "low", "frost", "feels"}
# The corpus marks the word that was asked about. These are the aspects that answer it; the first fit counts.
ASPECTS_BY_WORD = {
    "uv|sun ?(block|screen|burn)": {"uv"},
    "hurricane|tornado|flood|tropical|warning": {"warnings"},
    "air|dew|pollen|pressure|visib": {"other"},
    "snow|ski|blizzard|sleet|flurr": {"snow"},
    "storm|thunder|hail|lightning": {"storm"},
    "rain|umbrella|poncho|precip|shower|drizzl|wet": {"rain"},
    "wind|gust|breez": {"wind", "feels"},
    "humid|muggy": {"humidity"},
    "sun|clear|cloud|overcast": {"sun", "cloud"},
    "fog|mist": {"fog"},
    "nice|bad|good": {"weather"},
    "": WARMTH,
}


def slots_of(parse: str, name: str) -> list[str]:
    """The words of each slot with that name, in one of TOP's bracketed parses."""
    found = re.findall(rf"\[SL:{name} (.*?) \]", parse)
    return [re.sub(r"\[\S+ | (?=[':/-])|(?<=[':/-]) ", "", words).replace(" . ", ".") for words in found]


def words_in(text: str) -> set[str]:
    return set(without(LINKING_WORDS, tidy(text).replace("'s", "")).split())


def is_same_place(read: str, labels: list[str]) -> bool:
    named = [label for label in labels if not has(OWN_PLACE, label.lower())]
    if not named:
        return read in ("", HERE)
    return bool(words_in(read)) and words_in(read) <= words_in(" ".join(named))


def is_same_time(read: str, labels: list[str], now: datetime) -> bool:
    if not labels:
        return read in ("", NOW) or has(f"later|soon|current|currently|now|{PAST}", read)
    label = tidy(" ".join(labels))
    span = span_of(label, now)
    return words_in(label) <= words_in(read) or (span is not None and span == span_of(read, now))


def request_of(house: Household) -> WeatherRequest | None:
    return house.decision.readings[-1].request if house.by == "weather" and house.decision.readings else None


def verdict(house: Household, parse: str) -> str:
    request, now = request_of(house), datetime.fromtimestamp(house.now).astimezone()
    if "IN:UNSUPPORTED" in parse:
        return "left out: the corpus marks it unsupported"
    if not request:
        return "wrong: another skill acts" if house.decision.calls else "missed: not read as weather"
    places = slots_of(parse, "LOCATION")
    if house.decision.move is Move.QUESTION:
        return 'right, by asking "which town?"' if places else "missed: a needless question"
    scales = "".join(slots_of(parse, "WEATHER_TEMPERATURE_UNIT")).lower().replace("degrees", "").strip()
    # With no question, a vague place is left only in a refusal, such as "I don't get weather warnings".
    is_refused = request.place == SOMEWHERE and house.decision.move is Move.REFUSAL
    if not (is_refused or is_same_place(request.place, places)):
        return "wrong: the place"
    if not is_same_time(request.when, slots_of(parse, "DATE_TIME"), now):
        return "wrong: the time"
    if request.scale[:1] != scales[:1]:
        return "wrong: the scale"
    wanted = [
        next(aspects for pattern, aspects in ASPECTS_BY_WORD.items() if re.search(pattern, word.lower()))
        for word in slots_of(parse, "WEATHER_ATTRIBUTE")
    ]
    wanted += [{event} for event in ("sunrise", "sunset") if f"GET_{event.upper()}" in parse]
    about = set((request.query or Query()).about)
    return "right" if not wanted or any(about & aspects for aspects in wanted) else "missed: the aspect"


def follow_ups(house: Household, dialogue: dict) -> Iterator[tuple[str, str]]:
    """Each later turn that changes a detail or asks about the weather, and its verdict."""
    now, earlier = datetime.fromtimestamp(house.now).astimezone(), None
    house.dialogue.forget()
    for turn, answer in zip(dialogue["turns"][::2], dialogue["turns"][1::2], strict=True):
        house.say(turn["text"])
        slots, request = turn["slots"], request_of(house)
        is_answered = bool(re.search(r"\d", answer["text"]))  # the corpus's assistant gave a figure
        if earlier is not None and (slots != earlier or is_answered):
            is_right = (
                request is not None
                and is_same_place(request.place, slots.get("city", []))
                and any(is_same_time(request.when, [day], now) for day in slots.get("date", [request.when]))
            )
            yield turn["text"], "right" if is_right else "wrong" if request else "missed"
        earlier = slots


def report(title: str, verdicts: Counter[str]) -> None:
    scored = sum(count for name, count in verdicts.items() if not name.startswith("left out"))
    print(f"{title}: {scored} scored")
    for name, count in sorted(verdicts.items()):
        print(f"{count:6} {name}" + ("" if name.startswith("left out") else f" ({count / scored:.1%})"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fitted", action="store_true")
    args = parser.parse_args()
    rows = [row for row in rows_of(args.folder / "top.jsonl") if is_held_out(row["text"]) != args.fitted]
    dialogues = (fitted_dialogues if args.fitted else held_out_dialogues)(args.folder)
    dialogues = [each for each in dialogues if each["service"].startswith("Weather")]
    # The real service knows these small towns, so the stand-in must.
    cities = {
        city for each in dialogues for turn in each["turns"][::2] for city in turn["slots"].get("city", [])
    }
    open_meteo.TOWNS += [open_meteo.TOWNS[1] | {"name": city.partition(",")[0]} for city in cities]

    def count(text: str, result: str) -> str:
        if args.fitted and result.startswith(("wrong", "missed")):
            print(f"  {result}: {text} -> {house.by} {request_of(house) or ''}")
        return result

    with closing(open_meteo.OpenMeteo(lambda: house.now)) as server:
        settings = Settings(place="San Francisco", weather=Weather(None, server.url))
        service = WeatherService(settings, None)
        service.wait_s = 60
        embedder = Embedder(Store().fetch("minilm"))
        house = Household(embedder, start=DAY_OF_THE_DIALOGUES, settings=settings, weather=service)
        verdicts: Counter[str] = Counter()
        for row in (row for row in rows if row["domain"] == "weather"):
            house.decision = house.dialogue.decide(row["text"])
            verdicts[count(row["text"], verdict(house, row["parse"]))] += 1
        report("Single questions", verdicts)
        report("Follow-ups", Counter(count(*each) for talk in dialogues for each in follow_ups(house, talk)))


if __name__ == "__main__":
    main()
