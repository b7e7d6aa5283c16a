"""Both lanes of a conversation, detected together so that neither's voice counts in the other."""

from backchat.audio.samples import Audio, to_db
from backchat.meter.crosstalk import LeakFinder, LevelLog
from backchat.meter.detector import bot_detector, user_detector
from backchat.meter.options import Options
from backchat.meter.timeline import Leak, Timeline


class Detectors:
    """Fills in a timeline. Give every piece to `process`, or else to `preview` and later to `detect`."""

    def __init__(self, timeline: Timeline, options: Options, mic_rate: int, bot_rate: int) -> None:
        self.timeline = timeline
        self.user = user_detector(timeline.user, mic_rate, options)
        self.bot = bot_detector(timeline.bot, bot_rate, options)
        self._mic_log, self._bot_log = LevelLog(mic_rate), LevelLog(bot_rate)
        self._leaks = {
            "user": LeakFinder(self._bot_log, self._mic_log),
            "bot": LeakFinder(self._mic_log, self._bot_log),
        }
        self._rates = mic_rate, bot_rate
        self._samples = 0, 0
        self.adjust(options)

    @property
    def lengths_s(self) -> tuple[float, float]:
        return self._samples[0] / self._rates[0], self._samples[1] / self._rates[1]

    def adjust(self, options: Options) -> None:
        """Applies from now on."""
        self.user.threshold_db, self.bot.threshold_db = options.mic_threshold_db, options.bot_threshold_db
        self.user.speech_band = self.bot.speech_band = options.speech_band
        self._gates_echo = options.echo_gate != "off"
        self.user.other_lane = self._leaks["user"] if self._gates_echo else None
        self.bot.other_lane = self._leaks["bot"] if self._gates_echo else None

    def process(self, mic: Audio, bot: Audio) -> None:
        self.preview(mic, bot)
        self.detect(mic, bot)

    def preview(self, mic: Audio, bot: Audio, ended: bool = False) -> None:
        """Look for leaks. Run ahead of `detect`, it knows a leak before the first sound of it is judged."""
        self._mic_log.add(mic)
        self._bot_log.add(bot)
        for lane, finder in self._leaks.items():
            finder.update(ended)
            known = any(leak.lane == lane for leak in self.timeline.leaks)
            if finder.coupling and self._gates_echo and not known:
                gain_db = round(to_db(finder.coupling.gain))
                self.timeline.leaks.append(Leak(lane, gain_db, self.timeline.duration_s))

    def detect(self, mic: Audio, bot: Audio) -> None:
        self.bot.process(bot)
        for onset_s in self.bot.onsets_s:  # or the echo of a quick reply would lengthen the user's block
            self.user.break_at(onset_s)
        self.user.process(mic)
        self._samples = self._samples[0] + len(mic), self._samples[1] + len(bot)
        self.timeline.duration_s = max(self.lengths_s)

    def finish(self) -> None:
        self.user.finish()
        self.bot.finish()
