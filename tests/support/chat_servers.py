"""Servers of the chat API on loopback: a mock for faults, and a real one with a small model."""

import json
import os
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
from helpers import wait_for
from uv import find_uv_bin

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SERVING = ("fastapi", "uvicorn", "openai", "python-multipart")  # what `transformers serve` needs beyond the runtime


def completion(text, ending="stop", **more):
    message = {"role": "assistant", "content": text, **more}
    return 200, {}, {"choices": [{"index": 0, "message": message, "finish_reason": ending}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        line = body["messages"][0]["content"].rpartition("\n")[2]
        self.server.requests.append(body | {"line": line, "key": self.headers["Authorization"]})
        status, headers, answer = self.server.reply(line) or completion(line.upper())
        data = json.dumps(answer).encode()
        with suppress(OSError):  # the client was killed
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json", "Content-Length": len(data)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


class MockChat(ThreadingHTTPServer):
    """Answers with the prompt's last line in capitals, unless reply(line) gives a status, headers and a body."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.reply, self.host = [], lambda line: None, f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def lines(self):
        return sorted(request["line"] for request in self.requests)


@contextmanager
def real_server(python, folder):
    """Yields the endpoint and the model's name there."""
    from huggingface_hub import snapshot_download

    try:
        model = snapshot_download(SMALL_MODEL, allow_patterns=["*.json", "model.safetensors", "merges.txt"])
    except Exception as error:
        pytest.skip(f"{SMALL_MODEL} cannot be downloaded: {error}")
    install = [find_uv_bin(), "pip", "install", "--quiet", "--python", python, "--target", folder / "serving"]
    subprocess.run([*install, *_SERVING], check=True, cwd=folder)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [python, "-m", "transformers.cli.transformers", "serve", model, "--device", "cpu", "--dtype", "float32"]
    variables = os.environ | {"PYTHONPATH": str(folder / "serving"), "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], env=variables) as server:

        def is_up():
            assert server.poll() is None, "the server has ended"
            with suppress(requests.ConnectionError):
                return requests.get(f"http://127.0.0.1:{port}/health").ok

        try:
            wait_for(is_up)
            yield f"http://127.0.0.1:{port}/v1", model
        finally:
            server.kill()
