"""The colours that the window and the report share."""

COLOURS = {
    "page": "#0d1117",
    "card": "#161c25",
    "line": "#283140",
    "text": "#e8edf4",
    "dim": "#8b98ab",
    "user": "#4cc2ff",
    "speech": "#4ade9a",
    "bot": "#b794ff",
    "interruption": "#fbd24a",
    "alert": "#ff7b7b",
}

EVENT_COLOURS = {
    "user": COLOURS["user"],
    "bot": COLOURS["bot"],
    "tts": "#ff9ecb",
    "llm": "#ffab5e",
    "stt": "#5eead4",
    "metrics": "#c3d96b",
    "other": COLOURS["dim"],
}
