"""Keeps the assistant's own voice out of an utterance, so that it is never a request or a consent.

Before each pass of the transcriber, the hops that hold only echo are silenced. The rest is left alone, so a
person who speaks over the echo, or just after it, is still heard.
"""

from collections.abc import Sequence

import numpy as np

from backchat.audio.echo_measure import MAX_DELAY_SAMPLES
from backchat.audio.samples import HOP_SAMPLES
from backchat.hearing.echo.delay import PLAYING_PEAK
from backchat.hearing.echo.own_voice import FINDING_HOPS, RINGING_HOPS, Flags, own_voice_hops
from backchat.session.recent import MicrophoneHop, RecentHops
from backchat.session.utterance import Utterance

_CONTEXT_SAMPLES = MAX_DELAY_SAMPLES + RINGING_HOPS * HOP_SAMPLES


def silence_own_echo(utterance: Utterance, recent: RecentHops) -> bool:
    """Silence the echo in the utterance's latest hops.

    True if this changed audio that was already transcribed.
    """
    judged_until = utterance.start + utterance.judged_samples
    utterance.judged_samples = len(utterance.clean)
    start = max(utterance.start, judged_until - FINDING_HOPS * HOP_SAMPLES)
    hops = recent.since(start - _CONTEXT_SAMPLES)
    count = min(len(hops), (recent.now - start) // HOP_SAMPLES)
    moments = range(recent.now - count * HOP_SAMPLES, recent.now, HOP_SAMPLES)
    verdicts = _echo_hops(hops, count)
    judged = list(zip(moments, hops[len(hops) - count :], verdicts, strict=True))

    # Changing old audio means transcribing the whole utterance again, so only a changed verdict on a loud hop
    # counts.
    is_revised = any(
        moment < judged_until and hop.sound and is_echo != (moment in utterance.echo_sounds)
        for moment, hop, is_echo in judged
    )
    for moment, hop, is_echo in judged:
        if moment >= judged_until or is_revised:
            _mark(utterance, moment, hop, is_echo)
    return is_revised and judged_until > utterance.start


def _echo_hops(hops: Sequence[MicrophoneHop], count: int) -> Flags:
    """For each of the last `count` hops, whether it is only echo."""
    delays_samples = {delay for hop in hops for delay in hop.echo_delays}
    if not (count and delays_samples):
        return np.zeros(count, bool)
    played = np.concatenate([hop.played for hop in hops])
    reach_samples = (count + RINGING_HOPS) * HOP_SAMPLES + max(delays_samples)
    if np.abs(played[-reach_samples:]).max() < PLAYING_PEAK:
        return np.zeros(count, bool)
    heard = np.concatenate([hop.for_words for hop in hops])
    raw = np.concatenate([hop.raw for hop in hops])
    return own_voice_hops(heard, raw, played, [hop.echo_delays for hop in hops])[-count:]


def _mark(utterance: Utterance, moment: int, hop: MicrophoneHop, is_echo: bool) -> None:
    offset = moment - utterance.start
    audio = utterance.clean.audio[offset : offset + HOP_SAMPLES]
    if is_echo:
        audio[:] = 0
    elif not audio.any():  # an earlier pass may have taken it for echo
        audio[:] = hop.for_words
    if hop.sound:
        utterance.echo_sounds.discard(moment)
        utterance.user_sounds.discard(moment)
        (utterance.echo_sounds if is_echo else utterance.user_sounds).add(moment)
