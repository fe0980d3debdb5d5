"""Random motion of the kinds that real things have. Times are in frames."""

import numpy as np

_SAMPLES_PER_FRAME = 4


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def trajectory(rng, times, speed, roughness):
    """x and y at `times`, from 0, at about `speed` a frame.

    `roughness` is the highest frequency of the swaying, in cycles a frame.
    """
    grid = np.arange(0, times[-1] + 1, 1 / _SAMPLES_PER_FRAME)
    sway = rng.choice([0, 0.3, 1, 3], p=[0.22, 0.33, 0.2, 0.25])
    velocity = (_direction(rng) + sway * _sines(rng, grid, roughness)) / np.hypot(1, sway)
    for event, chance in ((_rests, 0.15), (_knocks, 0.15), (_bounces, 0.16)):
        if rng.random() < chance:
            velocity = event(rng, grid, velocity)
    path = speed * velocity.cumsum() / _SAMPLES_PER_FRAME
    places = np.interp(times, grid, path)
    if rng.random() < 0.15:  # vibration, or a stabiliser's corrections
        jitter = speed * log_uniform(rng, 0.03, 1.2) * (rng.normal(size=(len(times), 2)) @ [1, 1j])
        places += jitter.cumsum() if rng.random() < 0.4 else jitter / 2
    return np.column_stack([places.real, places.imag])


def _direction(rng):
    """Points and velocities are complex numbers here."""
    quarter_turns = rng.integers(4) if rng.random() < 0.25 else rng.uniform(0, 4)
    return np.exp(0.5j * np.pi * quarter_turns)


def _sines(rng, grid, roughness):
    count = rng.integers(1, 7)
    cycles = roughness * np.append(1, rng.uniform(0.1, 1, count - 1))
    sizes = cycles ** -rng.uniform(0, 1)
    angles = 2 * np.pi * (cycles * grid[:, None] + rng.random(count))
    ellipses = np.cos(angles) + 1j * rng.uniform(-1, 1, count) ** 3 * np.sin(angles)
    return ellipses @ (sizes * [_direction(rng) for _ in cycles]) * 1.4 / np.linalg.norm(sizes)


def _rests(rng, grid, velocity):
    for start in rng.uniform(-10, grid[-1], rng.integers(1, 3)):
        length, ramp = log_uniform(rng, 9, 40), log_uniform(rng, 0.05, 10)
        velocity = velocity * np.clip(np.maximum(start - grid, grid - start - length) / ramp, 0, 1)
    return velocity


def _knocks(rng, grid, velocity):
    for start in rng.uniform(0, grid[-1], rng.integers(1, 5)):
        since = np.maximum(grid - start, 0)
        ringing = np.cos(2 * np.pi * rng.choice([0, rng.uniform(0.03, 0.25)]) * since)
        fading = (since > 0) * np.exp(-since / log_uniform(rng, 2, 30)) * ringing
        velocity = velocity + log_uniform(rng, 0.4, 5) * _direction(rng) * fading
    return velocity


def _bounces(rng, grid, velocity):
    """Between two walls, or on a floor under gravity."""
    period, start = log_uniform(rng, 12, 70), rng.uniform(0, 70)
    if rng.random() < 0.4:  # midway between two frames, which are then the same picture
        period, start = 2 * round(period / 2), round(start) + 0.375
    phase = (grid + start) / period % 1 - 0.5
    along = np.sign(phase) if rng.random() < 0.5 else 3 * phase
    return rng.choice([0, 0, 0.5]) * velocity + along * _direction(rng)
