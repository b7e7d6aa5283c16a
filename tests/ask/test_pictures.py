import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from backchat.ask.pictures import grid_size, read_still
from backchat.ask.source import identify

RED, BLUE = (220, 20, 20), (20, 20, 220)


def flag(size=(192, 96)):
    """Red on the left, blue on the right."""
    image = Image.new("RGB", size, BLUE)
    image.paste(RED, (0, 0, size[0] // 2, size[1]))
    return image


def seen(image, path, **options):
    image.save(path, **options)
    assert identify(path).is_still
    return read_still(path, 280)[0].rgb.astype(int)


@given(st.integers(1, 20000), st.integers(1, 20000), st.integers(1, 1120))
def test_any_size_lands_on_the_grid_within_the_budget(width, height, budget):
    across, down = grid_size(width, height, budget)
    assert across % 48 == down % 48 == 0
    assert 1 <= across * down // 48**2 <= budget
    assert grid_size(height, width, budget) in ((down, across), (across, down))


@pytest.mark.parametrize("size", [(4032, 3024), (1920, 1080), (1080, 1920), (3000, 3000), (9000, 1500)])
@pytest.mark.parametrize("budget", [66, 70, 280])
def test_a_photo_keeps_its_shape_and_uses_most_of_the_budget(size, budget):
    across, down = grid_size(*size, budget)
    assert across / down == pytest.approx(size[0] / size[1], rel=0.11)
    assert across * down / 48**2 > 0.75 * budget


@pytest.mark.parametrize(
    "kind", ["jpg RGB", "jpg CMYK", "png P", "png RGBA", "gif P", "webp RGB", "heic RGB", "bmp P", "tif RGB"]
)
def test_every_way_of_saving_gives_the_same_picture(kind, tmp_path):
    suffix, mode = kind.split()
    rgb = seen(flag().convert(mode, palette=Image.Palette.ADAPTIVE), tmp_path / f"flag.{suffix}")
    assert rgb.shape == (96, 192, 3)
    assert np.abs(rgb[48, [20, 170]] - [RED, BLUE]).max() < 12


@pytest.mark.parametrize("suffix", ["jpg", "heic", "png", "tif"])
def test_a_photo_is_turned_upright(suffix, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    rgb = seen(flag(), tmp_path / f"phone.{suffix}", exif=exif.tobytes())
    assert rgb.shape == (192, 96, 3)
    assert np.abs(rgb[[20, 170], 48] - [RED, BLUE]).max() < 12


@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0)])
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_ink_shows_against_what_was_transparent(ink, paper, mode, tmp_path):
    image = Image.new("RGBA", (96, 96), (ink, ink, ink, 0))
    image.paste((ink, ink, ink, 255), (30, 30, 60, 60))
    rgb = seen(image.convert(mode), tmp_path / "logo.png")
    assert (rgb[45, 45, 0], rgb[5, 5, 0]) == (ink, paper)


def test_sixteen_bit_grey_is_not_clipped(tmp_path):
    assert seen(Image.fromarray(np.full((48, 48), 0x4040, np.uint16)), tmp_path / "scan.png").mean() == 64


def test_further_pages_are_noticed(tmp_path):
    flag().save(path := tmp_path / "pages.tif", save_all=True, append_images=[flag()])
    assert read_still(path, 280)[1]
