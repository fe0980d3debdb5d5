"""OpenCV's own threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2


@contextmanager
def opencv_in_one_thread() -> Iterator[None]:
    """Where our threads already fill the cores, OpenCV's only spin beside them."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        if threads > 1:  # else another of our threads got here first, and puts them back
            cv2.setNumThreads(threads)
