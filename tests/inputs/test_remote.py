"""URLs, against servers that these tests start on the loopback interface."""

import asyncio
import os
import re
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import aiohttp
import botocore.session
import fsspec.config
import pytest
from dask.distributed import Client
from moto.server import ThreadedMotoServer

from fixtures.lab import write_times
from fixtures.movie import Track, write_sparse
from fixtures.timing import held_ticks, reordered
from hfps_audit import audit, read_clip
from hfps_audit.inputs import remote
from hfps_audit.model.urls import redact
from tests.support import COMMAND, HELD, UNIFORM, code_blocks, ids, rows_of, stream_copy


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.do_GET(with_body=False)

    def do_GET(self, with_body=True):
        name = self.path.partition("?")[0].lstrip("/")
        path = self.server.folder / name.rpartition("/")[2]
        self.server.requests.append((time.monotonic(), self.headers))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "reset":
            self.close_connection = True
            return None
        if fault:
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            self.send_header("Content-Length", "0")
            return self.end_headers()
        if name.startswith("trickle/"):
            self.send_response(200)
            self.end_headers()
            for _ in range(8):
                time.sleep(0.15)
                self.wfile.write(b"x")
            return None
        if name.startswith("slow/"):
            return time.sleep(4)
        if name.startswith("denied/") or not path.exists():
            return self.send_error(403 if name.startswith("denied/") else 404)
        size = path.stat().st_size
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        is_ranged = wanted and not name.startswith("whole/")
        first, last = map(int, wanted.groups()) if is_ranged else (0, size - 1)
        self.send_response(206 if is_ranged else 200)
        if is_ranged:
            self.send_header("Content-Range", f"bytes {first}-{last}/{size}")
        self.send_header("Content-Length", str(last - first + 1))
        self.end_headers()
        if with_body:
            self.server.gets.append((self.path, last - first + 1))
            with path.open("rb") as file:
                file.seek(first)
                self.wfile.write(file.read(last - first + 1))


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as instance:
        instance.folder, instance.gets = tmp_path, []
        instance.requests, instance.faults = [], []
        instance.host = f"127.0.0.1:{instance.server_port}"
        (tmp_path / "held.mov").write_bytes(HELD.read_bytes())
        threading.Thread(target=instance.serve_forever, args=[0.01], daemon=True).start()
        yield instance
        instance.shutdown()


def test_large_clip_takes_few_small_requests(cli, server, tmp_path):
    audio = Track(range(3000), id=2, handler=b"soun", sample_bytes=300)
    video = Track(reordered(held_ticks(14_547)), sample_bytes=27_500, chunk_frames=1)
    assert write_sparse(tmp_path / "large.mov", audio, video).stat().st_size > 400e6
    (clip,) = cli(f"http://{server.host}/large.mov", "--format", "json").json["clips"]
    assert (clip["verdict"], clip["frames"]) == ("fail", 14_547)
    assert len(server.gets) <= 4
    assert sum(size for _, size in server.gets) < 1 << 20


def test_failures_are_per_clip_and_keep_secrets(cli, server):
    names = ("absent.mov", "denied/held.mov", "held.mov", "slow/held.mov", "whole/held.mov")
    urls = [f"http://user:SECRET@{server.host}/{name}?sig=a%2FSECRET" for name in names]
    reports = [f"--report=r.{suffix}" for suffix in ("csv", "xml", "md", "html")]
    outcome = cli(*urls, "--timeout", 1.5, "--format", "json", *reports)
    assert [clip["findings"][0]["id"] for clip in outcome.json["clips"]] == [
        "not-found",
        "unreadable",
        "held-intervals",
        "timed-out",
        "no-range-support",
    ]
    assert outcome.json["clips"][2]["path"] == f"http://{server.host}/held.mov"
    assert "SECRET" not in outcome.out + outcome.err + "".join(
        p.read_text() for p in Path().glob("r.*")
    )
    assert all(path.endswith("?sig=a%2FSECRET") for path, _ in server.gets)
    assert (
        rows_of(cli("windows", urls[2], "--window", 7).out)[0]["path"]
        == f"http://{server.host}/held.mov"
    )


def test_ambiguous_urls_and_a_wrong_timeout_are_usage_errors(cli, server, monkeypatch):
    urls = [f"http://{server.host}/held.mov?id={number}" for number in (1, 2)]
    assert cli("windows", *urls, "--window", 7).code == 2
    monkeypatch.setenv("HFPS_AUDIT_TIMEOUT", "30s")
    assert "number of seconds" in cli(urls[0]).err


@pytest.mark.parametrize("fault", [(429, "0"), (503, "soon"), "reset"])
@pytest.mark.parametrize("answered", [0, 1])
def test_a_passing_fault_is_retried(server, fault, answered):
    server.faults[:] = [None] * answered + [fault] * 3
    assert audit(f"http://{server.host}/held.mov").verdict == "fail"
    assert not server.faults


@pytest.mark.parametrize("answered", [0, 1])
def test_retry_after_is_honoured(server, answered):
    server.faults[:] = [None] * answered + [(429, "1")]
    assert audit(f"http://{server.host}/held.mov").verdict == "fail"
    assert server.requests[answered + 1][0] - server.requests[answered][0] >= 0.95


def test_a_server_that_stays_busy_is_called_busy(server):
    server.faults[:] = [(503, "3600")] * 9
    assert ids(audit(f"http://{server.host}/held.mov")) == ["server-busy"]
    assert len(server.requests) == 2


def test_the_user_s_http_settings_are_kept(server, monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "http", {"client_kwargs": {"headers": {"X-Lab": "7"}}})
    assert audit(f"http://{server.host}/held.mov").verdict == "fail"
    assert {headers["X-Lab"] for _, headers in server.requests} == {"7"}


def test_s3_keeps_the_user_s_settings_and_waits_once(server, monkeypatch):
    settings = {"key": "test", "secret": "test", "endpoint_url": f"http://{server.host}"}
    settings["config_kwargs"] = {"user_agent_extra": "our-lab"}
    monkeypatch.setitem(fsspec.config.conf, "s3", settings)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("HFPS_AUDIT_TIMEOUT", "1")
    assert ids(audit("s3://slow/held.mov")) == ["timed-out"]
    assert ["our-lab" in headers["User-Agent"] for _, headers in server.requests] == [True]
    server.faults[:] = [(503, "0"), None, "reset"]
    assert audit("s3://clips/held.mov").verdict == "fail"


def test_gcs_waits_for_a_slow_read_and_once_for_silence(server):
    """With a session made as gcsfs makes it, because gcsfs itself calls on other hosts."""
    options = remote._options("gs", 0.6)

    async def get(name):
        async with aiohttp.ClientSession(**options["session_kwargs"]) as session:
            url, timeout = f"http://{server.host}/{name}", options["requests_timeout"]
            return await (await session.get(url, timeout=timeout)).read()

    assert asyncio.run(get("trickle/a")) == b"x" * 8
    with pytest.raises(TimeoutError) as caught:
        asyncio.run(get("slow/a"))
    assert not isinstance(caught.value, aiohttp.ClientError)  # which gcsfs would retry


def test_other_kinds_over_http(server, tmp_path):
    stream_copy(HELD, tmp_path / "a.mkv", container="matroska")
    write_times(tmp_path / "a.csv", read_clip(HELD).ticks * 400)
    result = audit(f"http://{server.host}/a.mkv?sig=1", times="{dir}/{stem}.csv")
    assert (result.trusted, round(result.nominal_fps)) == (True, 250)


def test_decoding_over_http(cli, server):
    (clip,) = cli(f"http://{server.host}/held.mov", "--decode", "--format", "json").json["clips"]
    assert clip["motion"]["copied_frames"] == []


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://host:8080/a@b.mov?x=1#y", "https://host:8080/a@b.mov"),
        ("https://token@host/a.mov", "https://host/a.mov"),
        ("https://me:p@ss@host/a.mov", "https://host/a.mov"),
        ("s3://KEY:se/cret@bucket/a#1?.mov", "s3://bucket/a#1?.mov"),
        ("hf://datasets/a/b@main/c.mov", "hf://datasets/a/b@main/c.mov"),
        ("clips/a?b=c.mov", "clips/a?b=c.mov"),
    ],
)
def test_redaction(url, shown):
    assert redact(url) == shown


def test_s3_prefix(tmp_path):
    store = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    store.start()
    try:
        endpoint = f"http://127.0.0.1:{store.get_host_and_port()[1]}"
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        client = botocore.session.Session().create_client(
            "s3", "us-east-1", endpoint_url=endpoint, **keys
        )
        client.create_bucket(Bucket="clips")
        for key in ("day/a [1].MOV", "day/sub/b.mp4", "day/._a.mov", "day/c.txt", "day2/d.mov"):
            client.put_object(
                Bucket="clips", Key=key, Body=(HELD if "sub" in key else UNIFORM).read_bytes()
            )
        variables = {name.upper(): value for name, value in keys.items()}
        variables |= {"AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}
        done = subprocess.run(
            [*COMMAND, "s3://clips/day", "s3://clips/absent.mov", "--format", "csv"],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env={**os.environ, **variables},
        )
    finally:
        store.stop()
    assert [(row["path"], row["findings"]) for row in rows_of(done.stdout)] == [
        ("s3://clips/absent.mov", "not-found"),
        ("s3://clips/day/a [1].MOV", ""),
        ("s3://clips/day/sub/b.mp4", "held-intervals"),
    ]


def test_dask_recipe():
    recipe = {}
    exec(code_blocks("docs/ci.md", "python")[0], recipe)
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        results = recipe["screen"](client, [str(UNIFORM), str(HELD), "absent.mov"])
    assert [result.verdict for result in results] == ["pass", "fail", "error"]
