"""Writes the images of one pair, and its row of the manifest."""

import hashlib
import math
import os
from typing import Any

from ...model.arrays import Image
from ...output import link_or_copy, write_output
from ...video.colour import to_gray
from ...video.flow import flo_bytes, flow_lengths, optical_flow
from ...video.framing import Framing
from ...video.light import Transfer
from ...video.png import encode_png
from ..baselines import blend, psnr_db
from ..records import KINDS, WORK, Pair, pair_name
from .plan import Plan, Shot
from .stretch import Stretch

_STILLS = ("left", "sharp", "right")


class Writer:
    """A frame is encoded once in a stretch, however many pairs show it."""

    def __init__(self, stretch: Stretch, framing: Framing, transfer: Transfer) -> None:
        self.stretch, self.framing, self.transfer = stretch, framing, transfer
        self._written: dict[int, tuple[str, str]] = {}  # a frame's file and checksum

    def write(
        self, shot: Shot, stills: list[Image], light_sum: Image | None
    ) -> tuple[Shot, dict[str, Any]]:
        """With the columns that the images give, and under `blank` those of one colour."""
        framing, transfer = self.framing, self.transfer
        if framing.size:
            stills = [transfer.mean_image(framing.resized(transfer.light(s)), 1) for s in stills]
        left, sharp, right = stills
        images = {"left": left, "sharp": sharp, "right": right, "blur": sharp}
        if light_sum is not None:
            images["blur"] = transfer.mean_image(framing.resized(light_sum), shot.size)
        height, width = sharp.shape[:2][:: -1 if framing.is_turned else 1]
        columns: dict[str, Any] = {"width": width, "height": height, "bits": 8 * sharp.itemsize}
        columns |= {"blend_psnr_db": _psnr(blend(left, right), sharp), "blank": []}
        if shot.delta is not None:
            columns |= {"transfer": transfer.name, "blur_psnr_db": _psnr(images["blur"], sharp)}
        frames = dict(zip(_STILLS, shot[:3], strict=True))
        for kind, file in _files(self.stretch, shot).items():
            path = os.path.join(self.stretch.out, file)
            if kind == "flow":
                flow = optical_flow(*(framing.upright(to_gray(image)) for image in (left, right)))
                columns["flow_px"] = float(flow_lengths(flow).mean())
                checksum = _write(path, flo_bytes(flow))
            else:
                frame = shot.label if len(shot.reach) == 1 else frames.get(kind)
                checksum = self._write_image(path, images[kind], frame)
                sample = images[kind][::4, ::4]
                if (sample[0] == sample[0, 0]).all() and (sample == sample[0, 0]).all():
                    columns["blank"].append(checksum)
            columns[f"{kind}_sha256"] = checksum
        return shot, columns

    def _write_image(self, path: str, image: Image, frame: int | None) -> str:
        if frame in self._written:
            source, checksum = self._written[frame]
            link_or_copy(source, path)
            return checksum
        checksum = _write(path, encode_png(self.framing.upright(image), self.framing.cicp))
        if frame is not None:
            self._written[frame] = path, checksum
        return checksum


def pair_of(stretch: Stretch, plan: Plan, shot: Shot, columns: dict[str, Any]) -> Pair:
    has_blur, frames = shot.delta is not None, list(shot[:3])
    start, middle, end = plan.slots[frames].tolist()
    left_seconds, label_seconds, right_seconds = plan.seconds[frames].tolist()
    unknown: dict[str, Any] = dict.fromkeys(KINDS) | {"flow_px": None, "transfer": ""}
    values: dict[str, Any] = unknown | _files(stretch, shot) | columns
    return Pair(
        path=stretch.footage.stored.path,
        first=shot.first,
        label=shot.label,
        last=shot.last,
        label_seconds=label_seconds,
        span_seconds=right_seconds - left_seconds,
        delta=shot.delta,
        usable=True,
        t_true=round((middle - start) / (end - start), 9) if end > start else 0.5,
        split=WORK,
        clip_id=stretch.footage.stored.id,
        window=shot.size if has_blur else None,
        stride=None if has_blur else shot.size,
        interpolated_share=shot.interpolated_share,
        left_seconds=left_seconds,
        right_seconds=right_seconds,
        capture_fps=round(plan.examined.capture_fps or plan.examined.spacing.nominal_fps or 0, 3),
        **values,
    )


def _files(stretch: Stretch, shot: Shot) -> dict[str, str]:
    name = pair_name(stretch.footage.stored.name, shot.label, shot.size, shot.delta is not None)
    suffixes = {kind: "flo" if kind == "flow" else "png" for kind in stretch.recipe.kinds}
    return {kind: f"{WORK}/{kind}/{name}.{suffix}" for kind, suffix in suffixes.items()}


def _write(path: str, content: bytes) -> str:
    write_output(path, content)
    return hashlib.sha256(content).hexdigest()


def _psnr(image: Image, label: Image) -> float | None:
    decibels = psnr_db(image, label)
    return decibels if math.isfinite(decibels) else None
