"""French."""

from backchat.language.language import Language, Phrases, Vocabulary
from backchat.language.words import Expressions
from backchat.language.writing import Writing

_POLITE = "s'il te plaît, s'il vous plaît, s'il te plait, s'il vous plait, merci, oh, ah, bon, ben"
_CALLING = f"{_POLITE}, ok, okay, non, hé, pardon, maintenant"

FRENCH = Language(
    "fr",
    "French",
    Vocabulary(
        stop=Expressions(
            "stop, arrête, arrêtez, arrêter, tais-toi, taisez-vous, silence, chut, assez, ça suffit, annule, "
            "annulez, annuler, laisse tomber, laissez tomber, c'est tout, ce sera tout",
            polite=f"{_CALLING}, de parler",
        ),
        wait=Expressions(
            "attends, attend, attendez, une seconde, deux secondes, une minute, un instant, un moment",
            polite=f"{_CALLING}, juste, mais, un peu",
        ),
        agreement=Expressions(
            "ouais, ok, okay, d'accord, je vois, ah oui, ah bon, très bien, super, compris, entendu, voilà"
        ),
        yes=Expressions(
            "oui, ouais, ok, okay, d'accord, bien sûr, volontiers, absolument, tout à fait, vas-y, allez-y, "
            "fais-le, faites-le, je confirme",
            polite=_POLITE,
        ),
        no=Expressions(
            "non, pas maintenant, pas encore, pas du tout, surtout pas, bien sûr que non, annule, annulez, "
            "annuler, stop, arrête, laisse tomber, laissez tomber",
            polite=f"{_POLITE}, pardon",
        ),
        hesitation=r"h?e+u+h+|he+u+|h+u*m+|mm+",
    ),
    stop_words=("stop", "arrête", "tais-toi", "annule"),
    phrases=Phrases(
        apology="Désolé, il y a eu un problème.",
        working="Un instant.",
        nods=("D'accord.", "Oui."),
        not_done="D'accord, je n'ai rien fait.",
        done="Votre demande précédente est terminée.",
        outcome_unknown="Je n'ai pas eu de réponse, donc je ne sais pas si cela a marché.",
        confirm="{action}. Vous confirmez ?",
    ),
    writing=Writing(
        leading={
            "M.": "Monsieur", "MM.": "Messieurs", "Mme.": "Madame", "Dr.": "Docteur", "p. ex.": "par exemple",
            "c.-à-d.": "c'est-à-dire", "cf.": "voir", "env.": "environ", "tél.": "téléphone",
        },
        trailing={
            "etc.": "et cetera", "av. J.-C.": "avant Jésus-Christ", "apr. J.-C.": "après Jésus-Christ",
            "min.": "minutes",
        },
    ),
)  # fmt: skip
