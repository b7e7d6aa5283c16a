"""A ticket kiosk. It listens to the microphone, or to a recording if you name one."""

import sys

from backchat import api


class Desk(api.SimpleBrain):
    tickets = 0

    def answer(self, messages):  # called once for each request, so it may act
        if "ticket" in messages[-1].parts[-1].lower():
            self.tickets += 1
            print(f"[printing ticket {self.tickets}]")
            yield f"Here you are. You are number {self.tickets}."
        else:
            yield "Just ask me for a ticket."


def show(event):
    if isinstance(event, api.Heard):
        print(f"visitor: {event.s}")
    elif isinstance(event, api.TurnReport) and event.said:
        print(f"kiosk: {event.said}")


settings = api.load_settings(None, {}, {"--kwd-off": True})
with api.Engines(settings, brain=Desk()) as engines:
    device = api.file_device(sys.argv[1]) if sys.argv[1:] else api.SoundCard(None, None)
    conversation = api.Conversation(engines, device, [show], api.ConversationOptions(speed=1.1))
    conversation.say("Welcome! What can I do for you?")  # or from a motion sensor's thread
    conversation.run()
