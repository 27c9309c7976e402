"""Downloads that stop and go on, against a loopback server that misbehaves on request."""

import gzip
import hashlib
import http.server
import os
import random
import subprocess
import sys
import threading
from dataclasses import dataclass, field

import pytest
from helpers import wait_for

from orchestrator import OrchestratorError
from orchestrator.corpora.registered import download
from orchestrator.corpora.registered.registry import Corpus

pytestmark = pytest.mark.whole

CONTENT, OTHER = (random.Random(seed).randbytes(500_000) for seed in (1, 2))
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"
PART = 3 * 2**16


@dataclass
class Mirror:
    url: str
    content: bytes = CONTENT
    plan: list = field(default_factory=list)  # for the next requests: bytes to send, "down" or "hang"
    ranges: bool = True
    heeds_if_range: bool = True
    version_header: str | None = "ETag"
    encoding: str | None = None
    starts: list = field(default_factory=list)  # where each answer began
    released: threading.Event = field(default_factory=threading.Event)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server.mirrors[self.path]
        act, content = mirror.plan.pop(0) if mirror.plan else None, mirror.content
        version, start = f'"{hashlib.md5(content).hexdigest()}"', 0
        unchanged = self.headers.get("If-Range", version) == version or not mirror.heeds_if_range
        if "Range" in self.headers and mirror.ranges and unchanged:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        if act == "down" or start >= len(content):
            return self.send_error(503 if act == "down" else 416)
        mirror.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        if mirror.encoding:
            self.send_header("Content-Encoding", mirror.encoding)
        if mirror.version_header:
            self.send_header(mirror.version_header, version)
        self.end_headers()
        self.wfile.write(content[start:][: PART if act == "hang" else act])
        if act == "hang":
            mirror.released.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def mirrors():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # a client may hang up on an answer that it cannot use
    paths = ("/first/a.tgz", "/second/a.tgz")
    server.mirrors = {path: Mirror(f"http://127.0.0.1:{server.server_port}{path}") for path in paths}
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield list(server.mirrors.values())
    server.shutdown()
    server.server_close()


def corpus(*mirrors, checksum=None):
    file = {"urls": [mirror.url for mirror in mirrors], "size": len(CONTENT), "checksum": checksum}
    return Corpus(kind="text", licence="none", citation="none", files=[file])


def fetched(folder, *mirrors, checksum=None):
    download.fetch("c", corpus(*mirrors, checksum=checksum), folder)
    assert sorted(os.listdir(folder / "c")) == [".lock", "a.tgz"]
    return (folder / "c/a.tgz").read_bytes()


def interrupt(folder, mirror, checksum=None):
    mirror.plan = [PART, "down"]
    with pytest.raises(OrchestratorError, match="first 197 kB are kept, and the same command goes on"):
        fetched(folder, mirror, checksum=checksum)
    assert not (folder / "c/a.tgz").exists()
    mirror.starts.clear()


@pytest.mark.parametrize(("header", "checksum"), [("ETag", None), ("Last-Modified", None), (None, CHECKSUM)])
def test_a_later_run_gets_only_the_rest(mirrors, tmp_path, monkeypatch, header, checksum):
    mirror = mirrors[0]
    mirror.version_header = header
    interrupt(tmp_path, mirror, checksum)
    monkeypatch.setattr(download, "free_space", lambda _: len(CONTENT) - PART)
    assert fetched(tmp_path, mirror, checksum=checksum) == CONTENT and mirror.starts == [PART - 1]


def test_a_dropped_connection_is_taken_up_at_once(mirrors, tmp_path):
    mirror = mirrors[0]
    mirror.plan = [PART, PART]
    assert fetched(tmp_path, mirror) == CONTENT and mirror.starts == [0, PART - 1, 2 * PART - 2]


def test_a_killed_download_goes_on(mirrors, tmp_path):
    mirror, partial = mirrors[0], tmp_path / "c/.partial/a.tgz"
    mirror.plan = ["hang"]
    program = (
        "import pathlib, sys; from orchestrator.corpora.registered import download, registry; "
        "download.fetch('c', registry.Corpus.model_validate_json(sys.argv[1]), pathlib.Path(sys.argv[2]))"
    )
    with subprocess.Popen([sys.executable, "-c", program, corpus(mirror).model_dump_json(), tmp_path]) as process:
        wait_for(lambda: partial.exists() and partial.stat().st_size == PART, 60)
        process.kill()
    mirror.released.set()
    assert fetched(tmp_path, mirror) == CONTENT and mirror.starts == [0, PART - 1]


def test_a_download_that_was_killed_after_its_last_byte(mirrors, tmp_path):
    interrupt(tmp_path, mirrors[0])
    (tmp_path / "c/.partial/a.tgz").write_bytes(CONTENT)
    assert fetched(tmp_path, mirrors[0]) == CONTENT and mirrors[0].starts == [len(CONTENT) - 1]


@pytest.mark.parametrize("checksum", [None, CHECKSUM])
def test_a_server_that_ignores_ranges(mirrors, tmp_path, checksum):
    mirror = mirrors[0]
    mirror.ranges = False
    interrupt(tmp_path, mirror, checksum)
    assert fetched(tmp_path, mirror, checksum=checksum) == CONTENT and mirror.starts == [0]


@pytest.mark.parametrize("heeds_if_range", [True, False])
@pytest.mark.parametrize("changed", [OTHER, OTHER[:1000]], ids=["same size", "shorter"])
def test_a_file_that_changed_meanwhile_is_not_joined(mirrors, tmp_path, heeds_if_range, changed):
    mirror = mirrors[0]
    interrupt(tmp_path, mirror)
    mirror.content, mirror.heeds_if_range = changed, heeds_if_range
    assert fetched(tmp_path, mirror) == changed


def test_bytes_that_nothing_can_vouch_for_are_not_kept(mirrors, tmp_path):
    mirror = mirrors[0]
    mirror.version_header, mirror.plan = None, [PART]
    with pytest.raises(OrchestratorError, match="IncompleteRead"):
        fetched(tmp_path, mirror)
    assert os.listdir(tmp_path / "c") == [".lock"]


@pytest.mark.parametrize(("name", "starts"), [("a.tgz", [PART - 1, 0]), ("a.tgz.origin.json", [0])])
def test_damage_to_what_was_kept_costs_one_fresh_download(mirrors, tmp_path, name, starts):
    mirror = mirrors[0]
    interrupt(tmp_path, mirror, CHECKSUM)
    (tmp_path / "c/.partial" / name).write_bytes(bytes(PART))
    assert fetched(tmp_path, mirror, checksum=CHECKSUM) == CONTENT and mirror.starts == starts


def test_a_wrong_checksum_leaves_nothing_behind(mirrors, tmp_path):
    mirror = mirrors[0]
    mirror.content = OTHER
    interrupt(tmp_path, mirror, CHECKSUM)
    with pytest.raises(OrchestratorError, match="checksum is wrong"):
        fetched(tmp_path, mirror, checksum=CHECKSUM)
    assert os.listdir(tmp_path / "c") == [".lock"] and mirror.starts == [PART - 1, 0]


@pytest.mark.parametrize(("checksum", "start"), [(CHECKSUM, PART - 1), (None, 0)])
def test_a_second_address_goes_on_only_under_a_checksum(mirrors, tmp_path, checksum, start):
    mirrors[0].plan = [PART, "down"]
    assert fetched(tmp_path, *mirrors, checksum=checksum) == CONTENT and mirrors[1].starts == [start]


def test_the_address_that_began_goes_first_and_a_bad_one_costs_nothing(mirrors, tmp_path):
    first, second = mirrors
    interrupt(tmp_path, second)
    first.content, second.plan = b"<html>Moved</html>", ["down"]
    with pytest.raises(OrchestratorError, match=r"(?s)web page.*are kept"):
        fetched(tmp_path, first, second)
    first.starts.clear()
    assert fetched(tmp_path, first, second) == CONTENT and (first.starts, second.starts) == ([], [PART - 1])


def test_an_archive_whose_packing_is_called_an_encoding_arrives_packed_and_resumes(mirrors, tmp_path):
    mirror, packed = mirrors[0], gzip.compress(CONTENT)
    mirror.content, mirror.encoding, mirror.plan = packed, "gzip", [PART]
    assert fetched(tmp_path, mirror, checksum=f"sha256:{hashlib.sha256(packed).hexdigest()}") == packed
    assert mirror.starts == [0, PART - 1]
