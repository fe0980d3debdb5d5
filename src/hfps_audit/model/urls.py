"""Tells URLs from paths, and keeps their secrets out of reports."""

import re

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")


def is_url(location: str) -> bool:
    return "://" in location and _URL.match(location) is not None


def redact(location: str) -> str:
    """A URL without its user, password and query string. A path is returned as it is."""
    if not is_url(location):
        return location
    scheme, _, rest = location.partition("://")
    # A password may hold an unescaped "/" or "?", so what follows "name:" counts unless a port.
    rest = re.sub(r"^(?:[^/:\[]*:(?!\d*(?:[/?#]|$)).*|[^/?#]*)@", "", rest, flags=re.DOTALL)
    # In an object store "?" and "#" are also ordinary characters of a key.
    query = r"[?#].*" if scheme.lower().startswith("http") else r"\?[^/]*=.*"
    return f"{scheme}://{re.sub(query, '', rest, flags=re.DOTALL)}"
