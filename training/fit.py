"""Fits the network of `hfps_audit.motion.network` to a set of examples."""

import numpy as np
import torch
from torch import nn

from hfps_audit.motion.changes import Changes
from hfps_audit.motion.intervals import IntervalKind
from hfps_audit.motion.network import DILATIONS, inputs
from hfps_audit.motion.sliding import near, shifted

_CHANNELS = 48
_LENGTH, _BATCH = 96, 24  # intervals in a row, and rows in a step
_LONGEST_SEEN = 13  # intervals
# A fault counts as none in motion under the first of these, and is not judged under the second.
_HARMLESS_PX, _SLIGHT_PX = 0.25, 0.6
_COSTS = np.array([1, 1, 1.5, 2.5, 2, 2], np.float32)  # of missing each `IntervalKind`
# A frame that is made along the flow can be just like an encoder's B-frame. If missing one cost as
# much as missing a plain mix, no smooth pan would be cleared.
_PLAIN_MIX_BEND, _COST_IF_NO_PLAIN_MIX = 0.15, 0.07


class Network(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Conv1d(_CHANNELS if layer else width, _CHANNELS, 3, padding=d, dilation=d)
            for layer, d in enumerate(DILATIONS)
        )
        self.last = nn.Conv1d(_CHANNELS, IntervalKind.STILL, 1)

    def forward(self, rows):
        is_seen = rows[:, :1] > 0
        for layer, convolution in enumerate(self.layers):
            added = convolution(rows).relu() * is_seen
            rows = rows + added if layer else added
        return self.last(rows)

    def stored(self):
        """As matrices that multiply the rows of three intervals, laid side by side."""
        weights = {}
        for suffix, layer in (*enumerate(self.layers), ("", self.last)):
            weights[f"weight{suffix}"] = layer.weight.permute(2, 1, 0).flatten(0, 1)
            weights[f"bias{suffix}"] = layer.bias
        return {
            name: values.detach().half().contiguous().numpy() for name, values in weights.items()
        }


def fit(examples, seed, epochs):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    rows, kinds, costs = _epoch(rng, examples)
    network = Network(rows.shape[2])
    steps = len(rows) // _BATCH
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, epochs * steps, pct_start=0.1)
    for epoch in range(epochs):
        total = 0.0
        for batch in torch.randperm(len(rows))[: steps * _BATCH].view(steps, -1):
            scores = network(rows[batch].transpose(1, 2))
            losses = nn.functional.cross_entropy(scores, kinds[batch], reduction="none")
            loss = (costs[batch] * losses).mean()
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1} of {epochs}: loss {total / steps:.4f}", flush=True)
        rows, kinds, costs = _epoch(rng, examples)
    return network.stored()


def _epoch(rng, examples):
    """The inputs, targets and costs, varied in ways that need no more rendering."""
    values = {name: column.astype(float) for name, column in examples.items()}
    count = len(values["kind"])
    # Nothing in reach tells the start of a long freeze from a sudden rest.
    is_copy = values["kind"] == IntervalKind.COPY
    values["kind"][np.all([shifted(is_copy, by) for by in range(_LONGEST_SEEN)], axis=0)] = np.nan
    if rng.random() < 0.35:
        values = _played_backwards(values)
    clip = (values["injection"] < 0).cumsum()
    # A small picture stands for a larger one, which would be shrunk to the same thing.
    zoom = rng.choice([1, 2, 4], clip[-1] + 1, p=[0.75, 0.15, 0.1])[clip]
    zoom[values["pixel_px"] > 2] = 1
    for name in ("step_px", "pixel_px", "true_px"):
        values[name] *= zoom
    # Gaps, since `check_window` sees only the few intervals around a window.
    for first in rng.integers(count, size=count // 150):
        values["slots"][first : first + rng.integers(1, 12)] = np.nan
    changes = Changes(**{name: values[name] for name in vars(Changes.unmeasured(0))})
    rows = inputs(changes, values["slots"])
    is_seen = rows[:, :1] > 0
    rows[:, 1:] += is_seen * 0.06 * rng.standard_normal(rows[:, 1:].shape, np.float32)

    kinds, costs = _targets(values, changes)
    kept = np.arange((count // _LENGTH - 1) * _LENGTH).reshape(-1, _LENGTH) + rng.integers(_LENGTH)
    return [torch.from_numpy(array[kept]) for array in (rows, kinds, costs * is_seen[:, 0])]


def _targets(values, changes):
    """The kind that each interval should be given, and what it costs to miss it."""
    kinds = np.nan_to_num(values["kind"]).astype(np.int64)
    is_fault = (kinds != IntervalKind.EVEN) & (kinds != IntervalKind.SCENE_CUT)
    is_harmless = is_fault & (values["true_px"] < _HARMLESS_PX)
    # What moves may have no texture to show it.
    is_shown = near((changes.step_px > _HARMLESS_PX) & (changes.followed > 0.3), _LONGEST_SEEN)
    is_slight = is_fault & ((values["true_px"] < _SLIGHT_PX) | ~is_shown) & ~is_harmless
    kinds[is_harmless] = IntervalKind.EVEN
    costs = _COSTS[kinds]
    is_plain_mix = np.fmin(changes.fine_bend, shifted(changes.fine_bend, 1)) < _PLAIN_MIX_BEND
    costs[(kinds == IntervalKind.BLEND) & ~is_plain_mix] = _COST_IF_NO_PLAIN_MIX
    costs[is_slight | np.isnan(values["kind"])] = 0
    return kinds, costs


def _played_backwards(values):
    """Nearly what the meter would give for the same frames in the opposite order."""
    values = {name: column[::-1] for name, column in values.items()}
    names = list(vars(Changes.unmeasured(0)))
    for name in names[names.index("paired") :]:
        values[name] = shifted(values[name], -1) * (-1 if name.endswith("_log2") else 1)
    for name in ("frame_type", "detail_levels"):
        values[name] = np.where(np.isnan(later := shifted(values[name], 1)), values[name], later)
    return values | {
        "detail_change": -values["detail_change"],
        "low_speedup_log2": values["high_speedup_log2"],
        "high_speedup_log2": values["low_speedup_log2"],
    }
