import numpy as np
import pytest
from PIL import Image

from backchat.ask import video
from backchat.ask.source import Reporter, identify
from tests.ask.files import looped, second_of, write_video


def frames(path, fps=1.0, count=None, notices=None):
    source = identify(path)
    reporter = Reporter() if notices is None else Reporter(notices.append)
    return video.read_frames(source, fps, count or video.frames_wanted(source, fps), 70, reporter)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.mkv", {}),
        ("a.avi", {"codec": "mpeg4"}),
        ("a.ts", {}),
        ("bare.h264", {}),
        ("browser.webm", {"codec": "libvpx-vp9", "muxer": {"live": "1"}}),
        ("one-key-frame.mp4", {"gop": 1000}),
    ],
)
def test_each_frame_is_from_the_time_that_it_says(name, options, tmp_path):
    path, notices = write_video(tmp_path / name, 28, **options), []
    every_second = frames(path, notices=notices)
    assert [(round(at_s), second_of(picture)) for at_s, picture in every_second] == [
        (s, s) for s in range(28)
    ]
    sparse = frames(path, count=3, notices=notices)
    assert [at_s for at_s, _ in sparse] == pytest.approx([4.7, 14, 23.3], abs=2)
    assert [second_of(picture) for _, picture in sparse] == [int(at_s + 1e-3) for at_s, _ in sparse]
    assert not notices


def test_sparse_sampling_of_an_hour_decodes_few_frames(tmp_path, monkeypatch):
    hour = looped(write_video(tmp_path / "clip.mp4", 30), tmp_path / "hour.mp4", 120, 30)
    decoded, usual = [], video._Player._decoded
    monkeypatch.setattr(video._Player, "_decoded", lambda self: (decoded.append(1) or f for f in usual(self)))
    taken = frames(hour, count=20)
    assert [at_s for at_s, _ in taken] == pytest.approx(np.arange(90, 3600, 180), abs=2)
    assert all(second_of(picture) == int(at_s) % 30 for at_s, picture in taken)
    assert len(decoded) < 50  # of 18,000


def test_thinned_frames_move_to_a_near_key_frame_and_those_asked_for_do_not(tmp_path):
    path = write_video(tmp_path / "a.mp4", 28, gop=40)
    assert [at_s for at_s, _ in frames(path, count=2)] == [8, 21]
    assert [(at_s, second_of(picture)) for at_s, picture in frames(path, 1 / 9)] == [
        (s, s) for s in (0, 9, 18, 27)
    ]


def test_a_frame_that_stays_on_the_screen_is_given_once(tmp_path):
    slides = write_video(tmp_path / "slides.mkv", times_s=[0, 9.6, 20], encoder={"bf": "0"})
    assert [(at_s, second_of(picture)) for at_s, picture in frames(slides)] == [(0, 0), (10, 9), (20, 20)]


def test_a_phone_video_is_upright_and_wide_pixels_are_widened(tmp_path):
    def white_left(_):
        return np.repeat(np.uint8([255, 0]), 48)[None, :, None].repeat(48, 0).repeat(3, 2)

    phone = write_video(tmp_path / "a.mp4", 1, draw=white_left, prepare=lambda s: s.set_display_rotation(-90))
    rgb = frames(phone)[0][1].rgb
    assert rgb.shape == (96, 48, 3)
    assert rgb[10].min() > 240 > 15 > rgb[80].max()
    disc = write_video(
        tmp_path / "b.mp4", 1, prepare=lambda s: setattr(s.codec_context, "sample_aspect_ratio", 2)
    )
    assert frames(disc)[0][1].rgb.shape == (48, 192, 3)


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_an_animation_is_a_video(suffix, tmp_path):
    first, *rest = (Image.new("RGB", (48, 48), (8 * n,) * 3) for n in (1, 2, 3))
    first.save(path := tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=1000, loop=0)
    assert [second_of(picture) for _, picture in frames(path)] == [0, 1, 2]


def test_half_a_download_is_used_and_named(tmp_path):
    path, notices = write_video(tmp_path / "half.mp4", 28, muxer={"movflags": "faststart"}), []
    data = path.read_bytes()
    path.write_bytes(data[: (data.index(b"mdat") + len(data)) // 2])
    taken = frames(path, notices=notices)
    assert 3 < len(taken) < 20
    assert "half.mp4: its frames end at 00:" in notices[0]
