"""An HTTP server on loopback for one test."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockServer:
    """Serves while its `with` block lasts. A subclass writes `answer(request)`."""

    tls = None  # an SSL context, to serve HTTPS

    def __enter__(self):
        self.port = 0
        self.closing = threading.Event()  # what an answer that hangs waits for
        self.start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.stop()

    def start(self):
        """After `stop`, on the same port."""
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(ConnectionError):
                    answer(self)

            do_CONNECT = do_DELETE = do_HEAD = do_POST = do_GET

            def begin(self, status, **headers):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}"
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
