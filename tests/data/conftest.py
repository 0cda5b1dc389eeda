"""A server on this machine, for the tests of downloads."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from recsys.data import remote


@pytest.fixture
def serve(monkeypatch):
    """Publish a file. An answer stops after `sent` bytes, `failures` are the first statuses, and `asked` is a log."""
    monkeypatch.setattr(remote, "FIRST_WAIT_SECONDS", 0)
    served = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            publish.asked.append((self.path, self.headers["Range"], self.headers["Authorization"]))
            if self.path not in served:
                return self.send_error(404)
            content, sent, takes_ranges, failures = served[self.path]
            if failures:
                return self.send_error(failures.pop(0))
            start = int(self.headers["Range"][len("bytes=") : -1]) if takes_ranges and self.headers["Range"] else 0
            self.send_response(206 if start else 200)
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(content[start:][: next(sent, None) if hasattr(sent, "__next__") else sent])

        def log_message(self, *_):
            pass

    def publish(name, content, sent=None, takes_ranges=False, failures=()):
        served[f"/{name}"] = content, sent, takes_ranges, list(failures)
        return f"http://127.0.0.1:{server.server_port}/{name}"

    publish.asked = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield publish
        server.shutdown()
