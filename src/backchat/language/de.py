"""German."""

from backchat.language.language import Language, Phrases, Vocabulary
from backchat.language.words import Expressions
from backchat.language.writing import Writing

_POLITE = "bitte, danke, danke schön, vielen Dank, oh, ach, na"
_CALLING = f"{_POLITE}, ok, okay, nein, hey, jetzt, mal, Entschuldigung"

GERMAN = Language(
    "de",
    "German",
    Vocabulary(
        stop=Expressions(
            "stopp, stop, halt, hör auf, hören Sie auf, aufhören, sei still, sei ruhig, "
            "Ruhe, genug, Schluss, "
            "das reicht, es reicht, abbrechen, vergiss es, schon gut, das ist alles, das war's, das wars",
            polite=_CALLING,
        ),
        wait=Expressions(
            "warte, wart, warten Sie, Moment, einen Moment, Augenblick, einen Augenblick, "
            "Sekunde, eine Sekunde",
            polite=f"{_CALLING}, aber, kurz, noch, nur",
        ),
        agreement=Expressions(
            "ja ja, ok, okay, genau, klar, alles klar, verstehe, ich verstehe, ach so, "
            "achso, stimmt, gut, cool"
        ),
        yes=Expressions(
            "ja, jawohl, ok, okay, klar, gern, gerne, natürlich, sicher, genau, in Ordnung, einverstanden, "
            "mach das, mach es, tu es",
            polite=_POLITE,
        ),
        no=Expressions(
            "nein, nee, nö, jetzt nicht, nicht jetzt, noch nicht, lieber nicht, "
            "bitte nicht, natürlich nicht, "
            "auf keinen Fall, abbrechen, stopp, stop, lass es, vergiss es",
            polite=f"{_POLITE}, Entschuldigung",
        ),
        hesitation=r"[äö]+h+m*|e+h+m+|h+m+|mm+",
    ),
    stop_words=("stopp", "hör auf", "sei still", "abbrechen"),
    phrases=Phrases(
        apology="Entschuldigung, da ist etwas schiefgegangen.",
        working="Einen Moment.",
        nods=("Aha.", "Okay."),
        not_done="In Ordnung, ich habe nichts gemacht.",
        done="Die vorige Anfrage ist erledigt.",
        outcome_unknown="Es kam keine Antwort, daher weiß ich nicht, ob es geklappt hat.",
        confirm="{action}. Soll ich das tun?",
    ),
    writing=Writing(
        leading={
            "z. B.": "zum Beispiel", "Z. B.": "Zum Beispiel", "d. h.": "das heißt", "D. h.": "Das heißt",
            "u. a.": "unter anderem", "z. T.": "zum Teil", "bzw.": "beziehungsweise", "ca.": "circa",
            "Ca.": "Circa", "ggf.": "gegebenenfalls", "evtl.": "eventuell", "inkl.": "inklusive",
            "vgl.": "vergleiche", "bspw.": "beispielsweise", "Nr.": "Nummer", "Dr.": "Doktor",
            "Prof.": "Professor", "St.": "Sankt", "Mio.": "Millionen", "Mrd.": "Milliarden",
        },
        trailing={
            "usw.": "und so weiter", "etc.": "et cetera", "v. Chr.": "vor Christus",
            "n. Chr.": "nach Christus", "Min.": "Minuten", "Std.": "Stunden",
        },
    ),
)  # fmt: skip
