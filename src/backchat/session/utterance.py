"""What the user is saying: its audio, its latest words, and those as parts of a message to the brain."""

from dataclasses import dataclass, field

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, window_rms
from backchat.audio.tape import Tape
from backchat.brain.brain import Part, Speech
from backchat.hearing.asr.transcriber import Transcription
from backchat.hearing.loudness import VoiceLevel
from backchat.hearing.request import Attention

_SHORTEST_PIECE_SAMPLES = 3 * HEARING_RATE  # Gemma hears pieces this long as well as it hears the whole
_LONGEST_PIECE_SAMPLES = 30 * HEARING_RATE  # the most that Gemma's audio encoder takes
_PIECE_PAUSE_SAMPLES = HEARING_RATE * 15 // 100  # a shorter gap may be inside a word
_SHORTEST_SYLLABLE_HOPS = 6


@dataclass
class Utterance:
    start: int  # on the conversation's sample clock
    transcription: Transcription
    attention: Attention
    raw: Tape = field(default_factory=Tape)
    clean: Tape = field(default_factory=Tape)  # what the transcriber hears
    level: VoiceLevel = field(default_factory=VoiceLevel)
    voiced_ms: int = 0
    has_phrase: bool = False  # it would wake a room that is asleep, though one that is awake asks for more
    text: str = ""
    cadence: tuple[float, float] | None = None  # before its latest pause
    heard_samples: int = 0  # how much of the audio `text` covers
    judged_samples: int = 0  # how much of the audio has been searched for the assistant's own voice
    # The moments of the loud hops that were the assistant's voice.
    echo_sounds: set[int] = field(default_factory=set)
    user_sounds: set[int] = field(default_factory=set)  # the moments of the other loud hops
    _pieces: list[Speech] = field(default_factory=list)
    _pieces_samples: int = 0
    _cut: int | None = None  # where the next piece will end, if enough follows

    @property
    def end(self) -> int:
        return self.start + len(self.clean)

    @property
    def is_own_echo(self) -> bool:
        return bool(self.echo_sounds) and len(self.user_sounds) < _SHORTEST_SYLLABLE_HOPS

    def append(self, raw: Audio, clean: Audio) -> None:
        self.raw.append(raw)
        self.clean.append(clean)

    def from_sample(self, sample: int, transcription: Transcription) -> "Utterance":
        """A new utterance that holds nothing from before `sample`."""
        later = Utterance(self.start + sample, transcription, self.attention, voiced_ms=self.voiced_ms)
        later.append(self.raw.audio[sample:], self.clean.audio[sample:])
        for level in window_rms(later.clean.audio, HOP_SAMPLES):
            later.level.add(float(level))
        return later

    def transcribed(self, text: str, samples: int) -> None:
        self.text, self.heard_samples = text, samples

    def paused(self, quiet_samples: int) -> None:
        """Split the audio for native ears. Call it at each hop of speech, with the quiet before that hop.

        A piece is closed only when enough audio for another piece has followed, so that the last is not too
        short.
        """
        now = len(self.clean)
        if self._cut is None:
            grown = now - self._pieces_samples
            at_pause = (
                quiet_samples >= _PIECE_PAUSE_SAMPLES and grown - quiet_samples >= _SHORTEST_PIECE_SAMPLES
            )
            if at_pause or grown >= _LONGEST_PIECE_SAMPLES - _SHORTEST_PIECE_SAMPLES:
                self._cut = now - quiet_samples // 2
        elif now - self._cut >= _SHORTEST_PIECE_SAMPLES:
            self._pieces.append(Speech(self.clean.audio[self._pieces_samples : self._cut].copy()))
            self._pieces_samples, self._cut = self._cut, None

    def pieces(self) -> list[Part]:
        return [*self._pieces]

    def speech(self) -> list[Part]:
        """The closed pieces, which the brain has read already, and the rest."""
        rest = self.clean.audio[self._pieces_samples : self.heard_samples]
        return [*self._pieces, Speech(rest.copy())] if len(rest) else self.pieces()
