"""Translates between a Realtime client and its conversation, in both directions.

The conversation decides when a turn ends and what cuts a reply. This file only keeps the API's promises:
there is one response at a time, a response that is cut is closed after the `speech_started` that cut it, and
the brain's history matches the client's items.
"""

import math
import time
from concurrent.futures import Future
from dataclasses import dataclass

from backchat.brain.brain import Message, Speech
from backchat.conversation.conversation import Conversation
from backchat.servers.realtime.items import ItemList, ItemRecord
from backchat.servers.realtime.options import PreparedConfig
from backchat.servers.realtime.response import CancelReason, Emit, ResponseWriter
from backchat.servers.realtime.speech import SpeechWriter
from backchat.session import events, inputs
from backchat.session.events import Origin, TurnReport
from backchat.turns.phases import Phase
from backchat.wire.realtime import BadEvent, new_id

# A chat model needs a turn to answer, even when a client asks it to speak first or to speak again.
_FIRST_CUE = "Hello."
_LATER_CUE = "Go on."
_IDLE_CUE = "(I have been silent for a while. Ask me briefly whether I am still there.)"
# LiveKit answers `speech_started` with a cancel that names no response. After a short interruption the next
# response may have begun by then, so one such cancel is taken to mean the response that was cut.
_STALE_CANCEL_S = 0.5


@dataclass
class ResponseRequest:
    """It waits until the floor is free. If a spoken turn ends first, that turn's reply is the response."""

    own_config: PreparedConfig | None = None  # for this response alone
    metadata: dict[str, str] | None = None
    submitted: Future[TurnReport] | None = None


class Dialogue:
    def __init__(
        self, conversation: Conversation, session: PreparedConfig, emit: Emit, native_ears: bool
    ) -> None:
        self.session = session
        self.items = ItemList()
        self.speech = SpeechWriter(self.items, emit)
        self.response: ResponseWriter | None = None
        self._conversation = conversation
        self._emit = emit
        self._native_ears = native_ears
        self._configured: PreparedConfig | None = None
        self._request: ResponseRequest | None = None
        # A turn that has ended, and whose words are about to come.
        self._utterance: events.EndOfUtterance | None = None
        self._history_is_stale = False
        self._cut_at_s = -math.inf
        # When the last reply ended, by the client's audio; None unless the user's answer is awaited.
        self._idle_since_ms: int | None = None
        self._settle()

    def configure(self, session: PreparedConfig) -> None:
        self.session = session
        self._settle()

    def items_changed(self) -> None:
        self._history_is_stale = True
        self._settle()

    def request_response(self, request: ResponseRequest) -> None:
        response = self.response
        # Replies are sent in real time, so one that has made its calls may still be playing when the client
        # sends their outputs.
        is_ending = response is None or response.is_cancelled or response.has_calls
        if self._request or not is_ending:
            raise BadEvent("a response is in progress", "conversation_already_has_active_response")
        self._request = request
        self._settle()

    def cancel_response(self, response_id: str | None = None) -> None:
        is_stale = response_id is None and time.monotonic() - self._cut_at_s < _STALE_CANCEL_S
        self._cut_at_s = -math.inf
        if self.response and response_id in (None, self.response.id) and not is_stale:
            self._cancel_reply(self.response)
        elif self._request and response_id is None:
            has_begun = self._request.submitted and not self._request.submitted.cancel()
            self._cancel_reply(self._open_response(), has_begun=bool(has_begun))
        else:
            raise BadEvent("Cancellation failed: no active response found", "response_cancel_not_active")

    def is_idle_too_long(self, now_ms: int) -> bool:
        detection = self.session.config.audio.input.turn_detection
        if not (detection and detection.idle_timeout_ms) or self._idle_since_ms is None:
            return False
        is_busy = self.response or self._request or self.speech.open
        return not is_busy and now_ms - self._idle_since_ms >= detection.idle_timeout_ms

    def prompt_if_idle(self, now_ms: int) -> None:
        """After too long a silence, add a turn that has the brain ask whether the user is there."""
        if not self.is_idle_too_long(now_ms):
            return
        item_id = new_id("item")
        span = {"audio_start_ms": self._idle_since_ms, "audio_end_ms": now_ms}
        self._emit("input_audio_buffer.timeout_triggered", item_id=item_id, **span)
        self._idle_since_ms = None
        self.speech.commit(None, 0, item_id).said = (_IDLE_CUE,)
        self.request_response(ResponseRequest())

    def truncate(self, record: ItemRecord, played_ms: int) -> None:
        if self.response and record is self.response.message:
            self.response.truncated_at_ms = played_ms
            self._cancel_reply(self.response)  # the rest would follow words that were never heard
        else:
            record.keep_heard(played_ms)
        self.items_changed()

    def delete(self, record: ItemRecord) -> None:
        self.items.remove(record)
        if self.response and record is self.response.message:
            self._cancel_reply(self.response)
        self.items_changed()

    def play(self, pcm: bytes) -> None:
        """The API has no place for a sound outside a reply, such as a backchannel."""
        if self.response and self.response.is_playing:
            self.response.add_audio(pcm)

    def observe(self, event: events.Event, now_ms: int) -> None:
        response = self.response
        match event:
            case events.PhaseChanged(Phase.LISTENING):
                self._speech_started(now_ms if event.turn_start_ms is None else event.turn_start_ms)
                self._settle()
            case events.PhaseChanged(Phase.WAITING | Phase.ASLEEP):
                if self.speech.open:  # it held no request
                    self.speech.stop(now_ms)
                if response and not response.has_calls:  # after a call it is the client that must go on
                    self._idle_since_ms = now_ms
                self._close_response("client_cancelled")
                self._settle()
            case events.EndOfUtterance(origin=Origin.SPOKEN):
                self._speech_started(event.speech_start_ms)
                self._utterance = event
                if self._native_ears and self._answers_speech:
                    self._turn_ended(None)
            case events.Heard(words):
                self._turn_ended(words)
            case events.Dismissed(str(words)) if self.speech.open:
                self._dismissed(words, now_ms)
            case events.EndOfUtterance() if not response:
                self._open_response()
            case events.Start():
                (response or self._open_response()).is_playing = True
            case events.Text(clause) if response:
                response.add_text(clause)
            case events.ToolRequested(call) if response:
                response.add_call(call)
            case events.End() if response:
                response.end = event
                response.is_playing = False
            case TurnReport() if response:
                response.report = event

    @property
    def _answers_speech(self) -> bool:
        return (self._configured or self.session).answers

    def _speech_started(self, start_ms: int) -> None:
        """Send `speech_started`, at which clients drop their queued audio, and then close the response."""
        self.speech.start(start_ms, interrupted=self.response is not None)
        if self.response:
            self._cut_at_s = time.monotonic()
        self._close_response("turn_detected")
        if self._request and self._request.submitted and self._request.submitted.cancel():
            self._request.submitted = None

    def _turn_ended(self, words: str | None) -> None:
        if not self._utterance:
            return
        record = self.speech.finish(self._utterance.speech_end_ms, words)
        self._utterance = self._idle_since_ms = None
        if self._answers_speech:
            self._open_response().question = record
        else:
            self.items_changed()

    def _dismissed(self, words: str, now_ms: int) -> None:
        """Handle a lone "stop" or "that's all".

        Over a reply it only asks for silence. Otherwise it is the user's answer, so the agent gets to respond
        to it.
        """
        assert self.speech.open
        has_skills = self.session.setup.skills  # with skills, it may have been said to a ringing timer
        if self._answers_speech and not (self.speech.open.interrupted or has_skills):
            self._request = self._request or ResponseRequest()
        self.speech.finish(now_ms, words)
        self.items_changed()

    def _open_response(self) -> ResponseWriter:
        request = self._request or ResponseRequest()
        self._request = self._idle_since_ms = None
        if request.submitted:
            request.submitted.cancel()  # this has no effect if it is the request that has just begun
        config = (self._configured or self.session).config
        self.response = ResponseWriter(config, request.metadata, self.items, self._emit)
        return self.response

    def _cancel_reply(self, response: ResponseWriter, has_begun: bool = True) -> None:
        response.is_cancelled = True
        if has_begun:
            self._conversation.submit(inputs.CancelReply(keep_heard=True))
        else:
            self._close_response("client_cancelled")
            self._settle()

    def _close_response(self, reason: CancelReason) -> None:
        response = self.response
        if not response:
            return
        self.response = None
        response.close(reason)
        question, end, report = response.question, response.end, response.report
        if end and end.forgotten:  # to this API, a turn that was cancelled is still part of the conversation
            self._history_is_stale = True
        if not (question and question in self.items):
            return
        if end and end.withdrawn:  # the next item holds both halves
            self.items.remove(question)
            self._emit("conversation.item.deleted", item_id=question.id)
        elif report and self._native_ears:
            question.said = (Speech(report.clean),)

    def _settle(self) -> None:
        """Between responses, bring the conversation up to date, and begin the response that is waiting."""
        request = self._request
        if self.response or (request and request.submitted):
            return
        wanted = request.own_config if request and request.own_config else self.session
        if wanted is not self._configured:
            self._configured = wanted
            self._conversation.submit(inputs.Reconfigure(wanted.setup))
        if request and not self.speech.open:
            self._replace_history(_answerable(self.items.history()))
            respond = inputs.Respond()
            request.submitted = respond.report
            self._conversation.submit(respond)
        elif self._history_is_stale:
            self._replace_history(self.items.history())

    def _replace_history(self, messages: list[Message]) -> None:
        self._history_is_stale = False
        self._conversation.submit(inputs.ReplaceHistory(messages, self.items.last_reply_was_cut))


def _answerable(messages: list[Message]) -> list[Message]:
    if messages and messages[-1].role != "assistant":
        return messages
    return [*messages, Message("user", (_LATER_CUE if messages else _FIRST_CUE,))]
