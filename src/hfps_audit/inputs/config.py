"""Settings from `pyproject.toml` or `--config`, and lists of paths from `--files-from`."""

import codecs
import os
import re
import sys
from collections.abc import Mapping
from typing import Any

from ..model.errors import SettingError
from ..model.policy import PATH_SETTINGS, SETTING_NAMES, Policy, check_setting, make_policy
from ..model.urls import is_url

_TABLE = "hfps-audit"
_KEYS = {name.replace("_", "-"): name for name in SETTING_NAMES}
_LIKE_OUR_TABLE = re.compile(r"hfps.?audit", re.IGNORECASE)
_MAX_TEXT_BYTES = 256 << 20


def resolve_settings(flags: Mapping[str, Any], config: str | None) -> tuple[Policy, str | None]:
    """The policy, and the config file that was read. A flag wins, unless it is None or ()."""
    path, stored = (config, _load(config, True)) if config else _nearest_project()
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    settings = {**stored, **given}
    if "min_usable" not in flags and not settings.get("window"):
        settings.pop("min_usable", None)  # it is for the audit, which may get --window as a flag
    origins = {name: "command line" if name in given else str(path) for name in settings}
    return make_policy(settings, origins), path


def read_file_list(path: str) -> list[str]:
    """One path a line. Padding and quotes are dropped unless they are part of a file's name."""
    paths = []
    for line in re.split(r"\r\n|\r|\n", os.fsdecode(_read(path))):
        if not os.path.lexists(line):
            line = re.sub(r"""^(["'])(.*)\1$""", r"\2", line.strip())
            if not line or line.split()[:1] == ["#"]:
                continue
        paths.append(line)
    return paths


def _nearest_project() -> tuple[str | None, dict[str, Any]]:
    """The first `pyproject.toml` with our table, from here up to the root of the repository."""
    for levels in range(os.getcwd().count(os.sep) + 1):
        folder = f"..{os.sep}" * levels
        if os.path.isfile(path := f"{folder}pyproject.toml") and (settings := _load(path, False)):
            return path, settings
        if os.path.exists(f"{folder}.git"):
            break
    return None, {}


def _load(path: str, is_named: bool) -> dict[str, Any]:
    text = _read(path).decode(errors="surrogateescape")
    if not is_named and not _LIKE_OUR_TABLE.search(text):
        return {}
    import tomllib

    try:
        table = _our_table(tomllib.loads(text), os.path.basename(path) != "pyproject.toml")
        if is_named and not table:
            raise SettingError(f"it has no settings; put them under [tool.{_TABLE}]")
        settings = dict(_checked(key, value) for key, value in table.items())
        for name in settings.keys() & PATH_SETTINGS:  # relative to the file, wherever it is used
            if not is_url(settings[name]) and not settings[name].startswith("{dir}"):
                settings[name] = os.path.join(os.path.dirname(path), settings[name])
        return settings
    except (tomllib.TOMLDecodeError, SettingError) as error:
        raise SettingError(f"{path}: {error}") from error


def _our_table(document: dict[str, Any], may_be_bare: bool) -> dict[str, Any]:
    """A near miss is an error: a gate that silently loses its settings passes bad clips."""
    for parent, content in [("", document), *document.items()]:
        for name in content if isinstance(content, dict) else ():
            dotted = f"{parent}.{name}".lstrip(".")
            is_ours = (parent, name) == ("tool", _TABLE)
            is_alike = _LIKE_OUR_TABLE.search(name) and isinstance(content[name], dict)
            if is_alike and not is_ours:
                raise SettingError(f"[{dotted}] must be spelled [tool.{_TABLE}]")
    tool = document.get("tool")
    if not isinstance(tool, dict) or _TABLE not in tool:
        return document if may_be_bare else {}
    table = tool[_TABLE]
    if not isinstance(table, dict):
        raise SettingError(f"tool.{_TABLE} must be a table")
    if stray := document.keys() & _KEYS.keys():
        raise SettingError(f"{min(stray)!r} stands above [tool.{_TABLE}]; move it below")
    return table


def _checked(key: str, value: Any) -> tuple[str, Any]:
    if key not in _KEYS:
        from difflib import get_close_matches

        alike = get_close_matches(key.lower(), _KEYS, n=1)
        hint = f"did you mean {alike[0]!r}?" if alike else f"known keys: {', '.join(_KEYS)}"
        raise SettingError(f"unknown key {key!r}; {hint}")
    return _KEYS[key], check_setting(_KEYS[key], value)


def _read(path: str) -> bytes:
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            data = file.read(_MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise SettingError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > _MAX_TEXT_BYTES:
        raise SettingError(f"{path} is past the limit of {_MAX_TEXT_BYTES >> 20} MiB")
    if b"\0" in data:
        raise SettingError(f"{path} is not UTF-8 text (it holds zero bytes); save it as UTF-8")
    return data.removeprefix(codecs.BOM_UTF8)
