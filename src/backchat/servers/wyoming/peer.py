"""One client's connection. The protocol has no limits of its own, so every size and wait gets one here."""

import asyncio
from contextlib import suppress
from typing import Annotated, TypeVar, cast

import msgspec
from msgspec import Meta
from wyoming import event as wire

from backchat.errors import BackchatError
from backchat.wire.http import MISSHAPEN

T = TypeVar("T", bound=msgspec.Struct)

MOST_LINE_BYTES = 1 << 16
MOST_TEXT_CHARACTERS = 5000  # over five minutes of speech
_MOST_PART_BYTES = 1 << 20  # of an event's data or payload: half a minute of audio
_FIRST_EVENT_S = 5.0
_IDLE_S = 60.0  # text to speak may be waiting on a slow model
_WRITE_S = 10.0
_CLOSE_S = 1.0

BoundedText = Annotated[str, Meta(max_length=MOST_TEXT_CHARACTERS)]


class PeerGone(Exception):
    """The client has hung up, or has stopped reading."""


class Peer:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = cast(asyncio.StreamReader, _BoundedReader(reader))
        self._writer = writer
        self._patience_s = _FIRST_EVENT_S
        self._reading: asyncio.Task[wire.Event] | None = None

    async def receive(self) -> wire.Event:
        """Raises `BackchatError` for what is no event, after which the stream cannot be read on.

        If it is cancelled, the next call gets the event that it was waiting for.
        """
        self._reading = self._reading or asyncio.create_task(self._read())
        event = await asyncio.shield(self._reading)
        self._reading = None
        return event

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)
        self._writer.close()
        with suppress(OSError):
            async with asyncio.timeout(_CLOSE_S):
                await self._writer.wait_closed()
        self._writer.transport.abort()

    async def _read(self) -> wire.Event:
        try:
            async with asyncio.timeout(self._patience_s):
                event = await wire.async_read_event(self._reader)
        except TimeoutError:
            raise BackchatError(f"no event came for {self._patience_s:g} s") from None
        except (OSError, asyncio.IncompleteReadError):
            raise PeerGone from None
        except MISSHAPEN:
            raise BackchatError("that is not a Wyoming event") from None
        if event is None:  # the library also returns None for a line that is not JSON
            raise PeerGone
        if not isinstance(event.type, str):
            raise BackchatError("that is not a Wyoming event")
        self._patience_s = _IDLE_S
        return event

    async def send(self, message: wire.Eventable) -> None:
        try:
            async with asyncio.timeout(_WRITE_S):
                await wire.async_write_event(message.event(), self._writer)
        except OSError:  # this includes TimeoutError
            raise PeerGone from None


class _BoundedReader:
    """Limits the size of a read, since the library would wait for as many bytes as a header claims."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader

    async def readline(self) -> bytes:
        return await self._reader.readline()

    async def readexactly(self, count: int) -> bytes:
        if count > _MOST_PART_BYTES:
            raise BackchatError(f"a part of an event may have at most {_MOST_PART_BYTES:,} bytes")
        return await self._reader.readexactly(count)


def fields(event: wire.Event, expected: type[T]) -> T:
    """The event's data with its types checked, which the library's own classes do not do."""
    try:
        return msgspec.convert(event.data or {}, expected)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BackchatError(f"{event.type}: {error}") from None
