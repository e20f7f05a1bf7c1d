"""A loopback stand-in for the Gemini service, for the real client to talk to."""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "made-up-test-key"
VERSION = "served-version-007"


@dataclass
class Answer:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    caption: str
    path: str
    key: str
    body: dict
    time: float


def says(text, finish="STOP"):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": finish}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 7, "thoughtsTokenCount": 3}
    return Answer(200, {"candidates": [candidate], "modelVersion": VERSION, "usageMetadata": usage})


def fails(status, message="It went wrong.", headers=None, details=()):
    return Answer(status, {"error": {"code": status, "message": message, "details": details}}, headers or {})


def polish(caption):
    return says(f"The image shows {caption}.")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        caption = re.search(r"\nCaption: (.*)\n", body["contents"][0]["parts"][0]["text"])[1]
        self.server.calls.append(
            Call(caption, self.path, self.headers["x-goog-api-key"], body, time.monotonic())
        )
        answer = self.server.answer(caption)
        if answer is None:
            return
        payload = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in {"content-length": len(payload), **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        pass


class GeminiServer(ThreadingHTTPServer):
    """Set `answer` to a function from a caption to an Answer, or to None to drop the connection."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = polish
        self.calls = []
        self.released = threading.Event()

    def hang(self, _caption=None):
        self.released.wait(60)

    @property
    def captions(self):
        return [call.caption for call in self.calls]


@contextmanager
def serving():
    with GeminiServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()
