"""Spanish."""

from backchat.language.language import Language, Phrases, Vocabulary
from backchat.language.words import Expressions
from backchat.language.writing import Writing

_POLITE = "por favor, gracias, muchas gracias, oh, ah, pues"
_CALLING = f"{_POLITE}, ok, okay, vale, bueno, no, oye, ya, perdón"

SPANISH = Language(
    "es",
    "Spanish",
    Vocabulary(
        stop=Expressions(
            "para, pare, stop, alto, detente, basta, cállate, calla, silencio, suficiente, es suficiente, "
            "cancela, cancelar, olvídalo, déjalo, no importa, eso es todo, nada más, deja de hablar",
            polite=f"{_CALLING}, de hablar",
        ),
        wait=Expressions(
            "espera, espere, espérate, un momento, un momentito, un segundo, un minuto",
            polite=f"{_CALLING}, pero, solo, dame",
        ),
        agreement=Expressions(
            "ajá, ok, okay, vale, ya, ya veo, claro, entiendo, entendido, de acuerdo, bien, muy bien, genial"
        ),
        yes=Expressions(
            "sí, si, ok, okay, vale, claro, claro que sí, de acuerdo, por supuesto, adelante, dale, hazlo, "
            "confirmo",
            polite=_POLITE,
        ),
        no=Expressions(
            "no, ahora no, todavía no, mejor no, claro que no, no lo hagas, cancela, cancelar, para, déjalo, "
            "olvídalo",
            polite=f"{_POLITE}, perdón",
        ),
        hesitation=r"e+h+m*|e+m+|h+m+|mm+",
        laugh=r"(?:[jh][aei])*j[aei]|(?:ha){2,}",
    ),
    stop_words=("para", "basta", "cállate", "cancela"),
    phrases=Phrases(
        apology="Lo siento, algo ha salido mal.",
        working="Un momento.",
        nods=("Ajá.", "Ya."),
        not_done="De acuerdo, no he hecho nada.",
        done="La petición anterior ha terminado.",
        outcome_unknown="No he recibido respuesta, así que no sé si ha funcionado.",
        confirm="{action}. ¿Lo hago?",
    ),
    writing=Writing(
        leading={
            "Sr.": "señor", "Sra.": "señora", "Srta.": "señorita", "Dr.": "doctor", "Dra.": "doctora",
            "p. ej.": "por ejemplo", "aprox.": "aproximadamente", "núm.": "número", "pág.": "página",
            "Avda.": "avenida",
        },
        trailing={
            "etc.": "etcétera", "EE. UU.": "Estados Unidos", "Ud.": "usted", "Uds.": "ustedes",
            "a. C.": "antes de Cristo", "d. C.": "después de Cristo",
        },
    ),
)  # fmt: skip
