"""Colour, curves and framing, against the equations in floating point."""

from pathlib import Path

import av
import numpy as np
import pytest

import hfps_audit
from fixtures.footage import camera_track
from fixtures.lab import cine
from fixtures.movie import atom, movie, words
from hfps_audit.dataset.build import screening
from hfps_audit.video.colour import to_rgb
from hfps_audit.video.light import transfer_of
from tests.dataset.support import LOSSLESS, flat, image, manifest, pan, write

SYNTH = ("synth", "a.mov", "--out", "out", "--window", 3, "--min-motion", 0)


def from_planes(planes, layout, **tags):
    frame = av.VideoFrame(*planes[0].shape[::-1], layout)
    for plane, values in zip(frame.planes, planes, strict=True):
        rows = np.zeros((plane.height, plane.line_size // values.itemsize), values.dtype)
        rows[:, : plane.width] = values
        plane.update(rows.tobytes())
    for name, value in tags.items():
        setattr(frame, name, value)
    return frame


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(
    ("space", "width", "red", "blue"),
    [
        (1, 65, 0.2126, 0.0722),
        (6, 1280, 0.299, 0.114),
        (9, 64, 0.2627, 0.0593),
        (2, 1280, 0.2126, 0.0722),
        (2, 720, 0.299, 0.114),
    ],
)
def test_matches_a_float_conversion(bits, is_full, space, width, red, blue):
    def scene(x, y):  # luma, then the two colour differences
        return (
            0.5 + 0.2 * np.sin(x / 3 + y),
            0.1 * np.sin(x / 5 + y / 7),
            0.1 * np.cos(x / 6 - y / 5),
        )

    y, x = np.mgrid[:32, :width]
    luma, cb, cr = scene(x, y)
    r, b = luma + 2 * (1 - red) * cr, luma + 2 * (1 - blue) * cb
    exact = np.dstack([r, (luma - red * r - blue * b) / (1 - red - blue), b])
    unit, top = 1 << bits - 8, (1 << bits) - 1
    chroma = scene(x[::2, ::2], y[::2, ::2] + 0.5)[1:]  # sited as in H.264
    planes = [luma * top if is_full else (16 + 219 * luma) * unit]
    planes += [128 * unit + c * (top if is_full else 224 * unit) for c in chroma]
    frame = from_planes(
        [plane.round().astype("u1" if bits == 8 else "u2") for plane in planes],
        "yuv420p" if bits == 8 else "yuv420p10le",
        colorspace=space,
        color_range=1 + is_full,
    )
    errors = (to_rgb(frame) / (255 if bits == 8 else 65535) - exact)[3:-3, 3:-3]
    assert abs(errors.mean()) < 0.05 / 255
    assert -10 * np.log10((errors**2).mean()) > (51 if bits == 8 else 57)


def test_black_and_white_reach_the_ends():
    assert [to_rgb(flat(y, 512, 512, 10))[9, 9].tolist() for y in (64, 940)] == [
        [0] * 3,
        [65535] * 3,
    ]
    assert [to_rgb(flat(y))[9, 9].tolist() for y in (16, 235)] == [[0] * 3, [255] * 3]
    gray = np.arange(0, 65536, 16, dtype="u2").reshape(64, 64)
    assert np.array_equal(to_rgb(from_planes([gray], "gray16le"))[..., 2], gray)


@pytest.mark.parametrize(
    "layout", ["nv12", "yuyv422", "yuvj422p", "gbrp", "bgra", "yuv444p12le", "gray16be"]
)
def test_other_pixel_formats(layout):
    frame = av.VideoFrame.from_ndarray(np.full((16, 16, 3), 200, "u1")).reformat(format=layout)
    rgb = to_rgb(frame)
    assert rgb[8, 8] / (1 if rgb.itemsize == 1 else 257) == pytest.approx([200] * 3, abs=1.5)


@pytest.mark.parametrize("space", [8, 10, 14])
def test_unusual_matrix_can_be_checked_and_is_not_converted(cli, space):
    write("a.mov", [flat(100) for _ in range(3)], encoding={"colour": {"colorspace": space}})
    assert cli("a.mov", "--decode").code == 0
    outcome = cli(*SYNTH)
    assert (outcome.code, "colour matrix" in outcome.err) == (3, True)


@pytest.mark.parametrize(
    ("primaries", "curve", "chunk"),
    [(9, 18, [9, 18, 0, 1]), (9, 16, [9, 16, 0, 1]), (12, 1, [12, 1, 0, 1]), (1, 1, None)],
)
def test_wide_colours_are_named_in_the_png(cli, primaries, curve, chunk):
    write(
        "a.mov", pan(0, 3), encoding={"colour": {"color_primaries": primaries, "color_trc": curve}}
    )
    cli(*SYNTH)
    for kind in ("blur", "sharp", "left"):
        head = Path("out", manifest()[0][kind]).read_bytes().partition(b"IDAT")[0]
        assert (list(head.partition(b"\0\0\0\4cICP")[2][:4]) or None) == chunk


def test_pixels_are_made_square(cli):
    picture = np.zeros((48, 64), np.uint8)
    picture[12:36, 16:34] = 200  # 24 by 24 when shown
    track = camera_track([picture] * 3, [0, 10, 20], encoding=LOSSLESS)
    track.codec_atoms += atom(b"pasp", words(4, 3))
    Path("a.mov").write_bytes(movie(track))
    cli(*SYNTH)
    for kind in ("blur", "sharp"):
        is_bright = image(manifest()[0], kind)[..., 1] > 146  # half its light
        assert (is_bright.shape, is_bright[24].sum(), is_bright[:, 32].sum()) == ((48, 85), 24, 24)


def test_scale_shrinks_in_linear_light(cli):
    stripes = np.tile(np.array([0, 255], np.uint8), (48, 32))
    write("a.mov", [stripes] * 3, encoding=LOSSLESS, rotation=90)
    cli(*SYNTH, "--scale", 0.5, "--flow")
    (row,) = manifest()
    assert (row["width"], row["height"]) == ("24", "32")
    assert hfps_audit.open_dataset("out")[0]["flow"].shape == (32, 24, 2)
    for kind in ("blur", "sharp", "right"):
        assert np.array_equal(image(row, kind), np.full((32, 24, 3), round(255 * 0.5 ** (1 / 2.2))))


@pytest.mark.parametrize(
    ("curve", "gamma", "name"), [("linear", None, "gamma 1"), ("D-Log", 2, "gamma 2")]
)
def test_makers_own_curve_outranks_the_streams(curve, gamma, name):
    assert transfer_of(flat(100), gamma, curve).name == name
    with pytest.raises(hfps_audit.UnsupportedError, match="D-Log"):
        transfer_of(flat(100), None, "D-Log")


def test_clean_aperture(cli):
    pictures = pan(0, 3)
    track = camera_track(pictures, [0, 10, 20], encoding=LOSSLESS)
    track.codec_atoms += atom(b"clap", words(40, 1, 32, 1, 2, 1, 0, 1))
    Path("a.mov").write_bytes(movie(track))
    cli(*SYNTH)
    assert image(manifest()[0], "sharp")[..., 1] == pytest.approx(pictures[1][8:40, 14:54], abs=1)


@pytest.mark.parametrize(
    ("colour", "rgb"),
    [  # Y 100, U 90, V 190 by the equations of BT.601 and BT.709
        ({"colorspace": 5, "color_range": 1}, (197, 62, 21)),
        ({"colorspace": 1, "color_range": 1}, (209, 73, 18)),
        ({"colorspace": 1, "color_range": 2}, (198, 78, 29)),
    ],
)
def test_colour_matrix_and_range(cli, colour, rgb):
    write("a.mov", [flat(100, 90, 190) for _ in range(3)], encoding={**LOSSLESS, "colour": colour})
    cli(*SYNTH)
    assert image(manifest()[0], "blur")[9, 9, ::-1].tolist() == pytest.approx(rgb, abs=0.6)


@pytest.mark.parametrize(
    ("curve", "transfer", "code"),
    [  # A third of peak white, by the formulas of BT.2100.
        (1, "gamma 2.2", (1 / 3) ** (1 / 2.2)),
        (8, "gamma 1", 1 / 3),
        (18, "hlg", 0.17883277 * np.log(4 - 0.28466892) + 0.55991073),
        (16, "pq", 0.8829),
    ],
)
def test_ten_bits_and_hdr(cli, monkeypatch, curve, transfer, code):
    monkeypatch.setattr(screening, "has_flicker", lambda *_: False)
    colour = {"color_trc": curve, "color_primaries": 9, "colorspace": 9, "color_range": 1}
    pictures = [flat(y, 512, 512, bits=10) for y in (64, 940, 64)]
    write("a.mov", pictures, encoding={**LOSSLESS, "pix_fmt": "yuv420p10le", "colour": colour})
    cli(*SYNTH)
    (row,) = manifest()
    assert (row["transfer"], image(row, "blur").dtype) == (transfer, np.uint16)
    assert image(row, "blur")[9, 9] / 65535 == pytest.approx([code] * 3, abs=0.0005)


def test_wide_colour_without_a_curve_is_refused(cli):
    encoding = {"pix_fmt": "yuv420p10le", "colour": {"color_primaries": 9}}
    write("a.mov", [flat(500, 512, 512, bits=10) for _ in range(3)], encoding=encoding)
    outcome = cli(*SYNTH)
    assert (outcome.code, manifest()) == (3, [])
    assert "--gamma" in outcome.err


@pytest.mark.parametrize("clockwise", [90, 180, 270])
def test_rotation(cli, clockwise):
    picture = np.zeros((32, 64), np.uint8)
    picture[:8, :24] = 255
    write("a.mov", [picture] * 3, rotation=clockwise)
    with av.open("a.mov") as container:
        assert next(container.decode(video=0)).rotation % 360 == -clockwise % 360
    cli(*SYNTH)
    for column in ("blur", "sharp"):
        assert np.array_equal(
            image(manifest()[0], column)[..., 0] > 128, np.rot90(picture, -clockwise // 90) > 128
        )


def test_cine_is_averaged_as_linear_data(cli):
    pictures = [picture.astype("u2") * 16 for picture in pan(0, 7, 2)]
    Path("a.cine").write_bytes(cine(pictures, np.arange(7) * 1_000_000))
    cli("synth", "a.cine", "--out", "all", "--window", 1)
    cli("synth", "a.cine", "--out", "out", "--window", 7)
    frames = [image(row, "sharp", "all") for row in manifest("all")]
    assert np.abs(image(manifest()[0], "blur") - np.mean(frames, axis=0)).max() <= 0.52
