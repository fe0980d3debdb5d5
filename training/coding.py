"""Compresses pictures as cameras and converters do."""

from fractions import Fraction

import av
import numpy as np


def compress(rng, pictures):
    """The name of a decoder, and the packets; or None, and the pictures as they are."""
    codec = rng.choice(["h264", "hevc", "mjpeg", "mpeg4", None], p=[0.74, 0.08, 0.06, 0.04, 0.08])
    if codec is None:
        return None, pictures
    crf, keyint = rng.integers(12, 30), rng.choice([12, 30, 48, 60, 250])
    b_frames = rng.choice([0, 1, 2, 3, 7], p=[0.3, 0.08, 0.08, 0.5, 0.04])
    params = f"crf={crf}:bframes={b_frames}:keyint={keyint}:scenecut={rng.choice([0, 40])}"
    if codec == "h264":
        is_small = pictures[0].size < 300_000
        preset = rng.choice(["ultrafast", "veryfast", "fast"], p=[0.15, 0.75, 0.1])
        preset = preset if is_small else "superfast"
        params += f":b-adapt={rng.integers(2)}"
        name, options = "libx264", {"preset": preset, "x264-params": params}
    elif codec == "hevc":
        params += ":log-level=none:pools=none:frame-threads=1:rc-lookahead=8"
        name, options = "libx265", {"preset": "ultrafast", "x265-params": params}
    else:
        quantiser = str(rng.integers(2, 9))
        name, options = codec, {"qmin": quantiser, "qmax": quantiser, "strict": "unofficial"}
    encoder = av.CodecContext.create(name, "w")
    encoder.height, encoder.width = pictures[0].shape
    encoder.framerate = Fraction(int(rng.choice([30, 240])))  # a CRF means less at a high rate
    encoder.time_base, encoder.pix_fmt = 1 / encoder.framerate, "yuv420p"
    encoder.options = options | {"threads": "1"}
    grey = np.full((encoder.height // 2, encoder.width), 128, np.uint8)
    packets = []
    for number, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(np.vstack([picture, grey]), "yuv420p")
        frame.pts = number
        packets += encoder.encode(frame)
    return str(codec), [bytes(packet) for packet in packets + encoder.encode()]


def decompress(codec, packets):
    if codec is None:
        yield from (av.VideoFrame.from_ndarray(np.ascontiguousarray(p), "gray") for p in packets)
        return
    decoder = av.CodecContext.create(codec, "r")
    decoder.thread_count = 1
    for packet in (*map(av.Packet, packets), None):
        yield from decoder.decode(packet)
