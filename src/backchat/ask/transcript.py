"""All that is said in a file, straight from the transcriber. A brain would shorten it, or add to it."""

import re
from collections.abc import Iterator, Sequence

from backchat.ask.decoding import read_pieces
from backchat.ask.listening import Contents, Listener
from backchat.ask.source import Reporter, Source
from backchat.ask.subtitles import as_srt, as_vtt, subtitles_of
from backchat.audio.samples import Audio
from backchat.errors import BackchatError

_POLITE = r"(please|kindly|just|now|(can|could|would|will) you|(can|could|may) i (have|get|see))"
_WANT = r"(give|get|show|make|create|generate|produce|provide|print|output|write|type|i want|i need|i'd like)"
_FILLER = r"(me|us|out|up|to|a|an|the|some|full|whole|complete|entire|exact|verbatim|plain|text)"
_SAID = r"(what|everything|all|every word)\b.*\b(said|says?|saying|spoken|hear)"
_ASKS_FOR_TRANSCRIPT = re.compile(
    rf"({_POLITE} )*({_WANT} )?({_FILLER} )*"
    # The first stem also covers French, German, Italian, Spanish and Portuguese.
    rf"(tran?s[ck]r[ie]\w+|subtitles?|captions|srt|(web)?vtt|speech to text)\b"
    rf"|({_POLITE} )*(write|type) (((down|out|up) )?{_SAID}|(this|it|that)( all)? (down|out|up)\b)"
    rf"|({_POLITE} )*(convert|turn)\b.* (in)?to (text|subtitles|srt|vtt)$"
    rf"|.*\b{_SAID}\b.*\b(word for word|verbatim)$"
)
# A second task, a change or a choice among the words needs a brain.
_ASKS_FOR_MORE = re.compile(
    r"\b(and|then|but|only|without|translat\w+|summar\w+|on (the )?(screen|slides?|signs?|board))\b"
    r"|\b(into|in|to) (?!(the|this|a|an|full|plain|text|srt|(web)?vtt|subtitles?)\b)"  # "into French"
    r"|[.?!] (?!please|thank)"  # a second sentence
)


def format_asked_for(question: str) -> str | None:
    """The format, if the question asks for a transcript and nothing else."""
    text = " ".join(re.findall(r"[\w']+[.?!]?", question.lower().replace("\u2019", "'"))).rstrip(".?!")
    if not _ASKS_FOR_TRANSCRIPT.match(text) or _ASKS_FOR_MORE.search(text):
        return None
    if "vtt" in text:
        return "vtt"
    return "srt" if re.search(r"\b(srt|subtitles?|captions|time ?stamps)\b", text) else "text"


def transcript(sources: Sequence[Source], form: str, listener: Listener, reporter: Reporter) -> Iterator[str]:
    """In `form`: "text", "srt" or "vtt". It comes as it is heard."""
    if form == "text":
        for source in sources:
            if len(sources) > 1:
                yield f"{source.path}:\n"
            for _, _, contents in _spoken_pieces(source, listener, reporter):
                yield f"{contents.words}\n"
            yield "\n"
        return
    if len(sources) > 1:
        raise BackchatError("subtitles are for one file at a time")
    subtitles = (
        subtitle
        for start_s, piece, contents in _spoken_pieces(sources[0], listener, reporter)
        for subtitle in subtitles_of(piece, start_s, contents, listener)
    )
    yield from as_srt(subtitles) if form == "srt" else as_vtt(subtitles)


def _spoken_pieces(
    source: Source, listener: Listener, reporter: Reporter
) -> Iterator[tuple[float, Audio, Contents]]:
    has_speech = False
    for start_s, piece in read_pieces(source, reporter):
        contents = listener.hear(piece)
        if contents.words:
            has_speech = True
            yield start_s, piece, contents
    if not has_speech:
        reporter.notify(f"{source.path}: no speech was heard")
