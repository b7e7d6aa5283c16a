"""The home's tools, for the skill and for a brain. They reach only what Home Assistant exposes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from backchat.errors import BackchatError
from backchat.language import Language
from backchat.skills.home.actions import MOST_NAMED, HomeAction, Value, can_do, describe, named
from backchat.skills.home.agenda import HORIZON_DAYS, agenda_words, named_so, period
from backchat.skills.home.calls import CALENDAR, CHANGE, LOOK, UNDO
from backchat.skills.home.changing import carry_out, checked_value
from backchat.skills.home.clause import sort_words
from backchat.skills.home.connection import ANSWER_S, NONSENSE, HomeConnection
from backchat.skills.home.house import Entity, EntityState, House, plain_words
from backchat.skills.home.looking import report
from backchat.skills.home.request import Agenda, Aspect, HomeRequest, Look, Wish
from backchat.skills.home.targets import select, select_for
from backchat.skills.home.undoing import reversal
from backchat.skills.home.ways_in import WaysIn
from backchat.skills.rooms.room import Room
from backchat.skills.skill import Answer
from backchat.skills.tooling import checked_arguments, typed_tool
from backchat.skills.wording import listed, sentence
from backchat.tools.tool import Arguments, Effects, OutcomeUnknown, Tool
from backchat.wire.http import MISSHAPEN

if TYPE_CHECKING:
    from backchat.skills.home.translated import TranslatedReader

T = TypeVar("T", bound=msgspec.Struct)

_NOT_FOR_A_BRAIN = (
    "wording",
    "wants_names",
    "hours",
    "is_next",
    "named",
    "scale",
    "calendars",
)  # each would cost it tokens
_MOST_LISTED = 40  # names in a result
_Devices = Annotated[list[str], Meta(description='names, or such as "lights in the kitchen"')]
_ActionName = Literal[tuple(action.value for action in HomeAction)]  # type: ignore[valid-type]


class _Worded(msgspec.Struct, kw_only=True):
    wording: dict[str, Any] | None = None  # how to answer in another language


class _DeviceChange(_Worded):
    action: _ActionName  # type: ignore[valid-type]
    devices: _Devices
    value: Annotated[Value, Meta(description="a percentage, degrees, a signed step, a colour or a mode")] = (
        None
    )


class _DeviceLook(_Worded):
    devices: _Devices = []
    about: Aspect = "state"
    state: str = ""
    wants_names: bool = False
    scale: str = ""


class _CalendarLook(_Worded):
    first_day: Annotated[date, Meta(description="YYYY-MM-DD")]
    days: Annotated[int, Meta(ge=1, le=HORIZON_DAYS)] = 1
    hours: tuple[int, int] = (0, 24)
    is_next: bool = False
    named: str = ""
    calendars: list[str] = []


class _Undoing(_Worded):
    action: str
    devices: list[str]


class HomeTools:
    """`translator` words the results in a language other than English."""

    def __init__(
        self,
        home: HomeConnection,
        language: Language,
        translator: "TranslatedReader | None",
        now: Callable[[], float],
        room: Room | None = None,
    ) -> None:
        self._room = room
        self._home, self._phrases, self._translator = home, language.phrases, translator
        self._lang, self._now = language.code, now
        self._asked_about: set[tuple[HomeAction, Entity]] = set()
        self._before: dict[tuple[str, Entity], EntityState] = {}  # each action's latest on each entity
        self._ways_in()  # It reads files, which should not wait for the first request.
        purpose = "Change devices in the home. The user is asked first if that may let someone in."
        change = self._tool(CHANGE, purpose, _DeviceChange, self._change, Effects.CONFIRMED)
        self.all = [
            replace(change, question=self._question, is_harmless=self._is_harmless),
            self._tool(
                LOOK, "The state of devices; with none, their names.", _DeviceLook, self._look, Effects.NONE
            ),
            self._tool(UNDO, "Take back an action on devices.", _Undoing, self._undo, Effects.ALLOWED),
            self._tool(CALENDAR, "Read the calendar.", _CalendarLook, self._calendar, Effects.NONE),
        ]

    def _tool(
        self, name: str, purpose: str, arguments: type[T], run: Callable[[T], str], effects: Effects
    ) -> Tool:
        tool = typed_tool(name, purpose, arguments, partial(self._guarded, run), effects)
        for field in _NOT_FOR_A_BRAIN:
            tool.schema.parameters["properties"].pop(field, None)
        return tool

    def _guarded(self, run: Callable[[Any], str], arguments: _Worded) -> str:
        """Every failure becomes a sentence in the user's language."""
        try:
            return run(arguments)
        except BackchatError as error:
            failure = error
        except MISSHAPEN:
            failure = BackchatError(NONSENSE)
        if not (self._translator and arguments.wording):
            raise failure
        if isinstance(failure, OutcomeUnknown):
            raise OutcomeUnknown(self._phrases.outcome_unknown or str(failure))
        raise BackchatError(self._translator.error())

    def _ways_in(self) -> WaysIn:
        return WaysIn([self._lang, (self._home.house or House()).language])

    def _openings(self, action: HomeAction, entities: Sequence[Entity]) -> set[tuple[HomeAction, Entity]]:
        ways_in = self._ways_in()
        return {(action, entity) for entity in entities if ways_in.opened_by(action, entity)}

    def _is_harmless(self, given: Arguments) -> bool:
        try:
            action, entities, _ = self._resolved(checked_arguments(given, _DeviceChange))
        except (BackchatError, msgspec.ValidationError):
            return True  # The call itself will fail, and say why.
        return not self._openings(action, entities)

    def _question(self, given: Arguments) -> str:
        """It names what would really be opened, since a brain may have given only a description."""
        change = checked_arguments(given, _DeviceChange)
        action, entities, value = self._resolved(change)
        openings = self._openings(action, entities)
        self._asked_about |= openings
        if self._translator and change.wording:
            # A brain could have written these words, so they are used only if they mean this very call.
            said = str(change.wording.get("said"))
            read = self._translator.read(said, self._house) or HomeRequest()
            wish, selection = select_for(read.aim, read.target, self._house)
            if wish == Wish(action, value) and set(selection.entities) == set(entities):
                return (self._phrases.confirm or "{action}?").format(action=said)
        question = describe(action, entities, value)
        risky = [entity for entity in entities if (action, entity) in openings]
        if risky and named(risky) not in question and len(entities) > MOST_NAMED:
            return f"{question}, including {named(risky)}?"
        return f"{question}?"

    def _change(self, change: _DeviceChange) -> str:
        action, entities, value = self._resolved(change)
        # The house may have changed since the question, so that the same words now mean another door.
        openings = self._openings(action, entities)
        if not openings <= self._asked_about:
            raise BackchatError("That may let someone in, and I haven't asked for your consent.")
        self._asked_about -= openings
        before = self._states(entities)
        self._before |= {(action, entity): state for entity, state in before.items()}
        done = carry_out(self._home, action, before, value)
        return self._translated(change, entities) or done

    def _undo(self, undoing: _Undoing) -> str:
        entities = self._find(undoing.devices, list(self._house.entities.values()))
        by_reversal: dict[tuple[HomeAction, Value], list[Entity]] = defaultdict(list)
        for entity in entities:
            before = self._before.pop((undoing.action, entity), None)
            if before and not before.is_available:
                continue  # It was not changed.
            found = reversal(HomeAction(undoing.action), entity, before) if before else None
            if not found:
                raise BackchatError(f"I don't know how {named([entity])} was before.")
            if self._openings(found[0], [entity]):
                raise BackchatError(f"Putting {named([entity])} back may let someone in, so I've left it.")
            by_reversal[found].append(entity)
        for (action, value), alike in by_reversal.items():
            carry_out(self._home, action, self._states(alike), value)
        return f"I've put {named(entities)} back as before."

    def _states(self, entities: Sequence[Entity]) -> dict[Entity, EntityState]:
        """A change is worth a longer wait than a question."""
        return dict(zip(entities, self._home.states(entities, ANSWER_S), strict=True))

    def _resolved(self, change: _DeviceChange) -> tuple[HomeAction, list[Entity], Value]:
        action = HomeAction(change.action)
        able = [entity for entity in self._house.entities.values() if can_do(entity, action)]
        return action, self._find(change.devices, able), checked_value(action, change.value)

    def _look(self, look: _DeviceLook) -> str:
        everything = list(self._house.entities.values())
        if not look.devices:
            return ", ".join(entity.name for entity in everything[:_MOST_LISTED]) or "Nothing is exposed."
        entities = self._find(look.devices, everything, may_be_several=True)
        if self._translator and look.wording:
            available = [state for state in self._home.states(entities) if state.is_available]
            if available and (answer := self._translator.answer(look.wording, available)):
                return answer
            raise BackchatError("There is no answer to give.")
        return report(self._home, entities, Look(look.about, look.state, look.wants_names, look.scale))

    def _calendar(self, look: _CalendarLook) -> str:
        exposed = self._house.of_domain("calendar")
        if not exposed:
            raise BackchatError("Home Assistant shares no calendar with me.")
        calendars = self._find(look.calendars, exposed) if look.calendars else exposed
        agenda = Agenda(look.first_day, look.days, look.hours, look.is_next, look.named)
        now = self._present()
        return agenda_words(self._events(calendars, agenda, now), agenda, now)

    def find_event(self, agenda: Agenda) -> Answer | None:
        """None if no calendar has an event of that name, or they cannot be read."""
        now = self._present()
        try:
            events = named_so(self._events(self._house.of_domain("calendar"), agenda, now), agenda.named)
            return Answer(agenda_words(events, agenda, now)) if events else None
        except BackchatError:
            return None

    def _present(self) -> datetime:
        return datetime.fromtimestamp(self._now(), ZoneInfo(self._house.time_zone))

    def _events(self, calendars: Sequence[Entity], agenda: Agenda, now: datetime) -> list[Any]:
        start, end = (moment.isoformat() for moment in period(agenda, now))
        answers = self._home.query_each(
            "calendar.get_events", calendars, start_date_time=start, end_date_time=end
        )
        return [event for answer in answers for event in answer["events"]]

    def _translated(self, arguments: _Worded, entities: Sequence[Entity]) -> str:
        if not (self._translator and arguments.wording):
            return ""
        return self._translator.confirmation(arguments.wording, entities)

    @property
    def _house(self) -> House:
        house = self._home.house_from(self._room)
        if house is None:
            raise BackchatError(self._home.trouble)
        return house

    def _find(self, wanted: Sequence[str], able: list[Entity], may_be_several: bool = False) -> list[Entity]:
        """Each is an entity's id, or words for it."""
        by_id = {entity.id: entity for entity in able}
        found: list[Entity] = []
        for name in wanted:
            if name in by_id:
                found.append(by_id[name])
                continue
            words = plain_words(name)
            described = sort_words(words, self._house, is_grammar=lambda _: False)
            selection = select(described.target, able, self._house)
            if described.unknown or not described.target or not selection.entities:
                raise BackchatError(f"I don't know of any {' '.join(words)} that can do that.")
            if selection.is_ambiguous and not may_be_several:
                names = [named([entity]) for entity in selection.entities[:_MOST_LISTED]]
                raise BackchatError(sentence(f"that could be {listed(names, 'or')}"))
            found += selection.entities
        if not found:
            raise BackchatError("No device was named.")
        return list(dict.fromkeys(found))
