import sys
from pathlib import Path

from backchat import api


class Parrot(api.SimpleBrain):
    def answer(self, messages):
        yield f"You said: {messages[-1].parts[-1]}"


with api.Engines(api.Settings(), brain=Parrot()) as engines:
    device = api.file_device(Path(sys.argv[1]))
    api.Conversation(engines, device, [lambda e: isinstance(e, api.TurnReport) and print(e.said)]).run()
