"""A model that the hub will not give. The hub is a loopback server."""

import http.server
import threading

import pytest
from helpers import cli

pytestmark = pytest.mark.whole


class Refusing(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        is_gated = "/gated/" in self.path
        self.send_response(403 if is_gated else 404)
        self.send_header("X-Error-Code", "GatedRepo" if is_gated else "RepoNotFound")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(("name", "cause"), [("gated", "is a gated model. Accept"), ("absent", "has no such model")])
def test_the_cause_is_named(tmp_path, name, cause):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        assert cause in cli("translate", "--model", f"some/{name}", env=environment, fails=True).stderr
        server.shutdown()
