"""A worker, and the small web servers that stand before it and beside it."""

import base64
import http.client
import json
import os
import socket
import subprocess
import threading
import time
import uuid
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

PATIENCE_S = 120
USER, PASSWORD = "ann", "pw1"


def eventually(is_true):
    deadline = time.monotonic() + PATIENCE_S
    while not is_true():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.1)


def reserved_port():
    """A socket that refuses connections, and keeps other programs from its port."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation


def path_of(name):
    return f"/connectors/{quote(name, safe='')}"


class Worker:
    """A standalone worker. Its topics and groups are its own on a shared broker."""

    def __init__(self, folder, *, has_password=False):
        self.folder, self.id = folder, f"console-{uuid.uuid4().hex[:8]}"
        self.reservation = reserved_port()
        self.port = self.reservation.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        (folder / "users").write_text(f"{USER}={PASSWORD}")
        (folder / "worker.properties").write_text(f"""
            bootstrap.servers={os.environ["KCONV_BROKER"]}
            listeners={self.url}
            key.converter=String
            value.converter=String
            offset.storage.file.filename=offsets
            offset.flush.interval.ms=200
            file.connectors.allowed.paths={folder}
            {"rest.basic.auth.file=users" if has_password else ""}
        """)
        self.start()

    def start(self):
        command = [os.environ["KCONV"], "worker", "worker.properties"]
        self.process = subprocess.Popen(command, cwd=self.folder)
        eventually(self._is_ready)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _is_ready(self):
        assert self.process.poll() is None, "the worker has ended"
        try:
            return self.call("GET", "/health")["status"] == "healthy"
        except ConnectionError:
            return False

    def call(self, method, path, body=None):
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        headers = {
            "Content-Type": "application/json",
            "Authorization": f"Basic {login}",
        }
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body and json.dumps(body), headers)
            answer = connection.getresponse()
            text = answer.read()
        assert answer.status < 300 or path == "/health", text
        return json.loads(text or "null")

    def create(self, name, config, state="RUNNING"):
        body = {"name": name, "config": config, "initial_state": state}
        self.call("POST", "/connectors", body)

    def source(self, name, lines=(), **more):
        """Creates a file source, whose topic is `self.id`. Gives its file."""
        file = self.folder / uuid.uuid4().hex
        file.write_text("".join(f"{line}\n" for line in lines))
        config = {"connector.class": "FileStreamSource", "file": str(file)}
        self.create(name, config | {"topic": self.id} | more)
        return file

    def sink(self, name, more):
        config = {
            "connector.class": "FileStreamSink",
            "file": str(self.folder / uuid.uuid4().hex),
            "topics": self.id,
            "consumer.override.group.id": uuid.uuid4().hex,
            "consumer.override.metadata.max.age.ms": "1000",
        }
        self.create(name, config | more)

    def config(self, name):
        return self.call("GET", f"{path_of(name)}/config")

    def started(self, name):
        """When the connector's first task started, once it has."""
        tasks = []
        path = f"{path_of(name)}/stats"
        eventually(lambda: tasks.extend(self.call("GET", path)["tasks"]) or tasks)
        return tasks[0]["started"]


@contextmanager
def serving(respond):
    """Gives the port of a server. `respond` makes a status, headers and a body of a request."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            status, headers, body = respond(self)
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def proxy(worker, prefix):
    """Like nginx's `proxy_pass`, it takes the prefix off and changes `Host`."""

    def forward(request):
        if not request.path.startswith(f"{prefix}/"):
            return 404, [], b""
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        headers = dict(request.headers) | {"Host": f"127.0.0.1:{worker.port}"}
        with closing(http.client.HTTPConnection("127.0.0.1", worker.port)) as upstream:
            try:
                upstream.request(
                    request.command, request.path[len(prefix) :], body, headers
                )
                answer = upstream.getresponse()
                return answer.status, answer.getheaders(), answer.read()
            except (ConnectionError, http.client.HTTPException):
                return 502, [], b"<h1>Bad Gateway</h1>"

    return serving(forward)


def site(html):
    return serving(lambda _: (200, [("Content-Type", "text/html")], html.encode()))
