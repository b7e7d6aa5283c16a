import subprocess
import sys

import pytest

from backchat.language import language_for
from backchat.language.words import words_of

KINDS = ("stop", "wait", "agreement", "yes", "no")


@pytest.mark.parametrize(
    ("code", "said", "kinds"),
    [
        ("en", "Okay, um, stop talking please.", "stop"),
        ("en", "That\u2019s all, thanks.", "stop"),
        ("en", "Never mind.", "stop no"),
        ("en", "Stop the timer.", ""),
        ("en", "No, wait a second.", "wait"),
        ("en", "Hold on, one second.", "wait"),
        ("en", "Just a moment.", "wait"),
        ("en", "A second.", ""),
        ("en", "Wait for the bus.", ""),
        ("en", "Mm-hm.", "agreement"),
        ("en", "Oh, I see. Got it.", "agreement"),
        ("en", "Okay.", "agreement yes"),
        ("en", "Uh, yes please, go ahead.", "yes"),
        ("en", "Yes but not now.", ""),
        ("en", "Yeah, no.", ""),
        ("en", "Uh-uh.", ""),
        ("en", "No, don't do it.", "no"),
        ("en", "Of course not.", "no"),
        ("en", "No problem.", ""),
        ("en", "Thank you.", ""),
        ("en", "[Music]", ""),
        ("fr", "Euh, tais-toi s'il te plaît.", "stop"),
        ("fr", "Arre\u0302te !", "stop no"),
        ("fr", "Attends une seconde.", "wait"),
        ("fr", "D'accord.", "agreement yes"),
        ("fr", "Oui, mais pas maintenant.", ""),
        ("de", "Hör auf, bitte.", "stop"),
        ("de", "Äh, warte mal kurz.", "wait"),
        ("de", "Ach so, verstehe.", "agreement"),
        ("de", "Ja, bitte.", "yes"),
        ("de", "Bitte nicht.", "no"),
        ("es", "¡Cállate ya!", "stop"),
        ("es", "Espera un momento.", "wait"),
        ("es", "Sí, por favor.", "yes"),
        ("es", "Claro que no.", "no"),
        ("es", "Para mañana.", ""),
        ("pl", "Stop!", "stop"),
        ("pl", "Mhm.", "agreement"),
        ("pl", "No.", ""),
    ],
)
def test_what_steers_a_conversation(code, said, kinds):
    language = language_for(code)
    assert [kind for kind in KINDS if getattr(language, f"is_{kind}")(words_of(said))] == kinds.split()


def test_a_hesitation_in_one_language_is_a_word_in_another():
    assert all(map(language_for("en").is_hesitation, ("um", "er")))
    assert not any(map(language_for("de").is_hesitation, ("um", "er")))
    assert language_for("es").is_laugh("jajaja")


@pytest.mark.parametrize("code", ["en", "fr", "de", "es"])
def test_a_language_understands_its_own_stop_words_and_nods(code):
    language = language_for(code)
    assert all(language.is_stop(words_of(word)) for word in language.stop_words)
    assert language.is_agreement(words_of(language.phrases.nods[0]))
    assert "Unlock" in language.phrases.confirm.format(action="Unlock")


def test_other_languages_have_a_name_and_no_english_phrase():
    assert language_for("uk").name == "Ukrainian"
    assert "xx" in language_for("xx").name
    assert language_for("uk").phrases.apology is None
    assert language_for("uk").phrases.nods == ()


def test_importing_it_loads_no_library():
    code = "import sys, backchat.language; sys.exit(bool({'numpy', 'num2words'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
