import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from labelspace.modalities.decoding.images import (
    ImagePreprocessing,
    choose_preprocessing,
    prepare_images,
)

GREY = ImagePreprocessing(height=16, width=32, channels=1)
COLOUR = ImagePreprocessing(height=16, width=32, channels=3)
SHAPE = np.zeros((16, 32), bool)
SHAPE[:8, :16] = True  # the top left quarter


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def seen(sample, settings=GREY):
    pixels, problems = prepare_images([sample], settings)
    assert problems == {}
    return pixels[0].squeeze().astype(int)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *((kind, "RGB") for kind in ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")),
        *(("PNG", "P"), ("GIF", "P"), ("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "RGBA")),
    ],
)
def test_each_format_and_mode_gives_the_picture_that_a_viewer_shows(kind, mode):
    picture = np.where(SHAPE[..., None], (255, 0, 0), (0, 0, 255)).astype(np.uint8)
    found = seen(saved(Image.fromarray(picture).convert(mode), kind), COLOUR)
    assert np.abs(found[[3, 12], [5, 25]] - [(255, 0, 0), (0, 0, 255)]).max() < 20


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP"])
def test_one_bit_images_are_black_and_white(kind):
    assert (seen(saved(Image.fromarray(SHAPE), kind)) == SHAPE * 255).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_rotation_is_applied(kind):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn a quarter clockwise to view
    stored = Image.fromarray(np.rot90(SHAPE * np.uint8(255)))
    assert ((seen(saved(stored, kind, exif=exif)) > 127) == SHAPE).all()


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (np.array([0, 16384, 65535], np.uint16), "PNG"),
        (np.array([0, 16384, 65535], np.uint16), "TIFF"),
        (np.array([0, 0.25, 1], np.float32), "TIFF"),
        (np.array([-1, -0.5, 1], np.float32), None),
        (np.array([0, 64, 255], np.int64), None),
    ],
)
def test_deep_greys_are_scaled_not_clipped(values, kind):
    array = values.reshape(1, 3)
    sample = saved(Image.fromarray(array), kind) if kind else array
    assert seen(sample, ImagePreprocessing(height=1, width=3, channels=1)).tolist() == [0, 64, 255]


@pytest.mark.parametrize("kind", [np.uint8, bool, float])
def test_arrays_of_zero_and_one_are_black_and_white(kind):
    assert (seen(SHAPE.astype(kind)) == SHAPE * 255).all()
    assert (prepare_images(SHAPE[None].astype(kind), GREY)[0][0, ..., 0] == SHAPE * 255).all()


def test_a_black_shape_on_a_transparent_ground_stays_visible():
    rgba = np.zeros((16, 32, 4), np.uint8)
    rgba[SHAPE, 3] = 255
    sample = saved(Image.fromarray(rgba))
    settings = choose_preprocessing([sample])
    assert settings.background == 255
    assert (seen(sample, settings) == ~SHAPE * 255).all()
    assert (seen(sample, GREY.model_copy(update={"background": 0})) == ~SHAPE * 255).all()


def test_other_sizes_are_brought_to_the_stored_one_from_raw_bytes():
    usual = [saved(Image.new("RGB", (400, 200), "red"))] * 3
    stored = choose_preprocessing([*usual, b"junk"]).model_dump_json()
    settings = ImagePreprocessing.model_validate_json(stored)
    assert (settings.width, settings.height, settings.channels) == (64, 32, 3)
    tall = saved(Image.fromarray(SHAPE).resize((300, 900)))
    assert ((seen(tall, settings)[..., 0] > 127) == SHAPE.repeat(2, 0).repeat(2, 1)).all()


def test_a_bad_file_costs_only_its_own_place_in_the_batch(png):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8))
    jpeg, plain = saved(noise, "JPEG"), saved(noise)
    flipped = plain[:100] + bytes([plain[100] ^ 1]) + plain[101:]
    samples = [png(7), jpeg[: len(jpeg) // 2], plain[:-200], flipped, b"<html>", b"", png(9)]
    pixels, problems = prepare_images(samples, GREY)
    assert pixels[:, 0, 0, 0].tolist() == [7, 0, 0, 0, 0, 0, 9]
    assert ["damaged or cut short" in problems[at] for at in (1, 2, 3)] == [True] * 3
    assert ("not an image" in problems[4], "empty" in problems[5]) == (True, True)


def test_a_small_png_of_100_megapixels_is_refused_from_its_header():
    whole = saved(Image.new("1", (10_000, 10_000)))
    for sample in (whole, whole[:60]):
        assert "100,000,000 pixels" in prepare_images([sample], GREY)[1][0]


RAMP = np.linspace(0, 1, 512).reshape(16, 32)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", None])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_16_bit_image_keeps_its_greys_however_many_bits_it_fills(kind, bits):
    arrays = [(RAMP * share * (2**bits - 1)).round().astype(np.uint16) for share in (1, 0.1)]
    bright, dark = (saved(Image.fromarray(array), kind) if kind else array for array in arrays)
    settings = choose_preprocessing([bright, dark])
    assert np.abs(seen(bright, settings) - RAMP * 255).max() < 1
    assert np.abs(seen(dark, settings) - RAMP * 25.5).max() < 1  # alone in its batch


def test_12_bit_colour_keeps_its_levels():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    colours = np.stack([RAMP, 1 - RAMP, RAMP / 2], axis=2)
    rows = b"".join(b"\0" + row.tobytes() for row in (colours * 4095).round().astype(">u2"))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 32, 16, 16, 2, 0, 0, 0))
    file = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    assert np.abs(seen(file, choose_preprocessing([file])) - colours * 255).max() < 1


def test_an_image_that_is_deeper_than_those_of_the_fit_is_not_clipped():
    deep = (RAMP * 65535).astype(np.uint16)
    assert np.abs(seen(deep, GREY.model_copy(update={"depth": 12})) - RAMP * 255).max() < 1


def test_a_space_that_states_no_depth_scales_all_16_bits():
    stored = ImagePreprocessing.model_validate_json('{"height": 1, "width": 2, "channels": 1}')
    assert seen(saved(Image.fromarray(np.array([[257, 4095]], np.uint16))), stored).tolist() == [
        1,
        16,
    ]
