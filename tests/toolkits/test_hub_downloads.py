"""Which of a model's files are fetched. The hub is a loopback server."""

import hashlib
import http.server
import json
import os
import subprocess
import sys
import threading

import pytest
from helpers import write

pytestmark = pytest.mark.whole

COMMIT = "1" * 40
NEEDED = {"config.json": '{"model_type": "whisper"}', "tokenizer.json": "{}", "model.safetensors": "weights"}
FILES = NEEDED | {
    "README.md": "A card.",
    "model.fp32-00001-of-00001.safetensors": "the weights again",
    "pytorch_model.bin": "and again",
}


class Hub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.partition("?")[0].rpartition("/")[2]
        if "/tree/" in self.path:
            text = json.dumps([{"type": "file", "path": n, "size": len(t), "oid": "0"} for n, t in FILES.items()])
        elif "/api/" in self.path:
            text = json.dumps({"id": "some/model", "sha": COMMIT, "siblings": [{"rfilename": n} for n in FILES]})
        else:
            text = FILES[name]
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(text.encode()).hexdigest())
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(text.encode())

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def fetch(tmp_path):
    """Runs code in a process of its own, since the hub's client reads its settings once."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_CACHE": str(tmp_path / "hf")}
        settings |= {"HF_HOME": str(tmp_path), "ORCHESTRATOR_CACHE": str(tmp_path / "cache")}
        settings |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}

        def fetch(code, **more):
            command = [sys.executable, "-c", f"from orchestrator.toolkits.hub.hub_cache import *\n{code}"]
            return subprocess.run(command, env=os.environ | settings | more, capture_output=True, text=True)

        yield fetch
        server.shutdown()


def test_the_weights_are_fetched_once(fetch, tmp_path):
    assert fetch("ensure_downloaded('some/model')").returncode == 0
    assert {path.name for path in tmp_path.glob("hf/*/snapshots/*/*")} == {*NEEDED, "README.md"}


def test_offline_a_model_that_transformers_cached_is_used(fetch, tmp_path):
    fetch(f"import huggingface_hub as hub; hub.snapshot_download('some/model', allow_patterns={list(NEEDED)})")
    use = "print(ensure_downloaded('some/model')[1], small_file('some/model', 'special_tokens_map.json'))"
    assert fetch(use, HF_HUB_OFFLINE="1").stdout == "whisper None\n"
    [weights] = tmp_path.glob("hf/*/snapshots/*/model.safetensors")
    weights.unlink()
    write(weights.with_name("model-00001-of-00002.safetensors"), "half of them")
    assert "could not be downloaded" in fetch(use, HF_HUB_OFFLINE="1").stderr
