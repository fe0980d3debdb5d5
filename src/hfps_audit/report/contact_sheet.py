"""The dataset on `verify`'s page: a histogram, and each recording's extremes."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from ..dataset.baselines import psnr_db
from ..dataset.published import Entry
from ..dataset.reader import Dataset, read_array
from ..evaluate.aggregate import recording_of
from ..model.errors import DatasetError
from ..parallel import map_in_order
from .html import render_page

T = TypeVar("T")
_MOST_TILES = 240  # under 20 MB, even of pure noise
_CROP_PX, _VIEW_SIZE = 128, (256, 144)


class _Tile(NamedTuple):
    name: str
    jpeg: str  # in Base64
    motion_px: float | None
    psnr_db: float
    sharpness: float


def contact_sheet(dataset: Dataset, jobs: int) -> str:
    recordings = defaultdict(list)
    for entry in dataset.entries:
        recordings[entry.split, recording_of(entry)].append(entry)
    shown = _spread(list(recordings.items()), _MOST_TILES // 3)
    budget = _MOST_TILES // max(len(shown), 1)
    motions_px = [pair.motion_px for pair in dataset.records if pair.motion_px is not None]
    sections, psnrs_db = [], []
    for (split, name), entries in shown:
        count = max(1, min(2, budget // 3, len(entries) // 3))
        tiles = list(filter(None, map_in_order(_tile, _candidates(entries, count, budget), jobs)))
        psnrs_db += [tile.psnr_db for tile in tiles if np.isfinite(tile.psnr_db)]
        tiles.sort(key=lambda tile: (tile.motion_px or 0, -tile.psnr_db))
        roles = tiles[::-1], tiles, sorted(tiles, key=lambda tile: tile.sharpness)
        paths = dict.fromkeys(entry.pair.path for entry in entries if entry.pair)
        sections.append((", ".join(paths) or name, split, len(entries), [r[:count] for r in roles]))
    values = motions_px or psnrs_db
    counts, edges = np.histogram(values, 24, (0, max(values) + 1) if motions_px else None)
    return render_page(
        "contact_sheet.html",
        dataset=dataset,
        has_motion=bool(motions_px),
        is_sample=any(pair is None or pair.sharpness is None for pair in dataset.records or [None]),
        counts=counts.tolist(),
        edges=edges.tolist(),
        recordings=len(recordings),
        sections=sections,
    )


def _spread(items: Sequence[T], most: int) -> list[T]:
    return [items[at] for at in np.linspace(0, len(items) - 1, min(len(items), most), dtype=int)]


def _candidates(entries: list[Entry], count: int, budget: int) -> list[Entry]:
    """The extremes that the manifest knows, and a sample where it knows no sharpness."""

    def by(figure: str) -> list[Entry]:
        known = (entry for entry in entries if getattr(entry.pair, figure, None) is not None)
        return sorted(known, key=lambda entry: getattr(entry.pair, figure))

    chosen = by("motion_px")[:count] + by("motion_px")[-count:]
    chosen += by("sharpness")[:count] or _spread(entries, budget)
    return list({entry.name: entry for entry in chosen}.values())


def _tile(entry: Entry) -> _Tile | None:
    """The whole input, above the most detailed place in the input and the label at full size."""
    kinds = ("blur" if "blur" in entry.files else "left", "sharp")
    try:
        images = [read_array(kind, entry.files[kind]) for kind in kinds]
    except (DatasetError, KeyError):
        return None  # `verify` names the file
    given, label = (cv2.convertScaleAbs(i, alpha=255 / np.iinfo(i.dtype).max) for i in images)
    given = cv2.resize(given, label.shape[1::-1])  # `verify` names a pair of two sizes
    height, width = label.shape[:2]
    scale = min(_VIEW_SIZE[0] / width, _VIEW_SIZE[1] / height)
    size = (max(1, int(width * scale)), max(1, int(height * scale)))
    detail = np.abs(cv2.Laplacian(cv2.cvtColor(label, cv2.COLOR_RGB2GRAY), cv2.CV_32F))
    columns, rows = max(1, width // _CROP_PX), max(1, height // _CROP_PX)
    cells = cv2.resize(detail, (columns, rows), interpolation=cv2.INTER_AREA)
    row, column = divmod(int(cells.argmax()), columns)
    y, x = row * height // rows, column * width // columns
    sheet = np.full((_VIEW_SIZE[1] + _CROP_PX, _VIEW_SIZE[0], 3), 32, np.uint8)
    view = cv2.resize(given, size, interpolation=cv2.INTER_AREA)
    sheet[: size[1], (_VIEW_SIZE[0] - size[0]) // 2 :][:, : size[0]] = view
    for left, image in ((0, given), (_CROP_PX + 2, label)):
        crop = image[y : y + _CROP_PX - 2, x : x + _CROP_PX - 2]
        sheet[2 - _CROP_PX :, left:][: crop.shape[0], : crop.shape[1]] = crop
    jpeg = cv2.imencode(".jpg", sheet[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
    motion_px, sharpness = (getattr(entry.pair, name, None) for name in ("motion_px", "sharpness"))
    sharpness = float(detail.mean()) if sharpness is None else sharpness
    return _Tile(entry.name, b64encode(jpeg).decode(), motion_px, psnr_db(given, label), sharpness)
