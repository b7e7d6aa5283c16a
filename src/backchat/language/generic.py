"""Any language that has no module of its own."""

from functools import cache
from pathlib import Path

from backchat.language.language import Language, Vocabulary
from backchat.language.words import Expressions

NAMES = {
    "ar": "Arabic", "bg": "Bulgarian", "bn": "Bengali", "ca": "Catalan", "cs": "Czech", "cy": "Welsh",
    "da": "Danish", "el": "Greek", "fa": "Persian", "fi": "Finnish", "he": "Hebrew", "hi": "Hindi",
    "hr": "Croatian", "hu": "Hungarian", "id": "Indonesian", "is": "Icelandic", "it": "Italian",
    "ja": "Japanese", "ka": "Georgian", "ko": "Korean", "lv": "Latvian", "ne": "Nepali", "nl": "Dutch",
    "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sk": "Slovak",
    "sl": "Slovenian", "sr": "Serbian", "sv": "Swedish", "sw": "Swahili", "ta": "Tamil", "th": "Thai",
    "tr": "Turkish", "uk": "Ukrainian", "ur": "Urdu", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip

# Most languages have borrowed these two words.
_STOP, _OK = "stop, stopp, стоп", "ok, okay"


def generic(code: str) -> Language:
    name = NAMES.get(code, f"the language whose ISO 639 code is {code}")
    yes, no, polite = answer_words().get(code, ("", "", ""))
    vocabulary = Vocabulary(
        stop=Expressions(_STOP, polite=_OK),
        agreement=Expressions(_OK),
        # If the language's "no" is not known, "OK" is not taken as consent either, since the user could not
        # refuse.
        yes=Expressions(f"{yes}, {_OK}" if yes else "", polite),
        no=Expressions(no, polite),
    )
    return Language(code, name, vocabulary)


@cache
def answer_words() -> dict[str, tuple[str, str, str]]:
    """For each language's code: its words for yes, for no, and those that are only polite."""
    lines = Path(__file__).with_name("answers.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return {code: (yes, no, polite) for codes, yes, no, polite in rows for code in codes.split()}
