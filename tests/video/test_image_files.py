import os
import struct
import zlib

import cv2
import numpy as np
import pytest

from hfps_audit.model.errors import UnreadableError
from hfps_audit.video.image_files import read_flo, read_image

NOISE = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)


def chunk(kind, body):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def png(row, colour_type, bits=8, size=(1, 1), extra=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, bits, colour_type, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"\0" + bytes(row)))
    return b"\x89PNG\r\n\x1a\n" + header + extra + pixels + chunk(b"IEND", b"")


def encoded(suffix, *options, image=NOISE):
    return cv2.imencode(suffix, image, options)[1].tobytes()


def saved(folder, data, name="image"):
    (folder / name).write_bytes(data)
    return folder / name


@pytest.mark.parametrize(
    ("data", "pixel", "dtype"),
    [
        (png([1, 2, 3], 2), [1, 2, 3], np.uint8),
        (png([1, 2, 3, 4], 6), [1, 2, 3], np.uint8),
        (png([9], 0), 9, np.uint8),
        (png([9, 100], 4), 9, np.uint8),
        (png([1, 0, 0, 2, 1, 3], 2, bits=16), [256, 2, 259], np.uint16),
        (png([1], 3, extra=chunk(b"PLTE", bytes(range(6)))), [3, 4, 5], np.uint8),
    ],
    ids=["rgb", "rgba", "grey", "grey-alpha", "16-bit", "palette"],
)
def test_pixels_come_as_stored(tmp_path, capfd, data, pixel, dtype):
    image = read_image(saved(tmp_path, data))
    assert (image.tolist(), image.dtype) == ([[pixel]], dtype)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "options", [(), (cv2.IMWRITE_JPEG_PROGRESSIVE, 1), (cv2.IMWRITE_JPEG_RST_INTERVAL, 1)]
)
def test_jpeg_with_a_trailer(tmp_path, options):
    assert read_image(saved(tmp_path, encoded(".jpg", *options) + b"tail")).shape == NOISE.shape


def test_a_name_that_is_not_utf8(tmp_path):
    try:
        path = saved(tmp_path, png([9], 0), os.fsdecode(b"\xff\xfe.png"))
    except (OSError, UnicodeError):
        pytest.skip("the file system refuses such names")
    assert read_image(path).tolist() == [[9]]


def jpeg_claiming(width, height):
    data = encoded(".jpg")
    at = data.index(b"\xff\xc0") + 5
    return data[:at] + struct.pack(">HH", height, width) + data[at + 4 :]


BAD_IMAGES = {
    "empty": (b"", "empty"),
    "text": (b"not a picture", "not an image"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "cut-png": (encoded(".png")[:-500], "cut short"),
    "cut-jpeg": (encoded(".jpg")[:-500], "cut short"),
    "cut-bmp": (encoded(".bmp")[:-500], "damaged"),
    "cut-tiff": (encoded(".tiff")[:-500], "damaged"),
    "zeroed-png": (encoded(".png")[:500] + bytes(9) + encoded(".png")[509:], "damaged"),
    "gap-in-jpeg": (encoded(".jpg")[:900] + encoded(".jpg")[1500:], "damaged"),
    "huge-png": (png([9], 0, size=(60_000, 60_000)), "60,000×60,000"),
    "huge-jpeg": (jpeg_claiming(60_000, 50_000), "damaged"),
    "float": (encoded(".tiff", image=np.ones((4, 4), np.float32)), "float32"),
}


@pytest.mark.parametrize(("data", "message"), BAD_IMAGES.values(), ids=BAD_IMAGES)
def test_bad_images_are_refused(tmp_path, data, message):
    with pytest.raises(UnreadableError, match=message):
        read_image(saved(tmp_path, data))


@pytest.mark.parametrize("read", [read_image, read_flo])
def test_what_is_not_a_file(tmp_path, read):
    with pytest.raises(UnreadableError, match="no such file"):
        read(tmp_path / "missing")
    with pytest.raises(UnreadableError, match="not a regular file"):
        read(tmp_path)


def test_flow_is_stored_row_by_row_with_x_first(tmp_path):
    data = struct.pack("<fii4f", 202021.25, 2, 1, 1, 2, 3, -4.5)
    assert read_flo(saved(tmp_path, data)).tolist() == [[[1, 2], [3, -4.5]]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"flow", "not a Middlebury"),
        (b"PIEH\1", "cut short"),
        (b"PIEH" + struct.pack("<ii", -1, 5), "-1×5"),
        (b"PIEH" + struct.pack("<iif", 2, 1, 0), "28 bytes, not 16"),
    ],
)
def test_bad_flow(tmp_path, data, message):
    with pytest.raises(UnreadableError, match=message):
        read_flo(saved(tmp_path, data))
