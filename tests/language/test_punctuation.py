import pytest

from backchat.language import language_for
from backchat.language.punctuation import ends_sentence, sentences
from backchat.voice.clauses import ClauseSplitter
from backchat.voice.spoken import for_the_ear
from backchat.wire.printable import printable, printable_line


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("en", 'Dr. Lee came at 9 a.m. sharp.|She said "Why?"|It is in the U.S.|Then we left'),
        ("de", "Nimm z. B. Äpfel bzw. Birnen usw.|Das war am 3. Mai 44 v. Chr. in Rom.|Gut!"),
        ("fr", "M. Roy aime p. ex. Paris.|Et vous ?|Oui."),
        ("es", "La Sra. Ruiz vive en EE. UU. desde ayer.|¿Y tú?"),
        ("hi", "नमस्ते।|ठीक है।"),
    ],
)
def test_sentences_and_clauses_end_by_the_same_rule(code, text):
    language, written = language_for(code), text.replace("|", " ")
    assert sentences(written, language) == text.split("|")
    splitter = ClauseSplitter(language=language)
    assert [clause.text for clause in splitter.feed(written) + splitter.finish()] == text.split("|")


def test_chinese_sentences_need_no_space():
    assert sentences("你好。再见。", language_for("zh")) == ["你好。", "再见。"]


def test_a_sentence_may_end_inside_quotes():
    assert all(map(ends_sentence, ("Yes.", '"Yes!" ', "好。", "**Yes.**")))
    assert not any(map(ends_sentence, ("", "Yes,", "Yes")))


@pytest.mark.parametrize(
    ("code", "clause", "said"),
    [
        (
            "de",
            "Nimm z. B. Obst, z.B. Äpfel usw.",
            "Nimm zum Beispiel Obst, zum Beispiel Äpfel und so weiter.",
        ),
        ("de", "Obst usw.", "Obst und so weiter."),
        ("fr", "M. Roy", "Monsieur Roy"),
        ("es", "En EE. UU. llueve.", "En Estados Unidos llueve."),
    ],
)
def test_abbreviations_are_spelt_out(code, clause, said):
    assert for_the_ear(clause, language_for(code)) == said


def test_control_characters():
    text = "a\x1b[2J\tb\r\n\x9b\u202e\ud800c\u200dd"
    assert printable(text) == "a[2J\tb\nc\u200dd"
    assert printable_line(text) == "a [2J b     c\u200dd"
