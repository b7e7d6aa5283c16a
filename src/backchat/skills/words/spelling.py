"""Spells a word and counts its letters."""

import re
import unicodedata
from dataclasses import dataclass

from backchat.language.en.numbers import cardinal
from backchat.skills.parsing.words import has
from backchat.skills.skill import Answer, Kind, Plan, Question, Refusal, Subject
from backchat.skills.wording import counted, sentence

NAME = "words"
_MOST_WORDS = 3  # enough for a name; more is a sentence that only mentions spelling
_MOST_LETTERS = 45  # the longest word in English dictionaries
_SIGN_NAMES = {" ": "space", "-": "hyphen", "'": "apostrophe"}
_WORD = r"[^\W\d_]+(?:['-][^\W\d_]+)*"
_WORDS = rf"(?P<quoted>the (?:word|name) )?(?P<word>{_WORD}(?: {_WORD}){{0,{_MOST_WORDS - 1}}}?|\d{{1,9}})"
_END = r"(?: (?:as in|like(?: in)?|meaning) .+)?(?: (?:out|for me|please|correctly|again|exactly|thanks))*"
_BACKWARDS = r"(?P<backwards> backwards?)?"
# A command, or a question about how. "I can't spell well" and "a dry spell ended" are neither.
_ASKING = (
    r"^(?:(?:hey|ok|okay|and|now|so|um|uh|please|just|backchat) )*|"
    r".*\b(?:how .*|you |you please |help me |way (?:to|of) )"
)
_COUNTED = r"(?:letters|(?:letter )?(?P<letter>[a-z]) ?'?s)"
_FORMS = [
    re.compile(pattern + _END)
    for pattern in (
        rf"(?:{_ASKING})spell(?:ing)? (?:out |me )?{_WORDS}{_BACKWARDS}",
        rf"(?:.*\b(?:what|what's|me|know|the) .*|the )spelling (?:of|for) {_WORDS}",
        rf".*\bhow(?: is|'s)? {_WORDS}(?: is|'s)? spel(?:led|t){_BACKWARDS}",
        rf".*\bhow many {_COUNTED} (?:are |is )?(?:there )?(?:in|does|is) {_WORDS}(?: have)?",
    )
]
# These point at a word, and are spelled themselves only after "the word".
_POINTING = r"that|it|this|(?:that|this|the) (?:word|name|one)|a word|something|(?:his|her|their|its) name"
_NO_WORD = r"^(?:the|an?|my|your|our|to|in) .*|.* (?:in|and|or|with|is|have) .*|.*alphabet"
_TERM = re.compile(
    rf"[\"\u201c\u2018*]({_WORD})[.,]?[\"\u201d\u2019*]|"
    r"\b(?:called|known as|word is|define|meaning of) (?:an? |the )?"
    rf"({_WORD})(?=[.,?!]|$)|\bdoes ({_WORD}) mean\b|^(?:It's |It is )?({_WORD})\.$"
)
_CAPITALISED = rf"(?=[A-Z]){_WORD}"
_NAME = re.compile(rf"(?!I\b){_CAPITALISED}(?: (?:(?:d[aeiu]|van|von) )?(?!I\b){_CAPITALISED})*")


@dataclass(frozen=True)
class Spelling:
    word: str = ""
    counts: str = ""  # "letters", or the one letter to count; empty to spell the word
    is_backwards: bool = False


def read_spelling(text: str) -> Spelling | None:
    """It reads the text as written, since tidy text has lost "forty" and "please"."""
    text = _plain(text)
    if "spel" not in text and "how many" not in text:
        return None
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not match:
        return None
    parts = match.groupdict()
    word = re.sub(r"'s name$", "", match["word"])
    if re.fullmatch(_NO_WORD, word) and not re.fullmatch(_POINTING, word):
        return None
    if re.fullmatch(_POINTING, word) and not match["quoted"]:
        word = ""
    counts = (parts["letter"] or "letters") if "letter" in parts else ""
    return Spelling(word, counts, bool(parts.get("backwards")))


def read_word(text: str, most_words: int) -> str:
    """The text, if it is no more than a word to spell."""
    match = re.fullmatch(_WORDS, _plain(text))
    if not match or len(match["word"].split()) > most_words:
        return ""
    return (
        match["word"] if match["quoted"] or not has(f"{_POINTING}|you|me|why|what|how", match["word"]) else ""
    )


def terms_in(text: str) -> list[Subject]:
    """The words that someone might ask to have spelled: a term that is quoted or named, or else the names."""
    terms = [next(filter(None, match.groups())) for match in _TERM.finditer(text)]
    names = []
    for name in _NAME.finditer(text):
        # The first word of a sentence has a capital in any case.
        opens_sentence = not re.search(r"[\w,;]\W? $", text[: name.start()].replace(". ", "."))
        if " " in name[0] or not opens_sentence:
            names.append(re.sub(r"^(?:The|An?|In) |'s$", "", name[0]))
    people = [Subject(name, Kind.PERSON, only_for=NAME) for name in names if " " in name]  # for "his name"
    return [*(Subject(term, only_for=NAME) for term in dict.fromkeys(terms or names)), *people]


def plan_spelling(request: Spelling) -> Plan:
    if not request.word:
        return Question("Which word?")
    word = cardinal(int(request.word)) if request.word.isdecimal() else request.word
    letters = [letter for letter in _unaccented(word) if letter.isalpha()]
    if not 0 < len(letters) <= _MOST_LETTERS or not all(letter.isascii() for letter in letters):
        return Refusal("I can't spell that.")
    subject = Subject(f"the word {word}", only_for=NAME)
    return Answer(sentence(f"{word} {_told(request, word, letters)}"), subjects=[subject], may_repeat=True)


def _told(request: Spelling, word: str, letters: list[str]) -> str:
    if request.counts == "letters":
        return f"has {counted(len(letters), 'letter')}"
    if letter := request.counts.upper():
        count = letters.count(letter)
        times = {1: "once", 2: "twice"}.get(count, f"{count} times")
        return f"has the letter {letter} {times}" if count else f"has no letter {letter}"
    signs = _unaccented(word)[::-1] if request.is_backwards else _unaccented(word)
    # Hyphens keep the letters in one clause. The voice garbles a clause that is only a letter.
    runs = [_SIGN_NAMES.get(run, "-".join(run)) for run in re.findall(r"[A-Z]+|.", signs)]
    return f"{'backwards is' if request.is_backwards else 'is spelled'} {', '.join(runs)}"


def _unaccented(word: str) -> str:
    return "".join(
        sign for sign in unicodedata.normalize("NFKD", word.upper()) if not unicodedata.combining(sign)
    )


def _plain(text: str) -> str:
    text = text.lower().replace("\u2019", "'")
    return " ".join(re.sub(r"[^\w\s'-]|(?<!\w)['-]|['-](?!\w)", " ", text).split())
