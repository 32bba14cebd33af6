"""A REST catalog without tables, which signs each request again with botocore.

It prints its port and then each request that is signed right, until its input ends.
"""

import json
import os
import sys
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

KEYS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
SIGNER = SigV4Auth(Credentials(*(os.environ[it] for it in KEYS)), "glue", "us-east-2")
NEEDED = {"host", "x-amz-date", "x-amz-security-token", "original-authorization"}


class Catalog(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not self.is_signed(body):
            return self.answer(403, {})
        print(self.command, self.path, flush=True)
        if self.path.endswith("/tables"):
            message = "the table's request is signed"
            return self.answer(400, {"error": {"message": message}})
        return self.answer(404 if "/tables/" in self.path else 200, {})

    do_POST = do_GET

    def is_signed(self, body):
        scheme, _, rest = self.headers["authorization"].partition(" ")
        parts = dict(it.strip().split("=", 1) for it in rest.split(","))
        names = parts["SignedHeaders"].split(";")
        path, _, query = self.path.partition("?")
        request = AWSRequest(
            self.command,
            f"http://{self.headers['host']}{path}",
            headers={name: self.headers[name] for name in names},
            params=dict(parse_qsl(query)),
            data=body,
        )
        request.context["timestamp"] = self.headers["x-amz-date"]
        text = SIGNER.string_to_sign(request, SIGNER.canonical_request(request))
        return (
            scheme == "AWS4-HMAC-SHA256"
            and NEEDED.issubset(names)
            and self.headers["x-amz-content-sha256"] == sha256(body).hexdigest()
            and self.headers["x-amz-security-token"] == SIGNER.credentials.token
            and parts["Credential"] == SIGNER.scope(request)
            and parts["Signature"] == SIGNER.signature(text, request)
        )

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), Catalog)
Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
