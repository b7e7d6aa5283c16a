"""What a caller gets: the household or only its own things, and which room, if any."""

from dataclasses import replace

from websockets.http11 import Request

from backchat.assistant import Engines
from backchat.household.invitation import is_the_pass
from backchat.servers.access import Access, path_of, query
from backchat.servers.codec import WireProtocol
from backchat.session.options import ConversationOptions
from backchat.skills.rooms.directory import Joining, NoRoomLeft, NotAllowed
from backchat.skills.rooms.room import Room
from backchat.skills.surroundings import AlarmLife
from backchat.wire import live


def admitted(
    request: Request, protocol: WireProtocol, access: Access, engines: Engines
) -> ConversationOptions:
    """It waits for the disk, and raises `BackchatError`. A room that it gives has been joined."""
    options = protocol.options(request, _is_household(request, access, engines))
    if path_of(request) != live.PATH:
        return replace(options, alarm_life=AlarmLife.THIS_CALL)
    is_page = query(request, "page") == "1"
    room = _joined(request, options.trusted, engines)
    alarm_life = AlarmLife.THIS_CALL
    if room:
        alarm_life = AlarmLife.WHILE_PAGE_IS_OPEN if is_page else AlarmLife.KEPT
    return replace(
        options,
        room=room,
        alarm_life=alarm_life,
        needs_wake_phrase=query(request, "wake") == "1",
        has_display=is_page or room is not None,
    )


def _is_household(request: Request, access: Access, engines: Engines) -> bool:
    if engines.settings.tools.remote or access.is_local(request):
        return True
    given = query(request, "pass")
    if given and not is_the_pass(given):
        raise NotAllowed("The pass is wrong, or has been replaced. `backchat invite` shows it.")
    return bool(given)


def _joined(request: Request, is_household: bool, engines: Engines) -> Room | None:
    joining = Joining(is_household, query(request, "room"), query(request, "key"), query(request, "area"))
    if not (joining.name or joining.key):
        return None
    try:
        rung = live.rung_in(query(request, "rang"))
    except ValueError as error:
        raise NotAllowed(str(error)) from None
    try:
        room = engines.household.rooms.join(joining)
    except NoRoomLeft:
        if joining.name:
            raise
        return None  # a browser can still have a call
    if rung:
        room.schedule.rang_elsewhere(rung)
    return room
