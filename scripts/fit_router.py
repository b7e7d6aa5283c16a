"""Fits the router's classifier, and writes the weights that ship.

Run: python -m scripts.fit_router FOLDER

FOLDER holds these sets, with one JSON object a line. A quarter of each is held out, for the benchmarks.

    clinc.jsonl, slurp.jsonl   CLINC150 and SLURP: "text" and "intent"
    top.jsonl                  TOPv2: "text" and "domain"
    questions.jsonl            WebQuestions: "question"
    dialogues.jsonl            Schema-Guided Dialogue: "service", and "turns" with "speaker" and "text"
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from hassil import parse_sentence
from hassil.sample import sample_sentence

from backchat.dialogue.decision import BRAIN
from backchat.dialogue.topics import CARRYING_ON, WEIGHTS_PATH
from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.skills.parsing.words import tidy
from scripts.corpora import common_words, fitted_dialogues, is_held_out, rows_of, templated_sentences
from scripts.fitting import fit_classifier, save_weights

# Any other intent is the brain's.
INTENTS = {
    "timer": "timer",
    "alarm": "alarm reminder reminder_update alarm_set alarm_query alarm_remove",
    "clock": "time date timezone datetime_query datetime_convert",
    "maths": "calculator qa_maths",
    "convert": "measurement_conversion",
    "control.repeat": "repeat",
    "control.volume": "change_volume whisper_mode audio_volume_up audio_volume_down",
    "control.speed": "change_speed",
    "control.help": "what_can_i_ask_you",
    "home.device": "smart_home iot_cleaning iot_coffee iot_wemo_on iot_wemo_off iot_hue_lightchange "
    "iot_hue_lightdim iot_hue_lightoff iot_hue_lighton iot_hue_lightup hue_lightup hue_lightoff cleaning",
    "music": "play_music next_song what_song update_playlist play_radio play_podcasts play_audiobook "
    "music music_settings podcasts",
    "lists": "shopping_list shopping_list_update todo_list todo_list_update lists_query lists_remove "
    "lists_createoradd",
    "weather": "weather weather_query",
    "words": "spelling flip_coin roll_dice",
    "decline.message": "text make_call share_location email_sendemail email_query email_addcontact "
    "social_post",
    "decline.order": "order order_checks order_status book_flight book_hotel car_rental uber "
    "restaurant_reservation cancel_reservation confirm_reservation schedule_maintenance takeaway_order "
    "transport_taxi transport_ticket",
    "decline.calendar": "calendar calendar_update schedule_meeting meeting_schedule pto_request calendar_set "
    "calendar_remove calendar_query",
    "decline.account": "transfer pay_bill freeze_account balance transactions spending_history bill_balance "
    "report_lost_card travel_notification credit_limit_change account_blocked application_status apr "
    "bill_due card_declined credit_limit credit_score damaged_card expiration_date income insurance "
    "insurance_change interest_rate min_payment new_card payday pin_change pto_balance pto_request_status "
    "pto_used redeem_rewards report_fraud rewards_balance routing",
    "decline.live": "traffic flight_status current_location how_busy exchange_rate travel_alert news_query "
    "qa_stock qa_currency transport_traffic transport_query recommendation_events recommendation_locations "
    "social_query takeaway_query restaurant_reviews restaurant_suggestion accept_reservations",
    "decline.device": "find_phone sync_device reset_settings",
}
TOP_DOMAINS = {
    "alarm": "alarm", "reminder": "alarm", "timer": "timer", "weather": "weather", "music": "music",
    "messaging": "decline.message", "navigation": "decline.live", "event": "decline.live",
}  # fmt: skip
# Each service's topics, under the words by which a turn names one. An opening turn has the last in any case.
SERVICES = {
    "Banks": {r"balance|transfer|account": "decline.account"},
    "Restaurants": {r"reserv|book|table": "decline.order", r"restaurant|\beat\b|\bfood": "decline.live"},
    "Weather": {r"weather|forecast": "weather"},
    "Music": {r"play|listen": "music"},
    "Alarm": {r"alarm": "alarm"},
}
TOPIC_OF = {intent: topic for topic, intents in INTENTS.items() for intent in intents.split()}
# These mix several topics.
LEFT_OUT = {
    "query",
    "set",
    "post",
    "likeness",
    "audio_volume_mute",
    "music_query",
    "music_likeness",
    "cancel",
}
SENTENCES_PER_TEMPLATE = 30
SENTENCES_PER_FRAME = 110
# Each {} is any word at all. Without these, a subject that it has never seen goes to any class.
QUESTION_FRAMES = (
    "what is a {}", "what is {} {}", "what does {} mean", "tell me about {}", "tell me a joke about {}",
    "give me a fact about {} {}", "who was {} {}", "who invented the {}", "who wrote the {} of {}",
    "where is {}", "where do {} come from", "why do {} have {}", "why is the {} {}", "how does a {} work",
    "how do you make {} {}", "how many {} are in {}", "how many {} does a {} have", "how long does a {} {}",
    "when was the {} of {}", "when did {} {} the {}", "what year was {} {}", "which {} has the most {}",
    "what is the {} of {}", "what is the biggest {} in {}", "what is the difference between {} and {}",
    "is a {} a {}", "do {} like {}", "can {} {} {}", "name a {} that is {}", "explain {} to me",
    "what do you think of {}", "i like {} and {}", "the {} was {} and {}", "{} {} {}", "{} of the {} {}",
    "the {} is {} {}", "my {} is {}", "she {} the {} and {}", "he said the {} {} {}", "it was a {} {}",
)  # fmt: skip
# And these are questions of fact whatever they name, so they are filled with the skills' own words.
KNOWLEDGE_FRAMES = (
    "who (sings|wrote|invented|discovered) [the] {} {}",
    "what is the (coldest|hottest|loudest|oldest|first|biggest|fastest|brightest|longest) {} "
    "(ever|in the world|in history|in europe)",
    "what is the difference between {} and {}",
    "is it (bad|safe|healthy|legal|normal) to {} (with|at|near) the {}",
    "what is the best (way|time) to {} [a {}]",
    "what does {} [{}] mean",
    "(why|how) do {} (work|exist|happen)",
    "when was [the] {} (invented|discovered|first used)",
    "(list|name|give me) (3|5|some) (kinds of|famous) {}",
    "what is the {} (like on|of) (mars|venus|saturn|the earth|the sun|the ocean)",
)
SKILLS_WORDS = (
    "light lights lamp door window lock fan heating thermostat temperature weather rain snow wind climate "
    "music song radio volume sound voice speed timer alarm clock time day month calendar sleep wake text "
    "message phone call email order book list shopping oven kitchen garden open close switch turn play "
    "minute hour mile pound"
)
COMMAND_FRAMES = {
    "timer": ("set a {} timer for 5 minutes", "how long is left on the {} timer"),
    "alarm": ("remind me to {} the {}", "remind me about {} {} at 5 pm"),
    "clock": ("what time is it in {}",),
    "home.device": ("turn on the {}", "switch the {} light off"),
    "music": ("play {} {}", "play the {} by {}"),
    "lists": ("add {} to my list", "put {} and {} on the {} list"),
    "notes": ("remember that the {} is in the {}", "make a note that {} {} {}"),
    "words": ("how do you spell {}", "how many letters are in {}"),
    "weather": ("what is the weather in {}",),
    "decline.message": ("text {} that the {} is {}", "send {} a message about {}"),
    "decline.order": ("order me some {}",),
}
EMBEDDING_SCALE = 12.0  # gives the inputs about unit variance


def public_sentences(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each one's text, intent and topic."""
    for row in rows_of(path):
        text, intent = row["text"], row["intent"]
        if intent in LEFT_OUT:
            continue
        topic = TOPIC_OF.get(intent, BRAIN)
        # SLURP files reminders and timers under its calendar.
        if intent.startswith("calendar_") and re.search(r"\b(remind|alarm|alert|notif|timer)", text):
            topic = "timer" if "timer" in text else "alarm"
        yield text, intent, topic


def dialogue_sentences(folder: Path) -> Iterator[tuple[str, str]]:
    for dialogue in fitted_dialogues(folder):
        topics = SERVICES[dialogue["service"].partition("_")[0]]
        *_, usual = topics.values()
        for at, text in enumerate(turn["text"] for turn in dialogue["turns"] if turn["speaker"] == "user"):
            named = [topic for words, topic in topics.items() if re.search(words, text, re.IGNORECASE)]
            if named or not at:
                yield text, [*named, usual][0]
            elif re.search(r"(?i)thank|bye|that('s| is| will be) (all|it)", text):
                yield text, f"{BRAIN}.thank_you"
            elif usual.startswith("decline"):
                yield text, CARRYING_ON


def open_sentences(words: list[str]) -> Iterator[tuple[str, str]]:
    chance = random.Random(0)
    for label, frames in {f"{BRAIN}.open": QUESTION_FRAMES, **COMMAND_FRAMES}.items():
        for frame in frames:
            for _ in range(SENTENCES_PER_FRAME):
                yield frame.format(*chance.sample(words, 4)), label
    for template in KNOWLEDGE_FRAMES:
        frames = sorted(set(sample_sentence(parse_sentence(template.replace("{}", "WORD")))))
        for _ in range(SENTENCES_PER_FRAME):
            frame = re.sub("(?i)word", "{}", chance.choice(frames))
            subjects = [chance.choice(SKILLS_WORDS.split()), chance.choice(words)]
            yield frame.format(*subjects), f"{BRAIN}.knowledge"


def training_set(folder: Path, words: list[str]) -> list[tuple[str, str]]:
    """The brain keeps its intents as classes: one class for all of them would have no shape."""
    own = templated_sentences(Path(__file__).with_name("router_sentences.txt"), SENTENCES_PER_TEMPLATE)
    rows = [*own, *open_sentences(words), *dialogue_sentences(folder)]
    public = [(row["text"], TOP_DOMAINS[row["domain"]]) for row in rows_of(folder / "top.jsonl")]
    public += [(row["question"], f"{BRAIN}.facts") for row in rows_of(folder / "questions.jsonl")]
    rows += [(text, topic) for text, topic in public if not is_held_out(text)]
    for name in ("clinc", "slurp"):
        for text, intent, topic in public_sentences(folder / f"{name}.jsonl"):
            is_another_list = (
                intent == "reminder" and "list" in text and not re.search("remind|remember", text)
            )
            if not is_held_out(text) and not is_another_list:
                rows.append((text, f"{BRAIN}.{intent}" if topic == BRAIN else topic))
    return rows


def main() -> None:
    model = Store().fetch("minilm")
    rows = training_set(Path(sys.argv[1]), common_words(model))
    embedder = Embedder(model)
    meanings = np.stack([embedder.embed(tidy(text)) for text, _ in rows])
    labels, classes = np.unique([label for _, label in rows], return_inverse=True)
    scaled = meanings * np.float32(EMBEDDING_SCALE)
    weights = fit_classifier(scaled, classes, hidden_units=192, epochs=24, weight_decay=0.02)
    weights["hidden"] *= EMBEDDING_SCALE
    save_weights(WEIGHTS_PATH, weights, topics=labels)
    sys.stdout.write(f"{dict(Counter(label.partition('.')[0] for _, label in rows))}\n")


if __name__ == "__main__":
    main()
