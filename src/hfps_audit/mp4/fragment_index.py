"""Gathers the `moof` (movie fragment) atoms of a file, so that numpy can read them all at once."""

from array import array

from ..errors import MalformedError
from .atoms import Atom, children
from .reader import Reader


class FragmentIndex:
    """The bytes of every `moof`, end to end, and where in them the atoms of interest lie.

    `trafs` has five numbers for each track fragment: the file offset of its `moof`, then the
    start and end of the `tfhd` payload and of the `tfdt` payload (0, 0 without one).
    `truns` has three for each track run: the row of its `traf`, and its payload's start and end.
    """

    def __init__(self) -> None:
        self.data = bytearray()
        self.trafs = array("q")
        self.truns = array("q")

    def __bool__(self) -> bool:
        return bool(self.data)

    def add(self, reader: Reader, moof: Atom) -> None:
        reader.reserve(moof.end - moof.start)
        shift = len(self.data) - moof.start
        self.data += reader.read(moof.start, moof.end - moof.start)
        for traf in children(reader, moof):
            if traf.kind != b"traf":
                continue
            row, tfhd, tfdt = len(self.trafs) // 5, None, (0, 0)
            for kind, _, body, end, _, _ in children(reader, traf):
                if kind == b"trun":
                    self.truns.extend((row, body + shift, end + shift))
                elif kind == b"tfhd":
                    tfhd = (body + shift, end + shift)
                elif kind == b"tfdt":
                    tfdt = (body + shift, end + shift)
            if tfhd is None:
                raise MalformedError(f"{traf.where} has no tfhd atom")
            self.trafs.extend((moof.start, *tfhd, *tfdt))
