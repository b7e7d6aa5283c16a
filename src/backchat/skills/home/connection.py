"""The link to Home Assistant, which every conversation shares.

A thread keeps the picture of the house fresh over the WebSocket API. States are read and services are called
over the REST API, on the caller's thread, so that no answer comes from a cache.
"""

import itertools
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import httpx
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from backchat.errors import BackchatError
from backchat.settings.acting import Home
from backchat.skills.home.house import Entity, EntityState, House, read_house
from backchat.skills.rooms.room import Room
from backchat.system.workers import in_own_thread
from backchat.tools.tool import OutcomeUnknown
from backchat.wire.hosts import QUIET, excerpt
from backchat.wire.http import MISSHAPEN, http_url
from backchat.wire.route import route_to

ANSWER_S = 8.0  # a motorised lock answers once it has turned
_LOOK_S = 1.7  # so that even a question that gets no answer has its reply within two seconds
_CONNECT_S = 3.0
_RETRY_S = (1, 2, 5, 15)
_SETTLE_S = 0.5  # changes come in bursts
_REFRESH_S = 120.0  # exposing an entity that has no unique id raises no event
_MOST_BYTES = 64 << 20  # the states of ten thousand entities are a tenth of this
_CHANGES = (
    "entity_registry_updated",
    "device_registry_updated",
    "area_registry_updated",
    "floor_registry_updated",
    "homeassistant_started",
    "core_config_updated",
    "automation_reloaded",
    "scene_reloaded",
    "service_registered",  # An edited script raises no other event.
)
_UNREACHABLE = "I can't reach Home Assistant."
NONSENSE = "Home Assistant gave an answer that I don't understand."


def open_home(settings: Home, notify: Callable[[str], None] = lambda _: None) -> "HomeConnection | None":
    """None if no home is set. One that is down is not an error: it is tried until it answers."""
    if not settings.url:
        return None
    url = http_url(settings.url)
    if url is None or url.userinfo or url.query:
        raise BackchatError("--home-url must be Home Assistant's address, such as http://HOST:8123")
    token = (settings.token or "").strip()
    if not token:
        raise BackchatError("--home-url needs a long-lived access token in BACKCHAT_HOME_TOKEN")
    if not all("!" <= character <= "~" for character in token):
        raise BackchatError("BACKCHAT_HOME_TOKEN holds a space or a character that no token has")
    # An address pasted from a browser has a dashboard's path, but the API is always at the root.
    return HomeConnection(url.copy_with(path="/", fragment=None), token, settings.area or "", notify)


class HomeConnection:
    """Any thread may use it. Its errors are sentences to speak."""

    def __init__(self, url: httpx.URL, token: str, room: str, notify: Callable[[str], None]) -> None:
        self.house: House | None = None  # the latest picture, which outlasts a lost connection
        self.trouble = _UNREACHABLE  # why there is none yet
        self.look_s = _LOOK_S  # how long a question may take
        self._url, self._token, self._room, self._notify = url, token, room, notify
        self._failures = 0  # in a row
        self._link: ClientConnection | None = None
        self._tried, self._closed = threading.Event(), threading.Event()
        self._route = route_to(url)
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(ANSWER_S, connect=_CONNECT_S),
            **self._route.http_options,
        )
        self._thread = threading.Thread(target=self._follow, name="home", daemon=True)
        self._thread.start()
        self._tried.wait(_CONNECT_S)

    def close(self) -> None:
        self._closed.set()
        if link := self._link:
            link.close()
        self._thread.join(_CONNECT_S)
        self._http.close()

    def house_from(self, room: Room | None) -> House | None:
        """The latest picture, in which "here" is that room's area. With no room it is --home-area."""
        house = self.house
        return house.seen_from(room.area) if house and room else house

    def states(self, entities: Sequence[Entity], wait_s: float | None = None) -> list[EntityState]:
        """In the order given. An entity that has gone is unavailable."""
        is_single = len(entities) == 1
        path = f"api/states/{entities[0].id}" if is_single else "api/states"
        with _reported():
            response = self._within(wait_s, lambda: self._http.get(path))
            if is_single and response.status_code == httpx.codes.NOT_FOUND:
                return [_state(entities[0], None)]
            listed = [_body(response)] if is_single else _body(response)
            by_id = {state["entity_id"]: state for state in listed}
            return [_state(entity, by_id.get(entity.id)) for entity in entities]

    def call(self, service: str, data: dict[str, Any]) -> None:
        """Change something, as with "light.turn_on". It is never sent twice."""
        try:
            response = self._http.post(f"api/services/{service.replace('.', '/')}", json=data)
            # A proxy in front of Home Assistant may give up on a call that it has passed on.
            gave_up = response.status_code in (httpx.codes.BAD_GATEWAY, httpx.codes.GATEWAY_TIMEOUT)
            if not gave_up and isinstance(_body(response), list):
                return
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise BackchatError(_UNREACHABLE) from None
        except (httpx.HTTPError, *MISSHAPEN):
            pass
        raise OutcomeUnknown("Home Assistant didn't answer, so I don't know whether that worked.")

    def query(self, service: str, entity: Entity, **data: Any) -> Any:
        """What a service that only looks, such as "todo.get_items", says of an entity."""
        return self.query_each(service, [entity], **data)[0]

    def query_each(self, service: str, entities: Sequence[Entity], **data: Any) -> list[Any]:
        path = f"api/services/{service.replace('.', '/')}?return_response"
        ids = [entity.id for entity in entities]
        with _reported():
            response = self._within(None, lambda: self._http.post(path, json={"entity_id": ids, **data}))
            answers = _body(response)["service_response"]
            return [answers[entity_id] for entity_id in ids]

    def _within(self, wait_s: float | None, request: Callable[[], httpx.Response]) -> httpx.Response:
        """The HTTP client's own limits are for each step, so a server that trickles would outlast them."""
        return in_own_thread("home", request).result(wait_s or self.look_s)

    def _follow(self) -> None:
        while not self._closed.is_set():
            try:
                self._watch()
            except _TokenRefused as error:
                # Trying again could not help, and Home Assistant may ban the address for it.
                self._note_failure(str(error), "Mend BACKCHAT_HOME_TOKEN, and start Backchat again.")
                return
            except BackchatError as error:
                self._note_failure(str(error), "Backchat keeps trying.")
            except (OSError, WebSocketException, *MISSHAPEN) as error:
                cause = excerpt(str(error).replace(self._token, "")) or type(error).__name__
                self._note_failure(_UNREACHABLE, f"Backchat keeps trying ({cause}).")
            self._closed.wait(_RETRY_S[min(self._failures, len(_RETRY_S)) - 1])

    def _note_failure(self, trouble: str, advice: str) -> None:
        """The user is told once, however long it lasts."""
        is_news = self._failures == 0 or trouble != self.trouble
        self.trouble = trouble
        self._failures += 1
        if is_news and not self._closed.is_set():
            self._notify(f"{self._url}: {trouble} {advice}")
        self._tried.set()

    def _watch(self) -> None:
        """Read the house again at every change, until the connection ends."""
        address = str(self._url.join("api/websocket")).replace("http", "ws", 1)
        with connect(
            address,
            open_timeout=_CONNECT_S,
            close_timeout=1,
            max_size=_MOST_BYTES,
            logger=QUIET,
            **self._route.websocket_options,
        ) as self._link:
            commands = _HomeCommands(self._link, self._token)
            for event in _CHANGES:
                commands.ask("subscribe_events", event_type=event)
            while not self._closed.is_set():
                self._take(read_house(commands.ask, self._room))
                commands.wait_for_change()

    def _take(self, house: House) -> None:
        """An unchanged picture is kept, and with it whatever the readers have worked out from it."""
        is_first = self.house is None
        if not (self.house and house.is_same_as(self.house)):
            self.house = house
        if is_first and self._room and not house.room:
            self._notify(f"--home-area: Home Assistant has no area called {self._room}")
        self._failures = 0
        self._tried.set()


class _TokenRefused(BackchatError):
    def __init__(self, message: str = "Home Assistant refused the token.") -> None:
        super().__init__(message)


class _HomeCommands:
    """Commands of the WebSocket API, one at a time."""

    def __init__(self, link: ClientConnection, token: str) -> None:
        self._link = link
        self._ids = itertools.count(1)
        self._has_changed = False
        if self._receive(ANSWER_S)["type"] != "auth_required":
            raise ValueError("this is not Home Assistant")
        link.send(json.dumps({"type": "auth", "access_token": token}))
        if self._receive(ANSWER_S)["type"] != "auth_ok":
            raise _TokenRefused

    def ask(self, kind: str, **fields: Any) -> Any:
        self._link.send(json.dumps({"id": next(self._ids), "type": kind, **fields}))
        while (message := self._receive(ANSWER_S))["type"] != "result":
            self._has_changed = True
        if message["success"]:
            return message["result"]
        if message["error"]["code"] == "unauthorized":
            raise BackchatError("Home Assistant shows what is exposed only to an administrator's token.")
        raise BackchatError(f"Home Assistant refused {kind}: {excerpt(message['error']['message'])}")

    def wait_for_change(self) -> None:
        with suppress(TimeoutError):
            if not self._has_changed:
                self._receive(_REFRESH_S)
            while True:
                self._receive(_SETTLE_S)
        self._has_changed = False

    def _receive(self, timeout_s: float) -> Any:
        return json.loads(self._link.recv(timeout_s))


@contextmanager
def _reported() -> Iterator[None]:
    """Turns whatever goes wrong with a question into a sentence."""
    try:
        yield
    except (TimeoutError, httpx.ReadTimeout):
        raise BackchatError("Home Assistant is taking too long to answer.") from None
    except httpx.HTTPError:
        raise BackchatError(_UNREACHABLE) from None
    except MISSHAPEN:
        raise BackchatError(NONSENSE) from None


def _body(response: httpx.Response) -> Any:
    if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        raise _TokenRefused
    if not response.is_success:
        raise BackchatError(f"Home Assistant couldn't do that{_reason(response)}.")
    return response.json()


def _reason(response: httpx.Response) -> str:
    """Home Assistant explains most refusals in a JSON `message`."""
    with suppress(*MISSHAPEN):
        if message := excerpt(response.json()["message"]).rstrip("."):
            return f": {message}"
    return ""


def _state(entity: Entity, listed: Any) -> EntityState:
    if listed is None:
        return EntityState(entity.id, entity.name, entity.domain, "unavailable", {})
    state, attributes = str(listed["state"]), dict(listed["attributes"])
    return EntityState(entity.id, entity.name, entity.domain, state, attributes, listed["last_changed"])
