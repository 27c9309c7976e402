import http.server
import os
import threading
from functools import partial

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=200, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# A run takes every core it may use, so tests that run side by side each get their own.
if "PYTEST_XDIST_WORKER" in os.environ and hasattr(os, "sched_setaffinity"):
    worker, workers = int(os.environ["PYTEST_XDIST_WORKER"][2:]), int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[worker::workers][:2] or cores)


def pytest_collection_modifyitems(items):
    """The long tests come first, so that no core idles at the end."""
    items.sort(key=lambda item: [not item.get_closest_marker(name) for name in ("toolkits", "whole")])


@pytest.fixture(scope="session")
def toolkit_python():
    from orchestrator.toolkits import runtime

    runtime.ensure()
    return runtime.python()


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path.startswith("/cut/"):
            self.send_response(200)
            self.send_header("Content-Length", "100000")
            self.end_headers()
            self.wfile.write(b"the start")
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """A loopback server for the files in web.folder."""
    folder = tmp_path_factory.mktemp("web")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    server.folder, server.requests, server.url = folder, [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


@pytest.fixture(scope="session")
def spoken(tmp_path_factory, toolkit_python):
    """SENTENCES, spoken at seconds 1, 6 and 11 of a 16-second recording."""
    import numpy as np
    import soundfile
    from helpers import SENTENCES

    from orchestrator.corpora.registered.demo import VOICES, voice_files
    from orchestrator.toolkits.hub.hub_cache import hub_file
    from orchestrator.toolkits.launch import Launched

    model, _ = (hub_file(VOICES, name) for name in voice_files("en_US-ljspeech-medium"))
    piper, path = Launched("piper", [str(model)]), tmp_path_factory.mktemp("spoken") / "talk.wav"
    talk = np.zeros(16 * 22050)
    for index, sentence in enumerate(SENTENCES):
        piper.ask({"path": str(path), "text": sentence, "slowness": 1.0})
        samples, start = soundfile.read(path)[0], (1 + 5 * index) * 22050
        talk[start : start + len(samples)] = 0.7 * samples
    soundfile.write(path, talk, 22050)
    return path
