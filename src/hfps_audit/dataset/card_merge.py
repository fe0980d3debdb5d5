"""Rewrites a README around what its user added, changed or deleted.

A comment in the README holds a digest of each line that we wrote, which is all that a three-way
merge needs of the earlier version.
"""

import re
from base64 import b32encode
from collections.abc import Sequence
from difflib import SequenceMatcher
from hashlib import sha256

_NOTE = "<!-- synth keeps your edits to this file. It knows its own lines by these digests: "
_DIGESTS = re.compile(rf"^{re.escape(_NOTE)}([A-Z2-7 ]*)-->", re.MULTILINE)
_FRONT_MATTER = re.compile(r"^--- *\n(.*?)^--- *(?:\n|\Z)", re.MULTILINE | re.DOTALL)
# Release 0.2.0 left no digests. These are its lines that today's card may not repeat.
_FORMAT_2_LINE = re.compile(
    r"[\d,]+ (pair|triplet)s? from [\d,]+ clips?, made by hfps-audit [\d.]+: "
    r"(none|([\d,]+ in `[\w-]+`(, )?)+)\."
    r"|    hfps-audit synth FOOTAGE --out DIR( --[a-z-]+( [^ #-][^ ]*)?)+"
    r"|Timing audit of those clips: [\w, ]+\. A clip that fails gives only the frames that its "
    r"faults do|not touch\.( Pairs left out: [\w, -]+\.)?"
    r'|pairs = hfps_audit\.open_dataset\("\.", split="[\w-]+"\)'
)


def merge_readme(earlier: str, metadata: dict[str, str], body: str) -> str:
    """`metadata` is our front matter, a line for each key. A key that the user set is kept."""
    earlier = earlier.removeprefix("\ufeff").replace("\r\n", "\n")
    written = found[1].split() if (found := _DIGESTS.search(earlier)) else []
    ours = {key: f"{key}: {value}" for key, value in metadata.items()}
    written_header, header = set(written[: len(ours)]), []
    for block in _FRONT_MATTER.finditer(earlier):  # ours is not first if text was put above it
        if block.start() == 0 or written_header.intersection(map(_digest, _lines(block[1]))):
            header += _lines(block[1])
            earlier = earlier.replace(block[0], "", 1)
    own = [line for line in header if _digest(line) not in written_header]
    due = {key: line for key, line in ours.items() if key not in map(_key, own)}
    header = [x if x in own else due.pop(_key(x)) for x in header if x in own or _key(x) in due]
    header += due.values()

    old, new = _lines(earlier), [*_lines(body), "", _NOTE]
    new[-1] += f"{' '.join(map(_digest, [*ours.values(), *new]))} -->"
    base = written[len(ours) :] if found else _written_without_digests(old, new)
    return "\n".join(["---", *header, "---", *_merge(base, old, new), ""])


def _written_without_digests(old: list[str], new: list[str]) -> list[str]:
    matcher = SequenceMatcher(lambda line: not re.search("[a-z]", line), old, new, False)
    same = {at + n for at, _, size in matcher.get_matching_blocks() for n in range(size)}
    for at, line in enumerate(old):
        if _FORMAT_2_LINE.fullmatch(line or old[at - 1]):  # with the blank line after it
            same.add(at)
    lines = [old[at] for at in sorted(same)]
    has_own_title = new[0] not in old and any(line.startswith("# ") for line in old)
    return [_digest(line) for line in new[:1] * has_own_title + lines]


def _merge(base: list[str], old: list[str], new: list[str]) -> list[str]:
    """The user made `old` of the lines whose digests are `base`, and we made `new` of them."""

    def changes(lines: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
        return SequenceMatcher(None, base, list(map(_digest, lines)), False).get_opcodes()

    edits = changes(old)
    kept = {at for tag, start, end, *_ in edits if tag == "equal" for at in range(start, end)}
    added = {start: old[first:last] for tag, start, _, first, last in edits if tag != "equal"}
    merged = []
    for tag, start, end, first, last in changes(new):
        if tag != "equal":
            merged += (added.pop(start, []) if end > start else []) + new[first:last]
        for at in range(start, end):
            merged += added.pop(at, [])
            if tag == "equal" and at in kept:
                merged.append(new[first + at - start])
    return merged + added.get(len(base), [])


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _key(line: str) -> str:
    return line.partition(":")[0]


def _digest(line: str) -> str:
    line = _NOTE if line.startswith(_NOTE) else line.rstrip()
    return b32encode(sha256(line.encode(errors="replace")).digest()[:5]).decode()
