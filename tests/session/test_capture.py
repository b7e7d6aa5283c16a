import json
from contextlib import closing

from backchat.session.capture import Capture
from backchat.session.events import End
from tests.pulse import wait_until
from tests.session.scene import Scene


def test_a_full_disk_stops_the_capture_and_not_the_conversation(engines, tmp_path):
    notices, scene = [], Scene(engines)
    with closing(Capture(tmp_path, notices.append)) as capture:
        (capture.folder / "turn-0002-in-pre.wav").symlink_to("/dev/full")
        turns = [item for turn in (1, 2, 3) for item in ("How are you?", scene.until(End, turn), 0.3)]
        scene.run(*turns, observers=[capture])
        wait_until(lambda: notices)
    assert len(scene.completed) == 3
    assert len(notices) == 1 and "has stopped" in notices[0].text
    assert json.loads((capture.folder / "transcript.jsonl").read_text())["turn"] == 1


def test_two_runs_in_one_second_get_a_folder_each(tmp_path):
    with closing(Capture(tmp_path, print)) as one, closing(Capture(tmp_path, print)) as two:
        assert one.folder != two.folder
