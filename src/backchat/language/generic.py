"""Any language that has no module of its own."""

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
_VOCABULARY = Vocabulary(
    stop=Expressions("stop, stopp, стоп", polite="ok, okay"),
    agreement=Expressions("ok, okay"),
)


def generic(code: str) -> Language:
    name = NAMES.get(code, f"the language whose ISO 639 code is {code}")
    return Language(code, name, _VOCABULARY)
