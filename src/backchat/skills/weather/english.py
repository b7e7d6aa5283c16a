"""Reads an English question about the weather: what is asked, for when, and where."""

import re
from dataclasses import replace
from datetime import date

from backchat.skills.parsing.dates import NoSuchDate
from backchat.skills.parsing.places import place_named, town_named
from backchat.skills.parsing.words import TALK_ABOUT, has, without
from backchat.skills.skill import Link, Sentence
from backchat.skills.weather.request import HERE, PAST, SOMEWHERE, Aspect, Form, Query, WeatherRequest
from backchat.skills.weather.spans import NOW, Phrases, phrases_in

_WEATHER = r"weather|whether(?= like| forecast| in\b| \||$)|forecast\w*|outlook|conditions"
# A phrase counts for the first aspect that takes it, so "rain jacket" is not also about the cold.
_ASPECTS: dict[Aspect, str] = {
    "other": r"air quality|pollen|pollution|smog|dew point|pressure|visibility|tides?|surf|"
    r"(?:ocean|sea|water) temp\w*",
    "warnings": r"warnings?|alerts?|advisor\w+|hurricanes?|tornado\w*|typhoons?|cyclones?|flood\w*|"
    r"tropical storm",
    "sunrise": r"sun ?rise|sun (?:\w+ )?(?:rises?|comes? up|rising)|dawn|gets? light",
    "sunset": r"sun ?set|sun ?down|sun (?:\w+ )?(?:sets?|go(?:es)? down|setting)|dusk|(?:gets?|be) dark",
    "uv": r"(?:(?:high|low)(?:est)? )?uv(?: index)?|sun ?(?:screen|block|cream|burn\w*)",
    "feels": r"feels?(?: like)?|heat index|wind ?chill",
    "wind": r"(?:(?:high|low|maximum) )?(?:winds?|windy|breez\w+|gust\w*)",
    "rain": r"(?:freezing )?rain ?(?:coat|jacket|boots|gear)|(?:freezing )?rain(?:s|y|ing|fall)?|"
    r"umbrellas?|brolly|poncho|"
    r"galoshes|wellies|showers?|drizzl\w+|pour\w*|precip(?:itation)?|sprinkl(?:e|ing)|wet",
    "snow": r"snow\w*(?: boots| shoes| tires)?|blizzards?|flurries|sleet\w*|ski(?:ing)?|shovel",
    "storm": r"(?:thunder ?)?storm\w*|thunder\w*|lightning|hail\w*",
    "frost": r"frost\w*|icy|ice|freez\w+",
    "fog": r"fog\w*|mist\w*",
    "humidity": r"humid\w*|muggy",
    "sun": r"sun(?:ny|shine|glasses|bathe)?|clear",
    "cloud": r"cloud\w*|overcast",
    "high": r"highs?|highest|max(?:imum)?|hottest|warmest",
    "low": r"lows?|lowest|min(?:imum)?|coldest|coolest",
    "heat": r"hot|warm(?! cloth)|heat ?wave|shorts|sandals|t shirt|flip flops",
    "cold": r"cold|chilly|cool|coats?|jackets?|sweaters?|jumper|gloves|mittens|scarf|hat|warm cloth\w+|"
    r"long sleeves",
    "temperature": r"temps?|temper\w*tures?|how many degrees|the heat(?= like)|"
    r"what (?:\w+ ){0,2}wear|dress|layers|"
    r"(?:warm|hott|cold|cool|mild)er|mild",
}
_ANY_ASPECT = "|".join([_WEATHER, *_ASPECTS.values()])
_SCALES = {"celsius": r"cel[sc]ius|centigrade|c", "fahrenheit": r"fah?renh\w+|f"}
_COMPARISON = re.compile(r"\b(above|over|below|under|around) (- |minus )?(\d{1,3})\b(?!:| am| pm| oclock)")
_FORMS: dict[Form, str] = {
    "until": r"how long|(?:when|time) .*\b(?:stop|end|let up)|last (?:very )?long",
    "when": r"^when|(?:what|which) (?:time|day)|when (?:is|will|does)",
    "amount": r"how (?:much|many)|inches|amounts?",
    "what": r"what|how|chances?",
    "whether": r"^(?:is|are|will|would|does|do|has|should|shall|am|can|need|any)|if|whether|"
    r"(?:is|will) (?:it|there)",
}
_MORE_ABOUT_IT = (
    r"(?:for )?how (?:much|long)(?: will it last)?|"
    r"(?:when|(?:at )?what time)(?: (?:will|does|is) it (?:going to )?(?:start|begin|stop|end))?"
)
_OTHER_QUESTION = r"^(?:what|how|who|where|which|when|why)(?! about)|time|(?<!that )(?<!same )day"
_SURE_CLUES = (
    rf"{_WEATHER}|temperature|umbrella|brolly|(?:rain|snow)(?:ing|fall|coat)?|sun ?(?:rise|set)|outside|"
    r"blizzard|thunderstorms?|drizzle|sleet|hail|precip\w*|uv|heat ?wave"
)
_ABOUT_A_DAY = (
    r"(?:is|will) it |(?:should|do|will|can) (?:i|we) (?:need|wear|bring|take|pack)|"
    r"how \w+ (?:is|will) it"
)
# This "it" stands for nothing, so the question can only be about the weather.
_OF_THE_SKY = (
    r"(?:(?:when|how \w+) )?(?:is|will) it (?:(?:still|going to|gonna|supposed to|be|get|any|very|too) )*"
    r"(?:rain|snow|sunny|cloudy|windy|foggy|humid|muggy|storm|hail|sprinkl|drizzl|"
    r"clear up|hotter|colder|warmer)|"
    r"(?:how (?:hot|cold|warm) (?:is|will) it|what will it be like)\b"
)
_REMARK = (
    r"(?:its|it is|it was|the \w+ (?:is|was)|"
    r"(?:i|we) (?:love|hate|like))\b(?!.*\b(?:what|how|should|will|is it|isn't it)\b)"
)
_OF_THINGS_TOO = frozenset({"weather", "temperature", "heat", "high", "low", "humidity"})
_OUTDOORS = r"outside|outdoors|out there|(?:is it|it is|it be)(?: \w+)? (?:like|out)|how is it"
_OUTDOORS += r"|(?:day|week|weekend|tomorrow|tonight) look(?:ing)?(?: like)?$"
_HOME = (
    r"here|outside|outdoors|at home|my (?:area|town|city|location)|near me|where i (?:am|live)|local(?:ly)?"
)
# A question of fact about weather is the brain's.
_KNOWLEDGE = (
    rf"{TALK_ABOUT}|why|who|causes?|means?|records?|seasons?|(?:types|kinds) of|"
    r"annual\w*|usual\w*|typical\w*|normal\w*|climate|"
    r"ever|how (?:do \w+|to) say|"
    r"on earth|in the world|(?:which|what) (?:place|city|country|state|location)|^what (?:is|are) an?|"
    r"(?:in|during|is) (?:the )?(?:spring|summer|autumn|fall|winter)|how many days|"
    r"in (?:january|february|march|april|may|june|july|august|september|october|november|december|\d{4})"
)
_IN_THE_PAST = r"^(?:\w+ ){0,3}(?:was|were|did)(?! (?:i |just )?(?:wonder|hop))"
# These are never a part of a place's name that the table lacks.
_COMMON_WORDS = """| a about again all also am an and any anything are around at average be been being bring
by can carry chance chances check coming could day days degree degrees describe do does doing during enough
expect expectation expected expecting find for from get gets getting give go going gonna good got have
having he how i i'm if in index inform information instead is it its just kind know let level levels like
likely look looking looks me might much my near need needed next nice no now of ok okay on or our out over
pack percent percentage predicted prediction probability put range read report rest right say see shall
should show situation skies sky so sort speed start still stop suppose supposed take tell thank thanks that
the then there they this time to too turn type up update us very want was we wear wearing what when whether
which will with wonder wondering would yes yet you your search rate quite really city town area bad here
outside outdoors currently did were had has into as than more less most least or but inches centimeters
started stopped way enough anytime up early late part end
latest following upcoming whole entire not after before while some condition prediction
predictions today's happening saying says weatherman"""
_COMMON = frozenset(_COMMON_WORDS.split())
_BEFORE_A_PLACE = frozenset({"in", "for", "at", "near", "around"})
_PARTS_OF_A_PLACE = r"downtown|central|(?:north|south|east|west)ern|(?:the )?(?:city|town) of"
_UNREAD_DAY = re.compile(
    r"\d+ ?/ ?\d+(?: ?/ ?\d+)?|\b(?:this|next) (?:spring|summer|autumn|fall|winter)\b|"
    r"(?:(?<=\bon )|(?<=\bfor ))(?!the |that |this |an? )[a-z']+ day\b|"
    r"\b(?:january|february|april|june|july|august|september|october|november|december|\d+(?:st|nd|rd|th))\b"
)
_LONGEST_NAME_WORDS = 5
_MOST_UNKNOWN_WORDS = 4  # a question may give its reason, but more than this is talk


def read_request(sentence: Sentence, today: date) -> WeatherRequest | None:
    """The question may follow a sentence that gives its reason."""
    last = re.split(r"(?<=\w{4})[.!] (?=[A-Z])", sentence.text)[-1]
    if request := _whole_question(sentence, today):
        return request
    is_after_a_reason = last != sentence.text and has(_WEATHER, last.lower())
    return _whole_question(replace(sentence, text=last, is_meant=True), today) if is_after_a_reason else None


def _whole_question(sentence: Sentence, today: date) -> WeatherRequest | None:
    text = sentence.tidy.replace("'s it ", " is it ")
    # It makes no difference who would wear the coat.
    text = re.sub(r"^(will|does|should) (?:the )?(?!it )[a-z]+(?= need | wear )", r"\1 we", text)
    is_outdoors, names_weather = has(_OUTDOORS, text), has(_WEATHER, text)
    has_a_clue = is_outdoors or has(_ANY_ASPECT, text) or (has("it", text) and _COMPARISON.search(text))
    is_of_the_sky = bool(re.match(_OF_THE_SKY, text))
    if not (sentence.is_meant or has_a_clue or is_of_the_sky):
        return None
    request, phrases, unknown = _details(text, today, sentence.text)
    query = request.query or Query()
    is_situated = bool(request.when) or request.place not in ("", SOMEWHERE)
    is_asked = query.form != "what" or has(r"^(?:what|how|tell|give|show|check)|know", text)
    if has(_KNOWLEDGE, phrases.rest) or re.match(_REMARK, text):
        return None
    if sentence.is_meant:
        # "Will it be nice tomorrow?" names no aspect, and gets the general forecast.
        is_ours = (has_a_clue and (is_asked or names_weather or not unknown)) or (
            is_situated and (has_a_clue or _form_of(text) == "whether" or has("what|how", text))
        )
        is_ours = is_ours and len(unknown) <= _MOST_UNKNOWN_WORDS
    else:
        is_of_a_day = bool(request.when) and query != Query() and bool(re.match(_ABOUT_A_DAY, text))
        is_ours = is_asked and len(unknown) <= is_of_a_day and (is_of_a_day or has(_SURE_CLUES, text))
        # "Thailand weather" and "the high tomorrow" leave nothing unexplained.
        is_of_a_town = is_asked and bool(request.place and town_named(request.place))
        is_terse = is_situated and (names_weather or (has_a_clue and (bool(request.when) or is_of_a_town)))
        is_ours = is_ours or (not unknown and (is_terse or (is_of_the_sky and (has_a_clue or is_situated))))
    # "How hot is the oven?" is about the oven.
    is_of_a_thing = unknown and not (names_weather or is_outdoors or is_situated)
    if not is_ours or (is_of_a_thing and set(query.about) <= _OF_THINGS_TOO):
        return None
    if not request.place and (name := _name_among(unknown, sentence.text)):
        request = replace(request, place=name)
    if (
        not request.place
        and has(rf"for the {re.escape(' '.join(unknown))}(?! \|)", phrases.rest)
        and unknown
        and names_weather
    ):
        request = replace(request, place=SOMEWHERE)
    if not request.when and has(_IN_THE_PAST, text):
        request = replace(request, when=PAST)
    if (
        not request.when
        and has(r"is it (?:still )?(?!going|looking)\w+ing|outside", text)
        and not has("will|be|going", text)
    ):
        request = replace(request, when=NOW)
    return replace(request, query=query)


def read_details(fragment: Sentence, earlier: WeatherRequest, today: date) -> WeatherRequest | None:
    """Such as "tomorrow", "in Chicago" or "the wind"."""
    text = fragment.tidy
    if earlier.query and re.fullmatch(_MORE_ABOUT_IT, text):
        return WeatherRequest(query=replace(earlier.query, form=_form_of(text)))
    request, phrases, unknown = _details(text, today, fragment.text)
    if has(_OTHER_QUESTION, text) and not (has(_ANY_ASPECT, text) or (request.place and request.when)):
        return None
    name = " ".join(unknown)
    if name and request.place in ("", SOMEWHERE) and _may_be_a_town(name, fragment):
        request, unknown = replace(request, place=name), []
    is_town_unsure = request.place not in ("", HERE) and not town_named(request.place)
    if unknown or (
        is_town_unsure and not _may_be_a_town(request.place, fragment) and not text.startswith("in ")
    ):
        return None
    if request == WeatherRequest() or (request.query and fragment.link is Link.NONE):
        return None
    if phrases.time and not phrases.day:  # "and in the evening?" keeps the day
        request = replace(request, when=f"{_phrases(earlier.when, today).day} {phrases.time}".strip())
    return request


def _name_among(unknown: list[str], said: str) -> str:
    """Words that were written with capitals may be a place, and so must not be dropped."""
    return " ".join(word for word in unknown if re.search(rf"[^.?!] {re.escape(word.title())}\b", said))


def _may_be_a_town(name: str, fragment: Sentence) -> bool:
    """A transcriber gives a name its capital letter."""
    has_capital = bool(re.search(rf"\s{re.escape(name.split()[0].title())}\b", fragment.text))
    opens_with_it = fragment.link is not Link.NONE and fragment.text.startswith(name.split()[0].title())
    return has_capital or opens_with_it or fragment.link is Link.ANSWER


def _details(text: str, today: date, said: str) -> tuple[WeatherRequest, Phrases, list[str]]:
    """Also the words that were not understood."""
    comparison = _COMPARISON.search(text)
    phrases = _phrases(_COMPARISON.sub("|", text), today)
    # A day that cannot be read is kept as it is, so that the reply says so and does not give today's weather.
    if not phrases.day and (unread := _UNREAD_DAY.search(phrases.rest)):
        phrases = Phrases(unread[0], phrases.time, phrases.rest.replace(unread[0], "|"))
    place, rest = _place_in(phrases.rest, said)
    request = WeatherRequest(place, phrases.words)
    if has(_SCALES["celsius"], rest):
        request = replace(request, scale="celsius")
    elif has(_SCALES["fahrenheit"], rest):
        request = replace(request, scale="fahrenheit")
    form = _form_of(text)
    about: list[Aspect] = []
    for aspect, pattern in _ASPECTS.items():
        if has(pattern, rest):
            about.append(aspect)
            rest = without(pattern, rest)
    if comparison:
        ways: dict[str, Form] = {"above": "above", "over": "above", "around": "around"}
        degrees = int(comparison[3]) * (-1 if comparison[2] else 1)
        request = replace(request, query=Query(("temperature",), ways.get(comparison[1], "below"), degrees))
    elif about:
        request = replace(request, query=Query(_distinct(about, form), form))
    return request, phrases, [word for word in without(_WEATHER, rest).split() if not _is_common(word)]


def _form_of(text: str) -> Form:
    return next((form for form, pattern in _FORMS.items() if has(pattern, text)), "what")


def _distinct(about: list[Aspect], form: Form) -> tuple[Aspect, ...]:
    """ "How hot" asks for the temperature, and "the high temperature" only for the high."""
    if about[0] in ("other", "warnings"):
        return (about[0],)
    if {"high", "low"} <= set(about):
        about = ["temperature"]
    if form != "whether":
        about = ["temperature" if aspect in ("heat", "cold") else aspect for aspect in about]
    if {"high", "low", "feels", "frost", "heat", "cold"} & set(about):
        about = [aspect for aspect in about if aspect != "temperature"]
    return tuple(dict.fromkeys(about))


def _phrases(text: str, today: date) -> Phrases:
    try:
        return phrases_in(text, today)
    except NoSuchDate:
        return Phrases(text, "", "")  # planning says that there is no such date


def _place_in(text: str, said: str) -> tuple[str, str]:
    """The place, and the text without it."""
    words = without(_PARTS_OF_A_PLACE, re.sub(r"\b(?:city|town) of\b", "in", text)).split()
    words = [part for word in words for part in re.split("'s$|(?<=s)'", word) if part]
    if code := next((word for word in words if re.fullmatch(r"\d{5}", word)), None):  # a postal code
        return code, " ".join(word for word in words if word != code)
    if re.search(r"\bthe U\.?S\b", said) and "us" in words:
        return "the us", without("us", " ".join(words))
    leads = [at + 1 for at, word in enumerate(words[:-1]) if word in _BEFORE_A_PLACE]
    for start in (*leads, *range(len(words))):
        if end := _end_of_known_place(words, start, is_led=start in leads):
            return " ".join(words[start:end]), " ".join([*words[:start], "|", *words[end:]])
    for start in leads:
        end = next((at for at in range(start, len(words)) if _is_common(words[at])), len(words))
        # "For work" and "at practice" are no towns. A transcriber gives a name its capital letter.
        is_a_name = words[start - 1] in ("in", "near") or words[start].title() in said
        is_a_name = is_a_name or (said.islower() and end - start > 1)  # typed with no capitals at all
        is_a_name = is_a_name and not has(_HOME, " ".join(words[start - 1 : end]))
        if is_a_name and 0 < end - start <= _LONGEST_NAME_WORDS:
            return " ".join(words[start:end]), " ".join([*words[:start], "|", *words[end:]])
    if has(_HOME, text):
        return HERE, without(_HOME, text)
    is_unnamed = any(
        lead in ("in", "at", "on") and article == "the" and not _is_common(following)
        for lead, article, following in zip(words, words[1:], words[2:], strict=False)
    )
    is_unnamed = is_unnamed or has(
        r"(?<!is )(?<!are )(?<!out )(?<!will )(?<!if )there(?! is| are| be| will)", text
    )
    return SOMEWHERE if is_unnamed else "", text


def _end_of_known_place(words: list[str], start: int, is_led: bool) -> int | None:
    """Many towns are also words, so one that no "in" leads must stand apart from other unknown words."""
    if not is_led and (_is_common(words[start]) or (start and not _is_common(words[start - 1]))):
        return None
    for end in range(min(len(words), start + _LONGEST_NAME_WORDS), start, -1):
        name = words[start:end]
        is_all_common = all(map(_is_common, name)) and not (words[start - 1] == "in" and name != ["the"])
        if "|" in name or is_all_common or (not is_led and len(" ".join(name)) < 4):
            continue
        phrase = " ".join(name)
        is_bounded = end == len(words) or _is_common(words[end])
        # `place_named` also takes any word before a region, as in "Kenwood California".
        is_small_town = is_led and not any(map(_is_common, name)) and place_named(phrase)
        if is_bounded and (town_named(phrase) or is_small_town):
            return end
    return None


def _is_common(word: str) -> bool:
    return word in _COMMON or word.isdigit() or bool(_OWN_WORD.fullmatch(word))


_OWN_WORD = re.compile("|".join([_ANY_ASPECT, *_SCALES.values()]))
