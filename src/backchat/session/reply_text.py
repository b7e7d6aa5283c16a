"""A reply's text on its way to the voice."""

from backchat.audio.cues import failure_cue
from backchat.language.punctuation import ends_in_question
from backchat.voice.synthesiser import Synthesiser


class ReplyText:
    def __init__(self, synthesiser: Synthesiser, rate: int) -> None:
        self._synthesiser = synthesiser
        self._rate = rate
        self._text = ""
        self._shown_characters = 0

    @property
    def is_wordless(self) -> bool:
        """Whether the finished reply has nothing to say, because it is empty or is only thoughts or markup.

        A reply of only punctuation or an emoji does not count: the model did answer.
        """
        if not self._synthesiser.finished or self._synthesiser.spans:
            return False
        return not self._text.strip() or any(character.isalpha() for character in self._text)

    @property
    def is_blank(self) -> bool:
        return not self._text.strip()

    @property
    def asks(self) -> bool:
        return self._synthesiser.text_ended and ends_in_question(self._text)

    @property
    def has_unshown(self) -> bool:
        return len(self._text) > self._shown_characters

    def write_stem(self, stem: str) -> None:
        """Write the reply's first words, which were taken from the question before the brain has read it."""
        if stem:
            self._synthesiser.expect_stem(stem.strip())
            self.write(stem)

    def write(self, piece: str) -> None:
        """Add the next piece of a model's output."""
        self._text += piece
        self._synthesiser.feed(piece)

    def say(self, sentences: str) -> None:
        """Add whole sentences, and have them spoken without waiting for more text."""
        if sentences:
            self.write(f" {sentences}" if self._text else sentences)
            self._synthesiser.flush()

    def flush(self) -> None:
        self._synthesiser.flush()

    def break_off(self) -> None:
        self._synthesiser.break_off()

    def end(self) -> None:
        self._synthesiser.end_text()

    def apologise(self, apology: str | None) -> None:
        self._synthesiser.break_off()  # which also closes a thought that the model left open
        if apology and self._synthesiser.voice:
            self._synthesiser.feed(apology)
        else:
            self._synthesiser.track.append(failure_cue(self._rate))
        self._synthesiser.end_text()

    def take_unshown(self) -> str:
        unshown = self._text[self._shown_characters :]
        self._shown_characters = len(self._text)
        return unshown
