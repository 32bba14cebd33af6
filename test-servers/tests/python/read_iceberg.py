"""Prints a line of JSON for each Iceberg table: its columns, and its rows as text.

Arguments: duckdb|pyiceberg NAME=VALUE... -- METADATA_FILE...
"""

import json
import sys
from importlib.resources import files
from pathlib import Path


def connect_to_duckdb():
    import duckdb

    config = {"autoinstall_known_extensions": False}
    connection = duckdb.connect(config=config)
    # `INSTALL` would need the internet.
    for name in ["avro", "iceberg"]:
        folder = Path(str(files(f"duckdb_extension_{name}")))
        connection.load_extension(str(next(folder.rglob("*.duckdb_extension"))))
    return connection


def with_duckdb(file, _properties):
    connection = connect_to_duckdb()
    table = connection.sql("FROM iceberg_scan(?)", params=[file])
    rows = [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]
    return dict(zip(table.columns, map(str, table.types), strict=True)), rows


def with_pyiceberg(file, properties):
    from pyiceberg.table import StaticTable

    table = StaticTable.from_metadata(file, properties)
    fields = {it: table.schema().find_field(it) for it in table.schema().column_names}
    columns = {
        name: f"{field.field_type}{'' if field.required else '?'}"
        for name, field in fields.items()
        if field.field_type.is_primitive
    }
    return columns, table.scan().to_arrow().to_pylist()


def plain(value):
    if isinstance(value, dict):
        return {str(name): plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return None if value is None else str(value)


def main(reader, *arguments):
    separator = arguments.index("--")
    properties = dict(it.split("=", 1) for it in arguments[:separator])
    read = {"duckdb": with_duckdb, "pyiceberg": with_pyiceberg}[reader]
    for file in arguments[separator + 1 :]:
        columns, rows = read(file, properties)
        print(json.dumps({"columns": columns, "rows": plain(rows)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
