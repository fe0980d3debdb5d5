import json
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from hfps_audit.cli import run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def flat(self):
        """Standard output with its line folding undone."""
        return " ".join(self.out.split())


@pytest.fixture
def cli(capfdbinary, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("HFPS_AUDIT_TIMEOUT", "30")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def call(*arguments):
        code = run([str(argument) for argument in arguments])
        return Outcome(
            code, *(s.decode(errors="surrogateescape") for s in capfdbinary.readouterr())
        )

    return call
