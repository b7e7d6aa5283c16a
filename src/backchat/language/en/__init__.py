"""English."""

from backchat.language.en.writing import EnglishWriting
from backchat.language.language import Language, Phrases, Vocabulary
from backchat.language.words import Expressions

_POLITE = "please, thanks, thank you, oh, well"
_CALLING = f"{_POLITE}, ok, okay, alright, all right, no, hey, just, now, sorry, actually"
_MOMENT = ", ".join(
    f"{count} {time}" for count in ("one", "1", "just a") for time in ("second", "sec", "moment", "minute")
)

ENGLISH = Language(
    "en",
    "English",
    Vocabulary(
        stop=Expressions(
            "stop, stop it, stop that, stop talking, quiet, be quiet, shut up, shush, hush, enough, "
            "that's enough, that is enough, cancel, cancel that, never mind, nevermind, forget it, "
            "that's all, that is all, that'll be all, that will be all",
            polite=f"{_CALLING}, for now",
        ),
        wait=Expressions(
            "wait, hold on, hang on, hold up, give me a second, give me a moment, "
            f"give me a minute, {_MOMENT}",
            polite=f"{_CALLING}, but, a second, a sec, a moment, a minute",
        ),
        agreement=Expressions(
            "yeah, yep, yup, ok, okay, right, alright, all right, sure, oh, wow, cool, nice, I see, got it, "
            "gotcha, makes sense, that makes sense, interesting"
        ),
        yes=Expressions(
            "yes, yeah, yep, yup, sure, ok, okay, alright, all right, of course, certainly, absolutely, "
            "definitely, correct, that's right, confirm, confirmed, go ahead, do it, "
            "please do, I do, I'm sure, I am, go on, go on then, go for it, that's it, exactly, that's fine",
            polite=f"{_POLITE}, uh huh, mm hmm, mm hm, dear, love",
        ),
        no=Expressions(
            "no, nope, nah, no way, not now, not yet, don't, do not, don't do it, don't do that, better not, "
            "of course not, absolutely not, definitely not, cancel, cancel that, stop, "
            "never mind, nevermind, forget it, leave it",
            polite=f"{_POLITE}, sorry, actually, wait",
        ),
        hesitation=r"u+[hm]+|e+r+m*|a+h*|h+m+|m+|e+h+",
        laugh=r"a?(?:h+[aeou]+)+h*",
    ),
    stop_words=("stop", "be quiet", "cancel", "never mind"),
    phrases=Phrases(
        apology="Sorry, something went wrong.",
        working="One moment.",
        nods=("Mm-hm.", "Uh-huh.", "Right."),
        not_done="Okay, I haven't done it.",
        done="Your earlier request is done.",
        outcome_unknown="I got no answer, so I don't know whether that worked.",
        confirm="{action}. Shall I go ahead?",
        did_you_mean="Did you mean: {action}?",
    ),
    writing=EnglishWriting(),
)
