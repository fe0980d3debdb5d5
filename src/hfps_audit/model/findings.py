"""For each finding id: the check that it belongs to, and what to do about it."""

from .dataset_findings import DATASET_FINDINGS

_KEEP_USABLE = "Use only the frames that `hfps-audit windows` lists."
_GET_ORIGINAL = "Audit the camera original, or name it with --original."
_COPY_AGAIN = "Copy the file again from the camera."

FINDINGS: dict[str, tuple[str, str | None]] = {
    "held-intervals": ("Timing", _KEEP_USABLE),
    "short-intervals": ("Timing", _KEEP_USABLE),
    "repeated-timestamps": ("Timing", _KEEP_USABLE),
    "cut": ("Timing", _KEEP_USABLE),
    "uneven-timing": ("Timing", _KEEP_USABLE),
    "rough-stamps": ("Timing", "Use the camera's own clock, if it was logged: see --time-column."),
    "rows-out-of-order": ("Timing", None),
    "clock-jump": ("Timing", None),
    "trouble-at-ends": ("Timing", None),
    "coarse-clock": ("Timing", None),
    "rounding": ("Timing", None),
    "drift": ("Timing", None),
    "fragment-gap": ("Timing", None),
    "even-window": ("Parity", "Use an odd window."),
    "window-too-long": ("Length", "Use a shorter window or a longer clip."),
    "enough-usable": ("Yield", None),
    "too-few-usable": ("Yield", "Use a shorter window, or leave the clip out."),
    "unexpected-rate": (
        "Rate",
        "If it is slow motion stored at a playback rate, give the real one with --capture-fps.",
    ),
    "slow-motion": ("Rate", None),
    "re-encoded": ("Source", _GET_ORIGINAL),
    "no-camera-trace": ("Source", _GET_ORIGINAL),
    "assumed-times": ("Source", "Give the times that the capture program logged: --times FILE."),
    "rewritten": ("Source", _GET_ORIGINAL),
    "clocks-disagree": ("Source", _GET_ORIGINAL),
    "times-conflict": ("Source", "Audit it without --times, or check that the times are its own."),
    "speed-change": ("Source", "Record in a mode that keeps one real rate throughout."),
    "squeezed-frames": ("Source", "Audit the parts, or cut them at keyframes before joining."),
    "matches-original": ("Source", None),
    "differs-from-original": ("Source", "Check that this is its original, or make the copy again."),
    "original-unproven": ("Source", "Use the original itself, if you can."),
    "no-original": ("File", "Check --original. In a folder, the names must match."),
    "damaged-frames": ("Source", _COPY_AGAIN),
    "stream-copy": ("Source", None),
    "trust-granted": ("Source", None),
    "trust-earned": ("Source", None),
    "copied-frames": ("Source", "Use the camera original: its table shows the lost frames."),
    "uneven-motion": (
        "Source",
        "Use the camera original, or only the frames that `windows --decode` lists.",
    ),
    "motion-unknown": ("Source", "Use the camera original, if you have it."),
    "flicker": ("Light", None),
    "frame-count-mismatch": ("Images", "Extract again into an empty folder, in passthrough mode."),
    "frame-count-matches": ("Images", None),
    "missing-fragments": ("File", _COPY_AGAIN),
    "other-tracks": ("File", None),
    "hidden-frames": ("File", None),
    "empty-samples": ("File", None),
    "late-keyframe": ("Source", "Check the pictures with --decode, or cut the clip at a keyframe."),
    "retimed": ("File", None),
    "open-edit": ("File", None),
    "edit-ignored": ("File", None),
    "odd-table": ("File", None),
    "not-found": ("File", "Check the path."),
    "unreadable": ("File", "Check the permissions and the storage."),
    "unreadable-folder": ("File", "Check the folder's permissions, or --exclude it."),
    "not-a-file": ("File", "Save the clip to a file first: the audit has to seek in it."),
    "changed-while-read": ("File", "Audit it again once nothing is writing to it."),
    "no-range-support": ("File", "Download the clip, or use a server that honours Range."),
    "timed-out": ("File", "Try again, or raise --timeout."),
    "server-busy": ("File", "Try again later."),
    "empty-file": ("File", _COPY_AGAIN),
    "lfs-pointer": ("File", "Run `git lfs pull`, or check out with `lfs: true`."),
    "other-container": (
        "File",
        "Export it as images or AVI and give its times with --times, or --exclude it.",
    ),
    "missing-extra": ("File", "Install the extra, or leave the clip out with --exclude."),
    "no-times": ("File", "Name a file with one time for each frame: --times FILE."),
    "unclear-times": ("File", "Give what is asked for, then check the rate in the report."),
    "bad-times": ("File", "A times file is text or .npy, with one row for each frame."),
    "times-mismatch": ("File", "Check that the times are this clip's, and that both are whole."),
    "unordered-images": ("File", "Move other images away, or name each one in the times file."),
    "not-a-movie": ("File", "Check that this is the right file."),
    "no-moov": ("File", "Copy the file again. If the camera's own is the same, it is lost."),
    "no-video": ("File", "Check that this is the right file and track."),
    "too-few-frames": ("File", "Use a longer clip."),
    "truncated": ("File", _COPY_AGAIN),
    "malformed": ("File", "Copy the file again. `hfps-audit atoms` shows where it breaks."),
    "time-runs-backwards": ("File", "If clips were joined, audit the parts."),
    "unsupported": ("File", "Audit the camera original."),
    "too-large": ("File", "Split the clip with a stream copy."),
    "no-pictures": ("File", "Name a video or a folder of images, and give the times with --times."),
    "undecodable": ("File", "Copy the file again."),
    "decode-mismatch": ("File", "Do not trust frame numbers in this file; use the original."),
    **DATASET_FINDINGS,
}


def apple_advice(fps: float | None) -> str:
    """How to get the original of a clip that is stored at this rate."""
    export = "Shared slow motion is often a 30 fps export. " if fps and fps < 31 else ""
    return f"{export}Get the original in Apple Photos: File > Export > Export Unmodified Original."


def check_of(finding_id: str) -> str:
    return FINDINGS[finding_id][0]
