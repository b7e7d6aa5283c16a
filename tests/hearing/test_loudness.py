from backchat.hearing.asr.credibility import is_invented
from backchat.hearing.asr.transcriber import Transcript
from backchat.hearing.loudness import VoiceLevel


def voice(*levels):
    level = VoiceLevel()
    for each in levels:
        level.add(each)
    return level


def test_a_busy_room_and_the_next_table_are_told_from_the_user():
    user = voice(*[0.1] * 50)
    assert (user.is_clatter(0.02, 0.0005), user.is_clatter(0.02, 0.005), user.is_clatter(0.04, 0.02)) == (
        False,
        True,
        False,
    )
    assert (user.is_distant(0.005), user.is_distant(0.02)) == (True, False)


def test_one_bang_does_not_make_the_users_own_voice_faint():
    with_bang = voice(*[0.03] * 100, *[0.8] * 15)
    assert not voice(*[0.03] * 20).is_faint_beside(with_bang)
    assert not with_bang.is_distant(0.03)


def test_a_voice_far_fainter_than_the_users_must_be_clear():
    unsure = Transcript("Okay.", confidence=0.5, no_speech=0.65)
    assert (is_invented(unsure, 300, faint=False), is_invented(unsure, 300, faint=True)) == (False, True)


def test_a_softer_person_is_heard_though_unsurely_and_the_next_table_is_not():
    assert not is_invented(Transcript("Turn on kitchen lights.", 0.25, no_speech=0.14), 900, faint=True)
    assert is_invented(Transcript("Go ahead.", 0.25, no_speech=0.5), 900, faint=True)
