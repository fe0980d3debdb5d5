"""Renders what a faultless camera would record of a random scene."""

from dataclasses import dataclass

import cv2
import numpy as np

from .surfaces import smooth_noise, surface
from .trajectories import log_uniform, trajectory

# Sizes, and how often each is drawn. Large ones cost the most, and are measured small.
_SIZES = {
    (96, 64): 0.05,
    (192, 96): 0.27,
    (200, 200): 0.17,
    (320, 180): 0.35,
    (400, 400): 0.035,
    (480, 270): 0.05,
    (640, 360): 0.04,
    (848, 480): 0.012,
    (1280, 720): 0.016,
    (1920, 1080): 0.006,
    (3840, 2160): 0.001,
}


@dataclass(frozen=True)
class Shot:
    pictures: list[np.ndarray]
    steps_px: np.ndarray  # of the fastest thing in view, in each interval


def render(rng, times):
    """`times` are in frames, and need not be whole or evenly spaced."""
    size = list(_SIZES)[rng.choice(len(_SIZES), p=list(_SIZES.values()))]
    scale = max(size[0] / 480, 1)
    speed = log_uniform(rng, 0.5, 16) * scale ** rng.uniform(0, 1)
    roughness = log_uniform(rng, 0.004, 0.16)
    shutter = rng.choice([0, rng.uniform(0.1, 1)])
    # The camera moves, drifts while things move, or stands.
    camera_speed = speed * rng.choice([1, log_uniform(rng, 0.02, 0.5), 0], p=[0.55, 0.15, 0.3])
    pictures, steps_px = _backdrop(rng, times, size, scale, camera_speed, roughness, shutter)
    if rng.random() < 0.12:
        steps_px = np.maximum(steps_px, _add_water(rng, pictures, times, scale, speed))
    if rng.random() < (0.4 if camera_speed == speed else 0.85):
        for _ in range(rng.choice([1, 2, 4, 7], p=[0.45, 0.2, 0.2, 0.15])):
            own_speed = speed * log_uniform(rng, 0.5, 2 if rng.random() < 0.85 else 8)
            own_roughness = rng.choice([roughness, log_uniform(rng, 0.01, 0.2)])
            path = trajectory(rng, times, own_speed, own_roughness)
            steps_px = np.maximum(steps_px, _add_object(rng, pictures, path, scale, shutter))
    _add_light(rng, pictures, times)
    _add_noise(rng, pictures, rng.choice([0, log_uniform(rng, 0.4, 8)], p=[0.25, 0.75]))
    return Shot(pictures, steps_px)


def with_counter(rng, pictures):
    """Copies of the pictures with a frame number or a time burned in."""
    height, width = pictures[0].shape
    size = height / 360 * log_uniform(rng, 0.5, 2.5)
    corner = int(rng.uniform(0, 0.5) * width), int(rng.uniform(30 * size, height))
    first, stride = rng.integers(10_000), rng.choice([1, 1, 4.167, 33.37])
    form = rng.choice(["{:.0f}", "frame {:06.0f}", "T+{:.3f} ms"])
    level, thickness = int(rng.choice([0, 255])), max(round(2 * size), 1)
    return [
        cv2.putText(p.copy(), form.format(first + stride * at), corner, 0, size, level, thickness)
        for at, p in enumerate(pictures)
    ]


def _levels(rng, image):
    contrast = rng.choice([rng.uniform(150, 240), log_uniform(rng, 50, 220)])
    return (rng.uniform(5, 250 - contrast) + contrast * image).astype(np.uint8)


def _backdrop(rng, times, size, scale, speed, roughness, shutter):
    """It pans, and may also roll, or grow as it does when the camera walks."""
    width, height = size
    detail = scale ** rng.random() * log_uniform(rng, 0.7, 2)
    image = _levels(rng, surface(rng, width * 3 // 2, height * 3 // 2, detail))
    pans, rolls, zooms = rng.choice(
        [(1, 0, 0), (1, 0.4, 0.4), (0.1, 1, 0), (0.4, 0.2, 1)], p=[0.45, 0.3, 0.08, 0.17]
    )
    shift = pans * trajectory(rng, times, speed, roughness)
    if pans == 1 and not rolls and speed > 1.5 and rng.random() < 0.1:
        shift = shift.round()  # as simple animation has it
    reach = width / 3
    turn = trajectory(rng, times, speed / reach, roughness * rng.uniform(0.2, 1))
    angles, sizes = rolls * turn[:, 0], np.exp(np.tanh(zooms * turn[:, 1]))
    if not speed:
        still = image[:height, :width]
        return [still.copy() for _ in times], np.zeros(len(times) - 1)
    flags = cv2.WARP_INVERSE_MAP | int(rng.choice([cv2.INTER_LINEAR, *[cv2.INTER_CUBIC] * 2]))
    flags = flags if scale < 2 else cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    pictures, views = [], []
    for at, velocity in enumerate(np.gradient(shift, axis=0)):
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), np.degrees(angles[at]), sizes[at])
        matrix[:, 2] += matrix[:, :2] @ (shift[at] - shift.mean(axis=0)) + (width // 4, height // 4)
        picture = cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REFLECT)
        pictures.append(_streaked(picture, shutter * velocity) if scale < 2 else picture)
        views.append(np.vstack([matrix, (0, 0, 1)]))
    points = np.array([[0.2, 0.2, 0.8, 0.8], [0.2, 0.8, 0.2, 0.8]]) * [[width], [height]]
    points = np.vstack([points, np.ones(4)])
    moves = np.linalg.inv(views[1:]) @ views[:-1] @ points - points
    return pictures, np.linalg.norm(moves, axis=1).mean(axis=1)


def _streaked(image, blur_px):
    """Motion blur, as the mean of two shifted copies, halved until it is smooth."""
    blur_px = np.asarray(blur_px) / 2
    while np.abs(blur_px).max() > 1:
        x, y = np.rint(blur_px / 2).astype(int)
        ahead, behind = (np.roll(image, (k * y, k * x), (0, 1)) for k in (1, -1))
        image, blur_px = cv2.addWeighted(ahead, 0.5, behind, 0.5, 0), blur_px / 2
    return image


def _add_object(rng, pictures, path, scale, shutter):
    """A ball or a limb that may turn. It comes back at the far side if it leaves the picture."""
    height, width = pictures[0].shape
    radius = scale * log_uniform(rng, 3, min(height / scale / 3, 70))
    side = int(2 * radius) + 8
    y, x = np.mgrid[:side, :side].astype(np.float32) - side / 2
    inside = radius - np.hypot(x, y * rng.choice([1, rng.uniform(1, 3)]))
    cover = np.clip(inside / rng.uniform(1, 3), 0, 1)
    # It stands out from the backdrop, or its motion would be labelled and not seen.
    level = (cv2.mean(pictures[0])[0] + rng.uniform(70, 185)) % 255
    pattern = surface(rng, side, side, scale * rng.uniform(1, 2)) - 0.5
    colour = np.clip(level + rng.choice([0, 80, 200]) * pattern, 0, 255)
    sprite = np.dstack([colour * cover, cover]).astype(np.float32)
    bounds = np.array([width, height])
    places = path - path.mean(axis=0) + rng.uniform(0.2, 0.8, 2) * bounds
    margin = radius + rng.choice([0, rng.uniform(0, width / 2)])
    places = (places + margin) % (bounds + 2 * margin) - margin
    spin = rng.choice([0, rng.normal(0, 25)]) / radius * path[:, 0] + rng.uniform(0, 360)
    blurs = (shutter * np.gradient(path, axis=0)).clip(-side, side)
    for picture, place, angle, blur in zip(pictures, places, spin, blurs, strict=True):
        reach = side / 2 + np.abs(blur) / 2
        (left, top), (right, bottom) = np.clip([place - reach, place + reach], 0, bounds).astype(
            int
        )
        if right > left and bottom > top:
            matrix = cv2.getRotationMatrix2D((side / 2, side / 2), angle, 1)
            matrix[:, 2] += place - side / 2 - (left, top)
            drawn = _streaked(cv2.warpAffine(sprite, matrix, (right - left, bottom - top)), blur)
            region = picture[top:bottom, left:right]
            region[:] = region * (1 - drawn[..., 1]) + drawn[..., 0] + 0.49
    is_in_view = ((places > 0) & (places < bounds)).all(axis=1)
    return np.linalg.norm(np.diff(path, axis=0), axis=1) * (is_in_view[1:] & is_in_view[:-1])


def _add_water(rng, pictures, times, scale, speed):
    """Below a line, waves bend the picture and glint, so that no pattern keeps its shape."""
    height, width = pictures[0].shape
    rows = int(height * rng.uniform(0.25, 1 if scale < 2 else 0.4))
    grain, rate = scale * log_uniform(rng, 3, 25), log_uniform(rng, 0.08, 0.9)
    swell_px = min(speed / rate, grain)
    waves = np.array([smooth_noise(rng, width, rows, grain) for _ in range(4)]).reshape(4, -1)
    y, x = np.mgrid[:rows, :width].astype(np.float32)
    glint = rng.choice([0, rng.uniform(5, 60)])
    for picture, time in zip(pictures, times, strict=True):
        phases = rate * time * np.array([1, 1, 0.73, 0.73]) + [0, np.pi / 2] * 2
        weights = 0.7 * np.sin([phases, phases[::-1] + 1]).astype(np.float32)
        across, down = (weights @ waves).reshape(2, rows, width)
        maps = x + swell_px * across, y + swell_px * down
        bent = cv2.remap(picture[-rows:], *maps, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        picture[-rows:] = cv2.addWeighted(bent, 1, np.maximum(across, 1), glint, -glint, dtype=0)
    return swell_px * rate * np.diff(times)


def _add_light(rng, pictures, times):
    """Mains flicker, in bands or from one lamp; steps of exposure; a flash; a blinking light."""
    height, width = pictures[0].shape
    gains = np.ones((len(times), 16, 16), np.float32)
    if rng.random() < 0.25:
        cycles = rng.choice([100 / 240, 120 / 239.9, 0.1, 0.12, rng.uniform(0.05, 0.5)])
        bands = rng.choice([0, rng.uniform(0.1, 1.5)]) * np.linspace(0, 1, 16)[:, None]
        lit = 1 if rng.random() < 0.5 else (smooth_noise(rng, 16, 16, 1.5) + 0.5).clip(0, 1.5)
        swing = np.sin(2 * np.pi * (cycles * times[:, None, None] + bands + rng.random()))
        gains += log_uniform(rng, 0.02, 0.45) * lit * swing
    if rng.random() < 0.1:
        at = rng.integers(len(times))
        gains[at : at + rng.choice([1, 2, len(times)])] *= log_uniform(rng, 0.6, 2)
    for picture, gain in zip(pictures, gains, strict=True):
        if (gain != 1).any():
            cv2.multiply(picture, cv2.resize(gain, (width, height)), picture, dtype=cv2.CV_8U)
    if rng.random() < 0.07:
        centre, radius = rng.integers(0, (width, height)).tolist(), height // rng.integers(8, 25)
        period = rng.choice([3, log_uniform(rng, 2, 20)])
        for at in np.flatnonzero((times + 0.1) / period % 1 < rng.uniform(0.2, 0.8)):
            cv2.circle(pictures[at], centre, int(radius), 250, -1)


def _add_noise(rng, pictures, sigma):
    height, width = pictures[0].shape
    if sigma:
        noise = smooth_noise(rng, width + 256, height + 256, rng.choice([0.3, 0.7]))
        noise = np.rint(sigma * noise).astype(np.int8)
        for picture, (top, left) in zip(pictures, rng.integers(0, 256, (999, 2)), strict=False):
            cv2.add(picture, noise[top:, left:][:height, :width], picture, dtype=cv2.CV_8U)
