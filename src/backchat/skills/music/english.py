"""Reads an English request for music. The words that name the music are left as they are, for the library."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from backchat.skills.music.request import THIS_SONG, Detail, MusicRequest, TrackPosition, Verb
from backchat.skills.music.wanted import Sort, bare, is_specific, names_what_plays, sort_in
from backchat.skills.parsing.durations import find_durations
from backchat.skills.parsing.words import ONCE_MORE, has, is_negated, is_question, is_report, tidy, without
from backchat.skills.skill import Link, Sentence

_MUSIC = r"music|songs?|tracks?|tunes?|albums?|play ?lists?|radio|station|playback|sound ?tracks?"
_PLAY = re.compile(
    r"(?:^|\b(?:to|you|and|let me|let us) )(?:(?P<plain>(?:start )?play(?:ing)?|"
    r"(?P<shuffle>shuffle)(?: play)?|listen(?: to)?|(?:put|throw|stick|pop) on|tune (?:in )?to)|"
    r"(?P<loose>hear|find|search for|look(?:ing)? for|turn on|"
    r"open|(?:re)?start|give me|(?:change|switch|go) (?:the \w+ )?to|"
    r"(?:queue|cue|pull|bring|fire) up|queue|load|stream|spin|blast|get|have|"
    r"resume|replay|repeat|(?P<loop>loop)|"
    r"(?:it is )?time for|(?:i|we) (?:feel like(?: hearing| listening to)?|fancy)|"
    r"(?:i|we)(?:'d| would)? (?:want|need|like)|(?:i'm|i am) in the mood for|"
    r"(?:how|what) about|do you have))(?: me| us)?(?: |$)"
)
_NOT_MUSIC = (
    r"(?<!video )games?|chess|trivia|quiz|tic tac toe|"
    r"\d+ questions|i spy|role|pretend|with me|devil's advocate|"
    r"videos?(?! game)|movie(?! sound| music| theme)|film|episode|news|messages?|voicemail|joke|story|poem|"
    r"netflix|iplayer|(?:bbc|itv|channel) \d"
)
# Whoever is told this is to do the playing.
_FOR_A_CHILD = re.compile(r"(?i)\b(?:(?:go|come|run) (?:and )?play|you (?:can|may) play|start your)\b")
_PROVIDER = (
    r"(?:(?:on|in|from|using|with) (?:my )?)?(?:spotify|"
    r"pandora|deezer|i ?tunes|apple music|you ?tube|tidal|mpd)"
)
_ROOMS = (
    r"tv|television|kitchen|(?:bed|bath|living |dining |family )room|lounge|office|garage|\w+'s (?:bed)?room"
)
_WHERE = re.compile(r"(?:^| )(?:in|on|to|through) (?:the |my |our )?")
_SPEAKER = r"(?:the )?speakers?(?: in(?: the| my)?)?|device|player"
_HERE = r" (?:(?:in )?here|in this room|on (?:any|the|this|my) (?:device|speaker))$"
_AGAIN = r"again|1 more time|once more|over"
_SHUFFLED = re.compile(r" (?:(?:on|to) shuffle(?: mode)?|shuffled|(?:in|at) (?:a )?random(?: order)?)$")
_REPEATED = re.compile(r" (?:on (?:repeat|(?:a )?loop)|over and over(?: again)?)$")
# In order. A sentence is one of these only if all its other words are `_FILLING`.
_CONTROLS: dict[Verb, str] = {
    "unshuffle": r"(?:stop|quit|turn off|disable) shuffl\w+|(?:turn )?shuffle off|unshuffle|in order",
    "unrepeat": r"(?:stop|quit|turn off|disable) (?:repeat|loop)\w*|(?:turn )?(?:repeat|loop) off",
    "previous": r"(?:(?:repeat|replay|skip|go) )?(?:back (?:up )?)?(?:to )?(?:the |"
    r"that |those )?(?:previous|prior|last)|"
    r"(?:i|we) (?:just )?(?:heard|played)|(?:that|you) (?:just )?played|"
    r"(?:go |skip )?back(?: up)?(?! to the (?:start|beginning)| on)|before",
    "next": r"(?:fast forward|skip(?: ahead| forward)?|next|change|pass on|"
    r"switch|another|different|(?:some|any)thing else)",
    "repeat_all": r"(?:repeat|loop|replay) (?:all|everything|(?:\w+ )?(?:album|play ?list))|"
    r"(?:album|play ?list) again",
    "repeat": r"(?:on(?: a)?|keep) (?:repeat(?:ing)?|loop(?:ing)?)|loop|repeat (?:mode|on)|turn on repeat|"
    r"(?:keep playing .*)?over and over",
    "restart": rf"restart|replay|repeat|rewind|(?:go back to|from|to) the (?:start|beginning|top)|{_AGAIN}",
    "shuffle": r"(?:switch to )?shuffle(?: on| mode)?|mix up|random(?: order|i[sz]e|ly)?",
    "pause": r"pause|hold",
    "stop": r"stop|quit|end|kill|off|no more|shut up|enough|silence|cancel|mute|"
    r"cut|close|exit|shut down|(?:i'm|i am|we're|we are) (?:done|finished)(?: listening| with)?",
    "resume": r"resume|unpause|continue|keep playing|carry on|back on|unmute",
}
_JUMPS: list[tuple[str, TrackPosition]] = [
    (r"next album|(?<=skip )(?:th\w+ )?album", "next album"),
    (r"(?<=skip to the )last (?:song|track)|final (?:song|track)", "last"),
    (r"(?:(?<=to )|(?<=play )|^)track (?:number )?(\d{1,3})\b", 0),
    (r"(?<=the )(\d{1,3}|second)(?:st|nd|rd|th)? (?:song|track)\b(?! by)", 0),
]
_FILLING = (
    rf"{_MUSIC}|{_AGAIN}|the|this|that|those|it|my|an?|1|to|on|"
    r"in|of|for|from|with|me|i|want|need|now|right|current(?:ly)?|"
    r"is|play(?:ing)?|put|turn|shut|go|move|start|set|listen|"
    r"hear|find|list|channel|moment|second|bit|ahead|all|once|twice|times?|over|these|player|app"
)
_LOUDER, _QUIETER = (
    r"up|louder|increase|raise|crank|too quiet",
    r"down|quieter|softer|lower|decrease|reduce|(?:too|not so) loud",
)
_OF_VOLUME = r"volume|sound|make|little|much|lot|way|by|at|level|percent|max(?:imum)?|full|half|\d+"
_STEP_PERCENT = 10
_DETAILS: dict[Detail, str] = {
    "album": r"album|record",
    "genre": r"genre|(?:type|kind|sort|style) of",
    "year": r"year|when|how old|released?",
}
_OF_TELLING = (
    r"what|which|who|whose|when|how old|name|called|title|artist|"
    r"band|singer|sings?|singing|sang|by|are|we|am|was|did|"
    r"does|do|you|know|tell|listening|and|year|genre|type|"
    r"kind|sort|style|released?|come|came|out|record|its|belong|made|recorded|like|would|be"
)
_END_OF_CLAUSE = re.compile(r"(?<=\w\w)[.?!;]+ |, (?:and |but )?| and (?=(?:what|when|which|who|is it) )")
_MOVE = re.compile(
    r"\b(?:play|put|hear|listen(?: to)?|move|send|cast|stick|switch|transfer|make|have) "
    r"(?:it|(?:this|that)(?: 1)?|(?:the|this|that) (?:song|track)|"
    r"(?P<all>(?:the|this|my) music))(?: on| over)?$|"
    r"^(?:change|switch)(?: to play)?$"
)
_ASKING_LEAVE = re.compile(r"^(?:are you able|is it (?:ok|okay|all right)) to (?=play|listen|hear|put|skip)")
# These name their song so plainly that the verb before them may be any: "hop to the next track".
_NEIGHBOURS: dict[Verb, str] = {
    "next": r"(?:next|following) (?:song|track|tune)|(?:song|track|tune|1) (?:after|that follows) this|"
    r"past this (?:song|track)",
    "previous": r"(?:previous|prior) (?:song|track|tune)|(?:song|track|tune|1) before this",
}
_Clause = tuple[MusicRequest, str]  # where and when, and the other words
_CANNOT = (
    r"(?:add|save|remove|delete|create|make|rename|put) .*\b(?:play ?lists?|favou?rites|library)\b|"
    rf"(?:like|unlike|dislike|rate|download|thumbs \w+)\b.*\b(?:{_MUSIC})\b"
)


def read_request(
    sentence: Sentence,
    is_playing: bool,
    is_a_player: Callable[[str], bool],
    sort_of: Callable[[str], Sort | None],
) -> MusicRequest | None:
    """`sort_of` tells whether some words are an artist or a genre in the collection."""
    text = _ASKING_LEAVE.sub("", sentence.tidy)
    names_provider = has(_PROVIDER, text)
    is_named = names_provider or has(_MUSIC, text)
    # People wrap these two in remarks: "Yes, that's the one. Play it in the kitchen."
    clauses = [_circumstances(tidy(each), is_a_player) for each in _END_OF_CLAUSE.split(sentence.text)]
    is_about_music = is_named or is_playing or sentence.is_meant
    if wrapped := _moving(clauses, is_about_music) or _telling(
        clauses, is_named, sentence.is_meant, is_playing
    ):
        return wrapped
    is_short = len(text.split()) <= 7
    names_own_music = _names_own_music(sentence, sort_of)
    if not (
        sentence.is_meant
        or is_named
        or names_own_music
        or (is_playing and is_short)
        or text.startswith(("play", "shuffle", "resume"))
    ):
        return None
    if _FOR_A_CHILD.search(sentence.text) and not is_named:
        return None
    if is_report(text) or (has("timers?|alarms?|remind me", text) and not text.startswith("play ")):
        return None
    request, text = _circumstances(without(_PROVIDER, text), is_a_player)
    # With no word for music in it, "next" or "turn it up" is for the music only while that plays.
    is_ours = is_named or is_playing or sentence.has_attention
    if is_ours and (volume := _volume(text, request)):
        return volume
    control = _control(text, request)
    if is_named and not control:
        control = _after_a_remark(clauses) or _to_a_neighbour(text, request)
    if control and (is_named or _is_plain(text, control, is_ours, sentence.is_meant)):
        return control
    if control:
        return None
    is_meant = sentence.is_meant or names_own_music
    # "Dido on Pandora" needs no verb.
    is_bare = bool(re.search(rf"\b(?=on ){_PROVIDER}$", sentence.tidy)) and not _is_a_clause(text)
    is_bare = is_bare or (names_own_music and text.startswith("some ")) or names_what_plays(text)
    play = _play(f"play {text}" if is_bare and not _PLAY.search(text) else text, request, is_meant)
    is_in_a_manner = play is not None and (play.is_shuffled or play.is_repeated)
    if not is_in_a_manner and re.match(_CANNOT, text) and (sentence.is_meant or has("play ?list", text)):
        return MusicRequest("other")
    return play


def _names_own_music(sentence: Sentence, sort_of: Callable[[str], Sort | None]) -> bool:
    """ "Give me Johnny Cash" and "time for some jazz" are plain to anyone who knows the collection."""
    verb = _PLAY.match(sentence.tidy)
    what = _without_manner(sentence.tidy[verb.end() if verb else 0 :])
    if (verb and has("about", verb[0])) or not (verb or what.startswith("some ")):
        return False
    what = what.rpartition(" by ")[2]
    sort = sort_of(what)
    if sort is Sort.GENRE:
        return what.startswith("some ") or has(_MUSIC, what)  # "I want a house" is not for house music
    # Many bands are named after everyday things, but a transcriber gives a name its capital letter.
    return sort is not None and f" {bare(what).title()}" in sentence.text


def _after_a_remark(clauses: Sequence[_Clause]) -> MusicRequest | None:
    """ "I don't like this song, skip it." """
    *remarks, (request, last) = clauses
    is_remark = remarks and all(re.match(r"(?:i|i'm|we|this|that|it)\b", text) for _, text in remarks)
    return _control(last, request) if is_remark else None


def _to_a_neighbour(text: str, request: MusicRequest) -> MusicRequest | None:
    if is_question(text) or is_negated(text) or has("is|was|after the|when|until|add|delete|remove", text):
        return None
    return next(
        (replace(request, verb=verb) for verb, words in _NEIGHBOURS.items() if has(words, text)), None
    )


def _is_a_clause(text: str) -> bool:
    return is_question(text) or has("i|i'm|we|you|this|that|it|is|are|was", text)


def _without_manner(what: str) -> str:
    return _SHUFFLED.sub("", _REPEATED.sub("", what))


def read_details(
    fragment: Sentence, earlier: MusicRequest, is_a_player: Callable[[str], bool]
) -> MusicRequest | None:
    """Such as "in the kitchen", "for 30 minutes", "a bit more" or "no, the Beatles"."""
    clauses = [_circumstances(tidy(each), is_a_player) for each in _END_OF_CLAUSE.split(fragment.text)]
    if wrapped := _moving(clauses, True) or _telling(clauses, False, is_meant=True, is_playing=True):
        return wrapped
    details, text = _circumstances(fragment.tidy, is_a_player)
    if not text and earlier.verb == "tell" and details.where and fragment.link is not Link.ADDITION:
        return replace(details, verb="move", what=THIS_SONG)
    if not text and details.for_s and earlier.verb in ("play", "resume") and not details.where:
        return MusicRequest("stop", in_s=details.for_s)
    if not text:
        return details if details != MusicRequest() else None
    if earlier.change_percent and re.fullmatch(ONCE_MORE, text):
        return details
    if earlier.verb == "pause" and _control(text, details) == MusicRequest("resume"):
        return MusicRequest("resume")
    if fragment.link is Link.CORRECTION and earlier.verb == "play" and is_a_player(text.removeprefix("the ")):
        return MusicRequest("move", what="the music", where=text.removeprefix("the "))
    if earlier.where and not earlier.for_s and (volume := _volume(text, details)):
        return volume
    if earlier.verb in ("next", "previous") and re.fullmatch("again|1 more", text):
        return details
    if fragment.link is Link.CORRECTION and (verb := _PLAY.match(text)) and verb["plain"]:
        text = text[verb.end() :]  # "no, play Dido"
    is_a_name = (
        is_specific(text)
        and not _control(text, details)
        and not is_question(text)
        and not has(r"^(?:i|it|that|this|you|we|not?|thank\w*)", text)
    )
    if earlier.verb != "play" or not is_a_name:
        return None
    if text.startswith("by ") and fragment.link is not Link.ADDITION:
        return replace(details, what=f"{re.sub(' by .*', '', earlier.what)} {text}")
    # After "and", any remark could pass for a name.
    is_marked = text.startswith("some") or has(_MUSIC, text)
    is_taken = fragment.link in (Link.CORRECTION, Link.ANSWER) or (
        fragment.link is Link.ADDITION and is_marked
    )
    return replace(details, what=text) if is_taken and len(text.split()) <= 6 else None


def _circumstances(text: str, is_a_player: Callable[[str], bool]) -> tuple[MusicRequest, str]:
    """Takes where, when and for how long from the end, in any order."""
    request = MusicRequest()
    text = re.sub(rf"{_HERE}| instead$", "", text)
    for duration in find_durations(text)[-1:]:
        lead = re.search(r"\b(for|in|after)(?: the next| about)? $", text[: duration.start])
        if lead and (duration.end == len(text) or _WHERE.match(text, duration.end)):
            seconds = round(duration.seconds)
            request = MusicRequest(for_s=seconds) if lead[1] == "for" else MusicRequest(in_s=seconds)
            text = (text[: lead.start()].strip() + text[duration.end :]).strip()
    for lead in _WHERE.finditer(text):
        said = text[lead.end() :]
        name = without(_SPEAKER, said)
        is_a_room = re.fullmatch(_ROOMS, name) or (name != said and len(name.split()) == 1)
        if name and (is_a_player(said) or is_a_player(name) or is_a_room):
            return replace(request, where=said if is_a_player(said) else name), text[: lead.start()]
    return request, text


def _moving(clauses: Sequence[_Clause], is_about_music: bool) -> MusicRequest | None:
    """Sends what is playing to another player."""
    if any(text.startswith("play ") and not _MOVE.search(text) for _, text in clauses):
        return None  # it names music of its own: "Play some jazz, and put it on in the kitchen."
    for request, text in clauses:
        move = _MOVE.search(text)
        is_an_order = not (is_negated(text) or is_question(text) or request.in_s)
        if request.where and move and is_an_order and (is_about_music or has("play|hear|listen|cast", text)):
            return replace(request, verb="move", what="the music" if move["all"] else THIS_SONG)
    return None


def _telling(
    clauses: Sequence[_Clause], is_named: bool, is_meant: bool, is_playing: bool
) -> MusicRequest | None:
    asked = [
        (request, details)
        for request, text in clauses
        if is_named or is_playing or has("playing|genre", text)
        if (details := _asked_about(text, is_named or is_meant))
    ]
    details = tuple(dict.fromkeys(detail for _, each in asked for detail in each))
    return replace(asked[0][0], verb="tell", details=details) if asked else None


def _asked_about(text: str, is_sure: bool) -> tuple[Detail, ...]:
    """Empty unless it asks about what is playing."""
    is_asking = has(r"what|which|who|when|how old|name", text) and not has("next|last", text)
    is_about_this = has(r"this|playing|listening|sing(?:s|ing)", text) or (
        is_sure and has("it|that|the", text)
    )
    details = tuple(detail for detail, pattern in _DETAILS.items() if has(pattern, text))
    if has(r"^(?:is|was|did) (?:it|this|that)\b.*\b(?:\d{4}|years? (?:ago|back))", text) and is_sure:
        return ("year",)
    if not is_asking or without(f"{_OF_TELLING}|{_FILLING}", text):
        return ()
    is_about_today = re.fullmatch(r"what year is it|what is it|(?:when|who) is it", text)
    return (details or ("title",)) if (is_about_this or details) and not is_about_today else ()


def _volume(text: str, request: MusicRequest) -> MusicRequest | None:
    is_up, is_down = has(_LOUDER, text), has(_QUIETER, text)
    if not (is_up or is_down or has("volume", text)) or without(
        f"{_LOUDER}|{_QUIETER}|{_OF_VOLUME}|{_FILLING}", text
    ):
        return None
    request = replace(request, verb="volume")
    percent = 100 if has("max(?:imum)?|full|all the way up", text) else 50 if has("half", text) else None
    if number := re.search(r"(by )?(\d{1,4})( percent)?", text):
        # "Volume 3" is out of ten.
        percent = int(number[2]) * (1 if number[3] or int(number[2]) > 10 else 10)
        if number[1] or (is_up != is_down and not has("to|at", text)):
            return replace(request, change_percent=min(percent, 100) * (-1 if is_down else 1))
    if percent is not None:
        return replace(request, percent=percent)
    step = _STEP_PERCENT * (2 if has("much|lot|way", text) else 1)
    return replace(request, change_percent=step if is_up else -step) if is_up != is_down else None


def _control(text: str, request: MusicRequest) -> MusicRequest | None:
    if is_negated(text):
        return None
    if track := _jump_in(text):
        return replace(request, verb="jump", track=track)
    for verb, pattern in _CONTROLS.items():
        if not has(pattern, text):
            continue
        rest = without(_FILLING, without(pattern, text))
        if verb in ("next", "previous") and rest.isdecimal() and has(rf"{rest} (?:{_MUSIC})", text):
            return replace(request, verb=verb, times=int(rest))
        # What is left may name what is playing: "stop playing country music".
        name = r"(?: [\w']+){1,3}"
        is_about_a_name = (
            verb in ("stop", "pause", "next", "previous", "resume")
            and re.fullmatch(
                rf"(?:{pattern})(?:(?: playing| th(?:e|is|at)| to| next)+{name} (?:{_MUSIC})|"
                rf"(?<=previous){name} (?:song|track)|(?<=stop) playing{name})",
                text,
            )
            and not has("last", text)  # "the last Queen song" may be their latest
        )
        if verb == "previous" and has(r"(?:last|previous) (?:album|play ?list)", text):
            return None if rest else MusicRequest("other")
        if not rest or is_about_a_name:
            return replace(request, verb=verb)
    return None


def _jump_in(text: str) -> TrackPosition | None:
    for pattern, position in _JUMPS:
        if (match := re.search(pattern, text)) and not without(
            f"{_FILLING}|skip|jump", text.replace(match[0], "")
        ):
            return position or int(match[1].replace("second", "2"))
    return None


def _is_plain(text: str, control: MusicRequest, is_ours: bool, is_meant: bool) -> bool:
    """Whether words with no "music" in them are for it. "Repeat that" and "go back" are about the talk."""
    if has(r"play(?:ing)?|skip|shuffl\w+|resume|unpause|on (?:repeat|a loop)", text):
        return is_ours or is_meant or control.verb == "resume"
    return (
        is_ours
        and control.verb in ("pause", "stop", "next", "previous")
        and not has("another|else|change|switch|different", text)
    )


def _play(text: str, request: MusicRequest, is_meant: bool) -> MusicRequest | None:
    if _without_manner(text) != text:  # "Put Dido on repeat."
        text = re.sub(r"^(?:put|set|stick) (?!on )", "play ", text)
    text = re.sub(r"^(get .+) going$", r"\1", text)
    if put := re.fullmatch(r"(?:put|turn|switch|throw|stick|pop) (.+) on", text):
        text = f"{'put' if text.startswith('put') else 'turn'} on {put[1]}"
    verbs = list(_PLAY.finditer(text))
    verb = next((each for each in verbs if each["plain"]), next(iter(verbs), None))
    what = text[verb.end() :] if verb else text
    is_an_order = verb is not None and verb.start() == 0 and verb["plain"] is not None
    is_plain = is_an_order and (text.startswith(("play", "shuffle")) or has(_MUSIC, what))
    is_for_a_source = has(r"music|play ?list|radio station|(?:on|to) shuffle", what)
    # With no verb, it must be little more than a name and a word for music: "some jazz music".
    is_a_bare_name = (
        has(_MUSIC, what)
        and (len(text.split()) <= 4 or bool(re.match(rf"(?:\w+ ){{0,2}}(?:{_MUSIC}) (?:by|from) ", text)))
        and not _is_a_clause(text)
        and not re.match(rf"(?:{'|'.join(_CONTROLS.values())})\b", text)
    )
    if not (
        is_plain
        or (is_meant and (verb or is_a_bare_name))
        or (verb and verb.start() == 0 and is_for_a_source)
    ):
        return None
    if is_negated(text[: verb.end()] if verb else text) or (verb and verb.start() and is_question(text)):
        return None
    if verb and verb["loose"] and (verb["loose"] in ("i like", "we like") or has("this|rid of", what)):
        return None  # "I like that music" and "get rid of this song" name nothing to play
    if has(_NOT_MUSIC, what) and not (has(f"{_MUSIC}|by", what)):
        return None
    if re.fullmatch(r"(?:it|that|this|them|those)(?: (?:1|song|album|track))?(?: now)?", what) or re.match(
        r"about\b", what
    ):
        return None
    is_shuffled = bool(_SHUFFLED.search(what) or (verb and verb["shuffle"]))
    is_repeated = bool(_REPEATED.search(what) or (verb and verb["loop"]))
    what = _without_manner(what)
    if (
        not is_specific(what)
        and not sort_in(what)
        and not has("some|something|anything|random|all|entire", what)
        and not is_shuffled
    ):
        return replace(request, verb="resume")  # "play the music"
    return replace(request, verb="play", what=what, is_shuffled=is_shuffled, is_repeated=is_repeated)
