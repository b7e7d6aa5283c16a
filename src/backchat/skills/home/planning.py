"""Plans a request to the home, whichever reader it came from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from backchat.brain.brain import ToolCall
from backchat.skills.home.actions import FOLLOW_THE_MUSIC, HomeAction, Value, named, with_article
from backchat.skills.home.calls import CALENDAR, LOOK, Order, summary_of
from backchat.skills.home.house import Entity, House, Words, singulars
from backchat.skills.home.putting_off import put_off
from backchat.skills.home.request import (
    Agenda,
    Aim,
    Change,
    HomeRequest,
    Look,
    Objection,
    Target,
    Timing,
    Unfinished,
    Wish,
)
from backchat.skills.home.targets import ROOM_TEMPERATURES, described, select, select_for
from backchat.skills.home.undoing import can_undo
from backchat.skills.home.ways_in import WaysIn
from backchat.skills.schedule.later import Later
from backchat.skills.skill import Action, Kind, Plan, Question, Refusal, Subject
from backchat.skills.wording import date_words, listed, sentence

_MOST_OFFERED = 4  # names in a question


@dataclass(frozen=True)
class Step:
    """One clause, with its devices found."""

    aim: Wish | Look
    entities: tuple[Entity, ...]
    words: Words  # those that named them

    def as_clause(self) -> tuple[Aim, Target]:
        aim = self.aim if isinstance(self.aim, Look) else Change((self.aim,))
        return aim, Target(self.words, ids=_ids(self.entities))


class Planner:
    def __init__(self, house: House, now: datetime, lang: str, later: Later) -> None:
        self._now, self._later = now, later
        self._house, self._ways_in = house, WaysIn([lang, house.language])

    def plan(self, request: HomeRequest) -> Plan | None:
        if request.aim is None:
            return None
        steps: list[Step] = []
        clauses = [*(request.before or ()), (request.aim, request.target or Target())]
        for aim, target in clauses:
            if steps and not (
                target.words or target.ids or target.stranger
            ):  # "turn on the lamp and make it red"
                _, target = steps[-1].as_clause()
            outcome = self._step(aim, target, request)
            if isinstance(outcome, Question) and len(clauses) > 1:
                return Refusal("I'm not sure which you mean. Ask me for one thing at a time.")
            if not isinstance(outcome, Step):
                return outcome
            steps = _with(steps, outcome)
        *before, last = (step.as_clause() for step in steps)
        settled = HomeRequest(*last, request.timing, tuple(before), is_plain=True, wording=request.wording)
        plan = self._action(steps, request)
        return replace(plan, subjects=[self._subject(steps[-1]), *plan.subjects], settled=settled)

    def _step(self, aim: Aim, target: Target, request: HomeRequest) -> Step | Plan | None:
        if isinstance(aim, Objection):
            return Refusal(aim.reason, aim.lasts) if request.is_plain else None
        if isinstance(aim, Agenda):
            return _calendar_look(aim, target)
        if target.stranger:
            return Refusal(f"I don't know of any {target.stranger}.") if request.is_plain else None
        if isinstance(aim, Unfinished):
            return Question(aim.question)
        chosen, selection = select_for(aim, target, self._house)
        if chosen is None or not selection.entities:
            return self._nothing_fits(aim, target, request)
        if target.excepted:
            return self._all_but(Step(chosen, selection.entities, ()), target.excepted)
        if isinstance(chosen, Wish) and selection.is_ambiguous and chosen.action not in FOLLOW_THE_MUSIC:
            return _which(selection.entities, replace(request, aim=Change((chosen,))), target.words)
        return Step(chosen, selection.entities, target.words)

    def _nothing_fits(self, aim: Change | Look, target: Target, request: HomeRequest) -> Plan | None:
        """ "Open the house" or "stop here" may have nothing to do with the home."""
        if not (target.words or target.ids):
            is_switching = isinstance(aim, Change) and aim.wishes[0].action in _SWITCHING
            return Question("Which device?") if is_switching and not request.is_guess else None
        if not (request.is_plain or target.ids):
            return None
        everything = list(self._house.entities.values())
        found = [each for each in everything if each.id in target.ids]
        found = found or list(select(target.words, everything, self._house).entities)
        if not found:
            return Refusal(f"I don't know of any {described(target.words, self._house)}.")
        if isinstance(aim, Look):
            return Refusal(f"Nothing tells me that about {self._named(found, target.words)}.")
        return Refusal(sentence(f"{self._named(found, target.words)} can't do that"))

    def _named(self, entities: Sequence[Entity], words: Words) -> str:
        place = self._house.places_by_name.get(singulars(words))
        return with_article(place.names[0]) if place else named(entities)

    def _all_but(self, step: Step, excepted: Sequence[Words]) -> Step | Refusal:
        kept = step.entities
        for words in excepted:
            spared = select((*words, "all"), step.entities, self._house).entities
            is_spared_anyway = any(words in entity.spellings for entity in self._house.entities.values())
            if not (spared or is_spared_anyway):
                return Refusal("I'm not sure what to leave out, so I've changed nothing.")
            kept = tuple(entity for entity in kept if entity not in spared)
        return replace(step, entities=kept) if kept else Refusal("That leaves nothing to change.")

    def _action(self, steps: list[Step], request: HomeRequest) -> Plan:
        wording = {"wording": request.wording} if request.wording else {}
        looks = [(step.aim, step.entities) for step in steps if isinstance(step.aim, Look)]
        if looks:
            calls = [
                ToolCall(
                    LOOK,
                    {"devices": list(_ids(entities)), **asdict(look)} | wording,
                )
                for look, entities in looks
            ]
            return Action(f"Check {named(steps[-1].entities)}", calls)
        orders = [
            Order(
                step.aim.action,
                step.entities,
                _in_scale(_with_scale(step.aim, step.entities), self._house.temperature_unit),
            )
            for step in steps
            if isinstance(step.aim, Wish)
        ]
        is_reversible = all(can_undo(order.action, order.entities, self._ways_in) for order in orders)
        at_once = Action(
            request.wording["said"] if request.wording else summary_of(orders),
            [order.call(request.wording) for order in orders],
            undo=[order.undo_call() for order in reversed(orders) if is_reversible],
            kind=" ".join(order.action for order in orders),
            is_guess=request.is_guess,
            is_closed=request.is_closed and not request.is_guess,
        )
        timing = request.timing or Timing()
        return at_once if timing == Timing() else put_off(at_once, orders, timing, self._later, self._now)

    def _subject(self, step: Step) -> Subject:
        """The user's own words if they mean just these devices whatever is asked of them, or else names."""
        everything = list(self._house.entities.values())
        # In a command, a room by itself stands only for its lights.
        is_only_a_room = singulars(step.words) in self._house.places_by_name
        wordings = (
            [(*step.words, "lights")]
            if is_only_a_room
            else [step.words, (*step.words, "lights"), (*step.words, "all")]
        )
        for words in wordings:
            selection = select(words, everything, self._house)
            if words and selection.entities == step.entities and not selection.is_ambiguous:
                return Subject(f"the {' '.join(words)}")
        names = [entity.name for entity in everything]
        return Subject(
            " and ".join(
                f"the {entity.name}"
                + (
                    f" in the {entity.places[0].names[0]}"
                    if names.count(entity.name) > 1 and entity.places
                    else ""
                )
                for entity in step.entities
            )
        )


_SWITCHING = (HomeAction.TURN_ON, HomeAction.TURN_OFF)


def _calendar_look(agenda: Agenda, target: Target) -> Action:
    arguments = asdict(agenda) | {"first_day": agenda.first_day.isoformat(), "calendars": list(target.ids)}
    del arguments["tells_ends"]  # only a search by name asks for them
    day = [Subject(date_words(agenda.first_day), Kind.DAY)] if agenda.days == 1 else []
    return Action("Read the calendar", [ToolCall(CALENDAR, arguments)], subjects=day)


def _ids(entities: Sequence[Entity]) -> tuple[str, ...]:
    return tuple(entity.id for entity in entities)


def _with(steps: list[Step], step: Step) -> list[Step]:
    """Clauses that ask the same of different devices are one step, and so get one sentence in reply."""
    if not steps or steps[-1].aim != step.aim:
        return [*steps, step]
    return [*steps[:-1], Step(step.aim, tuple(dict.fromkeys(steps[-1].entities + step.entities)), ())]


def _with_scale(wish: Wish, entities: Sequence[Entity]) -> Wish:
    """A room is never set to 70 in Celsius or to 20 in Fahrenheit, so the number shows its scale."""
    is_for_a_room = wish.action is HomeAction.SET_TEMPERATURE and all(e.domain == "climate" for e in entities)
    if wish.scale or not is_for_a_room or not isinstance(wish.value, float):
        return wish
    scales = [scale for scale, (low, high) in ROOM_TEMPERATURES.items() if low <= wish.value <= high]
    return replace(wish, scale=scales[0]) if scales else wish


def _in_scale(wish: Wish, home_scale: str) -> Value:
    """Thermostats take half degrees Celsius, and whole degrees Fahrenheit."""
    if wish.scale in ("", home_scale) or not isinstance(wish.value, float):
        return wish.value
    freezing = 32 if wish.action is HomeAction.SET_TEMPERATURE else 0
    if home_scale == "°C":
        return round((wish.value - freezing) / 1.8 * 2) / 2
    return float(round(wish.value * 1.8 + freezing))


def _which(entities: tuple[Entity, ...], request: HomeRequest, words: Words) -> Question:
    def on(*chosen: Entity) -> HomeRequest:
        return replace(request, target=Target(words, ids=_ids(chosen)), is_closed=False)

    rooms = {entity.places[0].names[0]: entity.places[0] for entity in entities if entity.places}
    choices = {_label(entity): on(entity) for entity in entities}
    choices |= {name: on(*(e for e in entities if place in e.places)) for name, place in rooms.items()}
    return Question(_which_words([entity.name for entity in entities]), choices, if_all=on(*entities))


def _label(entity: Entity) -> str:
    """The words by which an answer may pick it."""
    return " ".join([*entity.names, *(name for area in entity.places[:1] for name in area.names)])


def _which_words(names: list[str]) -> str:
    if len(set(names)) < len(names):
        return "In which room?"
    said = [with_article(name) for name in names]
    if len(names) > _MOST_OFFERED:
        return f"There are {len(names)}, such as {listed(said[:2])}. Which one?"
    return f"Which one: {listed(said, 'or')}?"
