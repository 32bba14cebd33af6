"""Python's confluent-kafka on the other side of a typed codec.

It prints the URL of a registry. For each line `FORMAT HEX` that it then reads, it checks that the
message holds the expected order, and prints that order as its own serializer writes it.

The registry is served here because the Protobuf deserializer asks for schemas as descriptors, which
Apicurio cannot give. They come from `protoc`, which so also checks the text.
"""

import base64
import importlib
import json
import sys
import tempfile
import threading
from datetime import UTC, date, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit
from uuid import UUID

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import (
    ProtobufDeserializer,
    ProtobufSerializer,
)
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    json_format,
    message_factory,
)
from grpc_tools import protoc

IMPORTS = Path(__file__).parents[3] / "converter-protobuf/proto"
ID = "123e4567-e89b-12d3-a456-426614174000"

AVRO_ORDER = {
    "id": UUID(ID),
    "total": Decimal("-12.50"),
    "status": "OnHold",
    "paid_at": datetime(2024, 11, 13, 14, 38, 32, 229224, UTC),
    "due": date(2025, 1, 31),
    "discount": 0,
    "note": None,
    "photo": b"\x00\xff",
    "labels": {"gift": "Zoë"},
    "codes": [],
    "payments": [{}, {"value": "a@b"}, {"number": "4242"}],
    "item": {"sku": "box", "parts": [{"sku": "lid", "parts": []}]},
}
JSON_ORDER = AVRO_ORDER | {
    "id": ID,
    "total": "-12.50",
    "paid_at": "2024-11-13T14:38:32.229224Z",
    "due": "2025-01-31",
    "photo": "AP8=",
    "payments": ["Cash", {"Email": "a@b"}, {"Card": {"number": "4242"}}],
}
PROTOBUF_ORDER = JSON_ORDER | {
    "total": {"value": "+x4=", "precision": 4, "scale": 2},
    "status": "STATUS_ON_HOLD",
    "due": {"year": 2025, "month": 1, "day": 31},
    "codes": {},
    "payments": [{"cash": {}}, {"email": "a@b"}, {"card": {"number": "4242"}}],
}

# A schema's id is its position here, counted from 1.
schemas = []


def descriptor_of(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "order.proto").write_text(text)
        out = Path(folder, "descriptors")
        status = protoc.main(
            ["protoc", f"-I{folder}", f"-I{IMPORTS}", f"-o{out}", "order.proto"]
        )
        assert status == 0, text
        return descriptor_pb2.FileDescriptorSet.FromString(out.read_bytes()).file[0]


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if not url.path.startswith("/schemas/ids/"):
            return self.answer(404, {"error_code": 40401, "message": "not found"})
        schema = schemas[int(url.path.rsplit("/", 1)[1]) - 1]
        if "format=serialized" in url.query and schema["schema"].startswith("syntax"):
            descriptor = descriptor_of(schema["schema"]).SerializeToString()
            schema = schema | {"schema": base64.b64encode(descriptor).decode()}
        return self.answer(200, schema)

    def do_POST(self):
        schema = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not urlsplit(self.path).path.endswith("/versions"):
            return self.answer(404, {"error_code": 40403, "message": "not found"})
        schemas.append(schema)
        return self.answer(200, schema | {"id": len(schemas), "version": 1})

    def answer(self, status, body):
        body = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def avro(connect, text):
    return AvroDeserializer(connect()), AvroSerializer(connect(), text), AVRO_ORDER


def json_schema(connect, text):
    return (
        JSONDeserializer(None, schema_registry_client=connect()),
        JSONSerializer(text, connect()),
        JSON_ORDER,
    )


def protobuf(connect, text):
    for module in [
        "confluent_kafka.schema_registry.confluent.meta_pb2",
        "confluent_kafka.schema_registry.confluent.type.decimal_pb2",
        "google.protobuf.timestamp_pb2",
        "google.type.date_pb2",
    ]:
        importlib.import_module(module)
    file = descriptor_pool.Default().AddSerializedFile(
        descriptor_of(text).SerializeToString()
    )
    order = message_factory.GetMessageClass(file.message_types_by_name["Order"])
    expected = json_format.ParseDict(PROTOBUF_ORDER, order())
    return (
        ProtobufDeserializer(order, None, connect()),
        ProtobufSerializer(order, connect()),
        expected,
    )


def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Registry)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    print(url, flush=True)
    for line in sys.stdin:
        name, message = line.split()
        prepare = {"avro": avro, "json-schema": json_schema, "protobuf": protobuf}[name]
        # A serializer that shared its client would take the id from the deserializer's cache.
        read, write, expected = prepare(
            lambda: SchemaRegistryClient({"url": url}), schemas[-1]["schema"]
        )
        context = SerializationContext("orders", MessageField.VALUE)
        found = read(bytes.fromhex(message), context)
        assert found == expected, f"{name}: {found}"
        print(write(expected, context).hex(), flush=True)


main()
